import { errors, suggest, type Content, type McpCallContext } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { outline, readBlocks, type Block, type EditedBlocks } from './blocks.ts';
import { editPage, describeDraft, type EditArgs, type Edited } from './editing.ts';
import { findPage, type PageId } from './lookup.ts';
import { parsePath, type Place } from './paths.ts';
import { fieldsFor, Tree } from './tree.ts';

interface NewPage {
  title: string;
  locale?: string;
  blocks?: Block[];
}

/** A path with no prefix is in `locale`. One with a prefix must agree with it. */
async function placeIn({ strapi }: McpCallContext, path: string, locale: string | undefined): Promise<Place> {
  const locales = await strapi.content.locales();
  if (locale && !locales.codes.includes(locale))
    throw new errors.ValidationError(`There is no locale "${locale}". ${suggest(locale, locales.codes)}`);
  const place = parsePath(path, locales, locale);
  if (place.locale === (locale ?? place.locale)) return place;
  throw new errors.ValidationError(`${path} is a path in "${place.locale}", but the page is in "${locale}".`);
}

async function describeNewPage(
  context: McpCallContext,
  { documentId, locale }: Content.Document,
): Promise<EditedBlocks> {
  const id = { documentId, locale };
  return { ...(await describeDraft(context, id)), blocks: outline(await readBlocks(context, id)) };
}

export function createPage(
  context: McpCallContext,
  { path, locale, ...data }: NewPage & { path: string },
): Promise<EditedBlocks> {
  async function create(): Promise<EditedBlocks> {
    const place = await placeIn(context, path, locale);
    const position = await fieldsFor(context.strapi, place);
    return describeNewPage(
      context,
      await context.documents(PAGE).create({ locale: place.locale, data: { ...data, ...position } }),
    );
  }
  return context.strapi.db.transaction(create, { short: true });
}

/** Puts a translation at the source's slug, under the translation of its parent. */
async function samePosition({ strapi }: McpCallContext, source: PageId, locale: string): Promise<Content.Values> {
  const [page, parent] = (await new Tree(strapi, source.locale, 'draft').lineage(source.documentId)).reverse();
  if (parent && (await new Tree(strapi, locale, 'draft').pathOf(parent.documentId)) === null)
    throw new errors.ValidationError(`The parent page has no "${locale}" version. Translate it first, or give a path.`);
  return { slug: page!.slug, parent: parent?.documentId ?? null };
}

export function translatePage(
  context: McpCallContext,
  args: NewPage & { page: string; locale: string; path?: string },
): Promise<EditedBlocks> {
  const { strapi, documents } = context;
  async function translate(): Promise<EditedBlocks> {
    const { locale, title, path } = args;
    const place = await placeIn(context, path ?? '/', locale);
    const source = await findPage(context, { page: args.page });
    const { documentId } = source;
    // An update makes a translation, but would overwrite one that exists.
    await documents(PAGE).lock({ documentId });
    if ((await new Tree(strapi, locale, 'draft').pathOf(documentId)) !== null)
      throw new errors.ConflictError(
        `This page already has a "${locale}" version. Edit that, with locale "${locale}".`,
      );
    const position = path === undefined ? await samePosition(context, source, locale) : await fieldsFor(strapi, place);
    const data = { ...position, title, blocks: args.blocks ?? (await readBlocks(context, source)) };
    return describeNewPage(context, (await documents(PAGE).update({ documentId, locale, data }))!);
  }
  return strapi.db.transaction(translate, { short: true });
}

export const movePage = (context: McpCallContext, args: EditArgs & { to: string }): Promise<Edited> =>
  editPage(context, args, async ({ locale }) => fieldsFor(context.strapi, await placeIn(context, args.to, locale)));
