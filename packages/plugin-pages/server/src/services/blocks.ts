import { isDeepStrictEqual } from 'node:util';
import { errors, populateEverything, type Content, type McpCallContext, type McpRequestContext } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { editPage, type EditArgs, type Edited } from './editing.ts';
import { currentCall, guardOf, type Page, type PageId } from './lookup.ts';

/** A block is an item of a page's `blocks`. A new one has no id yet. */
export interface Block extends Content.Values {
  __component: string;
  id?: number;
}

export type BlockEdit = (blocks: Block[], page: Page) => Block[] | Promise<Block[]>;

export interface OutlinedBlock {
  id: number;
  type: string;
  text: string;
}

export interface EditedBlocks extends Edited {
  blocks: OutlinedBlock[];
}

const EXCERPT_LENGTH = 80;

const viewOf = (context: McpRequestContext): Content.View => context.strapi.content.view(PAGE, guardOf(context));

/** Reads a component field of a draft, with links as ids. It is undefined if empty, or hidden from the caller. */
export async function readField<Value>(
  context: McpRequestContext,
  { documentId, locale }: PageId,
  name: 'blocks' | 'seo',
): Promise<Value | undefined> {
  const { [name]: wanted } = populateEverything(viewOf(context), (field) => ({
    fields: field.kind === 'relation' && field.media ? ['name', 'url'] : ['documentId'],
  }));
  const draft = wanted
    ? await context.documents(PAGE).findOne({ documentId, locale, populate: { [name]: wanted } })
    : null;
  return draft?.[name] ?? undefined;
}

export async function readBlocks(context: McpRequestContext, page: PageId): Promise<Block[]> {
  // This throws if the caller may not read the blocks, since an empty list would look like an empty page.
  viewOf(context).field('blocks', 'the page');
  return (await readField<Block[]>(context, page, 'blocks')) ?? [];
}

export const readDraftBlocks = (page: PageId): Promise<Block[]> => readBlocks(currentCall(), page);

export const outline = (blocks: readonly Block[]): OutlinedBlock[] =>
  blocks.map(({ id, __component, ...fields }) => {
    const text = Object.values(fields)
      .filter((value) => typeof value === 'string')
      .join(' ');
    const excerpt = text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH).toWellFormed()}…` : text;
    return { id: id!, type: __component, text: excerpt };
  });

export function indexOfBlock(blocks: readonly Block[], blockId: number): number {
  const index = blocks.findIndex(({ id }) => id === blockId);
  if (index < 0)
    throw new errors.NotFoundError(`This page has no block ${blockId}. Get the ids from get_page_outline.`);
  // Only an import can do this: Strapi numbers the items of each component separately.
  if (blocks.findLastIndex(({ id }) => id === blockId) !== index)
    throw new errors.ConflictError(`Several blocks have the id ${blockId}. Use "patch" of update_plugin-pages_page.`);
  return index;
}

export const insertBlocks = (blocks: readonly Block[], added: readonly Block[], before: number | undefined): Block[] =>
  blocks.toSpliced(before === undefined ? blocks.length : indexOfBlock(blocks, before), 0, ...added);

export function updateBlock(blocks: readonly Block[], blockId: number, values: Content.Values): Block[] {
  const index = indexOfBlock(blocks, blockId);
  const { __component } = blocks[index]!;
  if ((values.__component ?? __component) !== __component)
    throw new errors.ValidationError(
      `Block ${blockId} is a ${__component}. To change its type, add a block and remove this one.`,
    );
  return blocks.with(index, { ...blocks[index], ...values, id: blockId, __component });
}

/** Only what differs is written, so whatever the caller could not see of a block stays as it is. */
function difference(block: Block, earlier: readonly Block[]): Block {
  const { id, __component } = block;
  const was = earlier.find((one) => one.id === id && one.__component === __component);
  if (!was) return block;
  const changed = Object.keys({ ...was, ...block }).filter((name) => !isDeepStrictEqual(was[name], block[name]));
  return { ...Object.fromEntries(changed.map((name) => [name, block[name] ?? null])), id, __component };
}

export function editBlocks(context: McpCallContext, args: EditArgs, transform: BlockEdit): Promise<EditedBlocks> {
  async function edit(): Promise<EditedBlocks> {
    const edited = await editPage(context, args, async (page) => {
      const earlier = await readBlocks(context, page);
      const blocks = await transform(structuredClone(earlier), page);
      if (!Array.isArray(blocks)) throw new TypeError('The transform of a page edit must return the list of blocks.');
      return { blocks: blocks.map((block) => difference(block, earlier)) };
    });
    return { ...edited, blocks: outline(await readBlocks(context, edited.page)) };
  }
  return context.strapi.db.transaction(edit, { short: true });
}

/** Finds and leases a page, saves what `transform` makes of its blocks, and gives a reply with a preview link. */
export async function applyPageEdit(
  reference: string,
  transform: BlockEdit,
  summary: string,
  options: Omit<EditArgs, 'page'> = {},
): Promise<EditedBlocks & { summary: string }> {
  return { summary, ...(await editBlocks(currentCall(), { ...options, page: reference }, transform)) };
}

/** Lists the block types that the caller can use, each with its fields as the schema gives them. */
export function blockTypes(
  context: McpRequestContext,
): { type: string; description?: string; fields: Content.Values }[] {
  const fieldsIn = (view: Content.View): Content.Values => {
    const declared = view.visibleFields().filter(({ system }) => !system);
    return Object.fromEntries(
      declared.map((field) => {
        const inner = field.kind === 'component' && { fields: fieldsIn(view.inside(field, field.components[0]!)) };
        return [field.name, { ...field.attribute, ...inner }];
      }),
    );
  };
  const page = viewOf(context);
  const zone = page.field('blocks', 'the page') as Content.ComponentField;
  return zone.components.map((component) => ({
    type: component.uid,
    description: component.schema.info?.description,
    fields: fieldsIn(page.inside(zone, component)),
  }));
}
