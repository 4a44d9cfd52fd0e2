import { errors, merged, type Content } from 'mortise-cms/internal';
import type { Address, Desk } from './desk.ts';
import { Edit, type Changes, type EditArgs } from './edits/edit.ts';
import { isEmptyAt, showPath, type Path } from './edits/paths.ts';
import { documentReply, type DocumentReply } from './presenting.ts';
import { select, type SelectArgs, type Selection } from './selection.ts';
import type { Write } from './write.ts';

const MOST_REPORTED = 50;

export interface SaveArgs extends Address, EditArgs, SelectArgs {
  expectedVersion?: number;
}

/** A document that is written back says which locale it came from, and must not land in the default one. */
const localeOf = (desk: Desk, actions: Content.Action[], { locale, data }: SaveArgs): Promise<string | undefined> =>
  desk.locale(actions, locale ?? (typeof data?.locale === 'string' && data.locale ? data.locale : undefined));

/** What a write left to make its reply from. */
interface Saved {
  selection: Selection;
  document: Content.Document;
  skipped: Path[];
  warning: string | undefined;
}

async function save(desk: Desk, args: SaveArgs, { data, skipped, warning }: Changes): Promise<Saved> {
  const { documentId, locale, expectedVersion } = args;
  const selection = select(desk, args);
  const params = { data, locale, merge: true, generateSlugs: true, ...selection.params };
  const document = await (documentId === undefined
    ? desk.documents.create(params)
    : desk.documents.update({ documentId, expectedVersion, ...params }));
  if (!document) throw desk.notFound(args);
  return { selection, document, skipped: documentId === undefined ? [] : skipped, warning };
}

/** This runs after the write's transaction, so that other writers do not wait while the reply's Markdown is made. */
async function replyTo(desk: Desk, { selection, document, skipped, warning }: Saved): Promise<DocumentReply> {
  const reply = await documentReply(desk, selection, document);
  if (warning) reply.warning = warning;
  const kept = skipped.filter((path) => !isEmptyAt(reply.data, path));
  if (kept.length === 0) return reply;
  return {
    ...reply,
    unchanged: [...new Set(kept.slice(0, MOST_REPORTED).map(showPath))],
    note: 'The fields in "unchanged" were left unchanged: they were null or "", or named in _partial. To erase one, name it in "clear".',
  };
}

async function update(desk: Desk, documentId: string, args: SaveArgs, edit: Edit): Promise<Saved> {
  if (edit.reads.length === 0) return save(desk, { ...args, documentId }, await edit.changes());
  const readThenWrite = async (): Promise<Saved> => {
    await desk.documents.lock({ documentId });
    return save(desk, { ...args, documentId }, await edit.changes(await edit.readCurrent(documentId, args.locale)));
  };
  return desk.strapi.db.transaction(readThenWrite, { short: true });
}

function editOf(desk: Desk, args: SaveArgs): Edit {
  if (args.data ?? args.clear ?? args.patch ?? args.replaceText) return new Edit(desk, args);
  throw new errors.ValidationError('Nothing to change. Give "data", "clear", "patch" or "replaceText".');
}

const toDraft = (desk: Desk, { documentId, locale }: Address, write: () => Promise<Saved>): Write => ({
  desk,
  documentId,
  locale,
  changes: 'draft',
  shows: 'draft',
  async run(richText) {
    const saved = await write();
    return replyTo(desk, richText ? { ...saved, selection: { ...saved.selection, markdown: false } } : saved);
  },
});

export async function planCreate(desk: Desk, given: SaveArgs): Promise<Write> {
  const args = merged(given, { locale: await localeOf(desk, ['create'], given) });
  const edit = new Edit(desk, args);
  await edit.prepare(undefined, args.locale);
  return toDraft(desk, args, async () => save(desk, args, await edit.changes()));
}

/** Writing to a locale that the document lacks creates it. */
export async function planUpdate(desk: Desk, given: SaveArgs): Promise<Write> {
  const args = merged(given, { locale: await localeOf(desk, ['update', 'create'], given) });
  const edit = editOf(desk, args);
  const documentId = await desk.documentId(args);
  await edit.prepare(documentId, args.locale);
  return toDraft(desk, args, () => update(desk, documentId, args, edit));
}

/** Updates the document of a single type, or creates it if there is none. */
export async function planSingleWrite(desk: Desk, given: SaveArgs): Promise<Write> {
  const { db } = desk.strapi;
  const args = merged(given, { locale: await localeOf(desk, ['update', 'create'], given) });
  const edit = editOf(desk, args);
  async function createOrUpdate(): Promise<Saved> {
    // The Content API takes the same lock, so two first writes cannot make two documents.
    desk.strapi.content.lockSingle(desk.model.uid);
    const documentId = await desk.singleId();
    if (documentId !== undefined) return update(desk, documentId, args, edit);
    if (edit.isInPlace || args.expectedVersion !== undefined) throw desk.notFound(args);
    return save(desk, args, await edit.changes());
  }
  const address = { documentId: await desk.singleId(), locale: args.locale };
  await edit.prepare(address.documentId, args.locale);
  return toDraft(desk, address, () => db.transaction(createOrUpdate, { short: true }));
}
