import { errors, merged, type Content } from 'mortise-cms';
import type { Address, Desk } from './desk.ts';
import { Edit, type Changes, type EditArgs } from './edits/edit.ts';
import { isEmptyAt, showPath } from './edits/paths.ts';
import { documentReply, type DocumentReply } from './presenting.ts';
import { select, type SelectArgs } from './selection.ts';
import type { Write } from './write.ts';

const MOST_REPORTED = 50;

export interface SaveArgs extends Address, EditArgs, SelectArgs {
  expectedVersion?: number;
}

/** A document that is written back says which locale it came from, and must not land in the default one. */
const localeOf = (desk: Desk, actions: Content.Action[], { locale, data }: SaveArgs): Promise<string | undefined> =>
  desk.locale(actions, locale ?? (typeof data?.locale === 'string' && data.locale ? data.locale : undefined));

async function save(desk: Desk, args: SaveArgs, { data, skipped }: Changes): Promise<DocumentReply> {
  const { documentId, locale, expectedVersion } = args;
  const selection = select(desk, args);
  const params = { data, locale, merge: true, generateSlugs: true, ...selection.params };
  const document = await (documentId === undefined
    ? desk.documents.create(params)
    : desk.documents.update({ documentId, expectedVersion, ...params }));
  if (!document) throw desk.notFound(args);
  const reply = documentReply(desk, selection, document);
  const kept = documentId === undefined ? [] : skipped.filter((path) => !isEmptyAt(reply.data, path));
  if (kept.length === 0) return reply;
  return {
    ...reply,
    unchanged: [...new Set(kept.slice(0, MOST_REPORTED).map(showPath))],
    note: 'The fields in "unchanged" were left unchanged: they were null, or named in _partial. To erase one, name it in "clear".',
  };
}

function update(desk: Desk, documentId: string, args: SaveArgs, edit: Edit): Promise<DocumentReply> {
  if (edit.reads.length === 0) return save(desk, { ...args, documentId }, edit.changes());
  const readThenWrite = async (): Promise<DocumentReply> => {
    await desk.documents.lock({ documentId });
    return save(desk, { ...args, documentId }, edit.changes(await edit.readCurrent(documentId, args.locale)));
  };
  return desk.strapi.db.transaction(readThenWrite, { short: true });
}

function editOf(desk: Desk, args: SaveArgs): Edit {
  if (args.data ?? args.clear ?? args.patch ?? args.replaceText) return new Edit(desk, args);
  throw new errors.ValidationError('Nothing to change. Give "data", "clear", "patch" or "replaceText".');
}

const toDraft = (desk: Desk, { documentId, locale }: Address, run: Write['run']): Write => ({
  desk,
  documentId,
  locale,
  changes: 'draft',
  shows: 'draft',
  run,
});

export async function planCreate(desk: Desk, given: SaveArgs): Promise<Write> {
  const args = merged(given, { locale: await localeOf(desk, ['create'], given) });
  return toDraft(desk, args, () => save(desk, args, new Edit(desk, args).changes()));
}

/** Writing to a locale that the document lacks creates it. */
export async function planUpdate(desk: Desk, given: SaveArgs): Promise<Write> {
  const args = merged(given, { locale: await localeOf(desk, ['update', 'create'], given) });
  const edit = editOf(desk, args);
  const documentId = await desk.documentId(args);
  return toDraft(desk, args, () => update(desk, documentId, args, edit));
}

/** Updates the document of a single type, or creates it if there is none. */
export async function planSingleWrite(desk: Desk, given: SaveArgs): Promise<Write> {
  const { db } = desk.strapi;
  const args = merged(given, { locale: await localeOf(desk, ['update', 'create'], given) });
  const edit = editOf(desk, args);
  async function createOrUpdate(): Promise<DocumentReply> {
    // The Content API takes the same lock, so two first writes cannot make two documents.
    desk.strapi.content.lockSingle(desk.model.uid);
    const documentId = await desk.singleId();
    if (documentId !== undefined) return update(desk, documentId, args, edit);
    if (edit.isInPlace || args.expectedVersion !== undefined) throw desk.notFound(args);
    return save(desk, args, edit.changes());
  }
  const address = { documentId: await desk.singleId(), locale: args.locale };
  return toDraft(desk, address, () => db.transaction(createOrUpdate, { short: true }));
}
