// Each `plan` function checks the arguments of one writing tool, and gives the write without running it yet.
import { errors, merged, type Content } from 'mortise-cms/internal';
import { withMemberRules } from '../../../shared/members.ts';
import { isEmptyAt, showPath, type Path } from '../../../shared/paths.ts';
import { Edit, type Changes, type EditArgs } from './edits/edit.ts';
import type { DocumentAddress, GuardedType } from './guarded-type.ts';
import { readVersion } from './reads.ts';
import { documentReply, type DocumentReply } from './replies.ts';
import { select, type SelectArgs, type Selection } from './selection.ts';

/** A planned write can be run, previewed in a dry run, or run once for an idempotency key. */
export interface PlannedWrite {
  type: GuardedType;
  /** This is undefined for a document that does not exist yet. */
  documentId: string | undefined;
  locale: string | undefined;
  /** A publish of several locales lists them all here, and `locale` is the first. */
  locales?: string[];
  changedStatus: Content.Status;
  /** The reply shows the version with this status. After a delete there is none. */
  shows: Content.Status | undefined;
  /** It may run again after a deadlock, so it must not change its arguments. `richText` overrides the caller's. */
  run(richText?: 'blocks'): Promise<DocumentReply>;
}

const MOST_UNCHANGED_PATHS = 50;

interface SaveArgs extends DocumentAddress, EditArgs, SelectArgs {
  expectedVersion?: number;
}

/** Falls back on `data.locale`, so that a document that was read and is sent back keeps its locale. */
const localeOf = (
  type: GuardedType,
  actions: Content.Action[],
  { locale, data }: SaveArgs,
): Promise<string | undefined> =>
  type.locale(actions, locale ?? (typeof data?.locale === 'string' && data.locale ? data.locale : undefined));

interface Saved {
  selection: Selection;
  document: Content.Document;
  skipped: Path[];
  warning: string | undefined;
}

async function save(type: GuardedType, args: SaveArgs, { data, skipped, warning }: Changes): Promise<Saved> {
  const { documentId, locale, expectedVersion } = args;
  const selection = select(type, args);
  data = await withMemberRules(type.strapi, { uid: type.model.uid, guard: type.guard, documentId, data });
  const params = { data, locale, merge: true, generateSlugs: true, ...selection.params };
  const document = await (documentId === undefined
    ? type.documents.create(params)
    : type.documents.update({ documentId, expectedVersion, ...params }));
  if (!document) throw type.notFound(args);
  return { selection, document, skipped: documentId === undefined ? [] : skipped, warning };
}

/** This runs after the write's transaction, so that other writers do not wait while the reply's Markdown is made. */
async function replyTo(type: GuardedType, { selection, document, skipped, warning }: Saved): Promise<DocumentReply> {
  const reply = await documentReply(type, selection, document);
  if (warning) reply.warning = warning;
  const kept = skipped.filter((path) => !isEmptyAt(reply.data, path));
  if (kept.length === 0) return reply;
  return {
    ...reply,
    unchanged: [...new Set(kept.slice(0, MOST_UNCHANGED_PATHS).map(showPath))],
    note: 'The fields in "unchanged" were left unchanged: they were null or "", or named in _partial. To erase one, name it in "clear".',
  };
}

async function update(type: GuardedType, documentId: string, args: SaveArgs, edit: Edit): Promise<Saved> {
  if (edit.reads.length === 0) return save(type, { ...args, documentId }, await edit.changes());
  const readThenWrite = async (): Promise<Saved> => {
    await type.documents.lock({ documentId });
    return save(type, { ...args, documentId }, await edit.changes(await edit.readCurrent(documentId, args.locale)));
  };
  return type.strapi.db.transaction(readThenWrite, { short: true });
}

function editOf(type: GuardedType, args: SaveArgs): Edit {
  if (args.data ?? args.clear ?? args.patch ?? args.replaceText) return new Edit(type, args);
  throw new errors.ValidationError('Nothing to change. Give "data", "clear", "patch" or "replaceText".');
}

const draftWrite = (
  type: GuardedType,
  { documentId, locale }: DocumentAddress,
  write: () => Promise<Saved>,
): PlannedWrite => ({
  type,
  documentId,
  locale,
  changedStatus: 'draft',
  shows: 'draft',
  async run(richText) {
    const saved = await write();
    return replyTo(type, richText ? { ...saved, selection: { ...saved.selection, markdown: false } } : saved);
  },
});

export async function planCreate(type: GuardedType, given: SaveArgs): Promise<PlannedWrite> {
  const args = merged(given, { locale: await localeOf(type, ['create'], given) });
  const edit = new Edit(type, args);
  await edit.prepare(undefined, args.locale);
  return draftWrite(type, args, async () => save(type, args, await edit.changes()));
}

/** Writing to a locale that the document lacks creates it. */
export async function planUpdate(type: GuardedType, given: SaveArgs): Promise<PlannedWrite> {
  const args = merged(given, { locale: await localeOf(type, ['update', 'create'], given) });
  const edit = editOf(type, args);
  const documentId = await type.documentId(args);
  await edit.prepare(documentId, args.locale);
  return draftWrite(type, args, () => update(type, documentId, args, edit));
}

/** Updates the document of a single type, or creates it if there is none. */
export async function planSingleWrite(type: GuardedType, given: SaveArgs): Promise<PlannedWrite> {
  const args = merged(given, { locale: await localeOf(type, ['update', 'create'], given) });
  const edit = editOf(type, args);
  async function createOrUpdate(documentId: string | undefined): Promise<Saved> {
    if (documentId !== undefined) return update(type, documentId, args, edit);
    if (edit.isInPlace || args.expectedVersion !== undefined) throw type.notFound(args);
    return save(type, args, await edit.changes());
  }
  const address = { documentId: await type.singleId(), locale: args.locale };
  await edit.prepare(address.documentId, args.locale);
  return draftWrite(type, address, () => type.strapi.content.writeSingle(type.model.uid, createOrUpdate));
}

interface WorkflowArgs extends DocumentAddress {
  expectedVersion?: number;
  discardDraft?: boolean;
  locales?: string | string[];
  at?: string;
}

interface ActionTarget {
  documentId: string;
  locale: string | undefined;
  expectedVersion: number | undefined;
}

async function targetOf(type: GuardedType, action: Content.Action, args: WorkflowArgs): Promise<ActionTarget> {
  const locale = await type.locale([action], args.locale);
  return { documentId: await type.documentId(args), locale, expectedVersion: args.expectedVersion };
}

async function runAction(
  type: GuardedType,
  method: 'publish' | 'unpublish' | 'discardDraft' | 'delete',
  target: ActionTarget,
  fields?: string[],
): Promise<DocumentReply> {
  const selection = select(type, { fields });
  const [entry] = (await type.documents[method](merged(selection.params, target))).entries;
  if (!entry) throw type.notFound(target, method === 'unpublish' || method === 'discardDraft' ? 'published' : '');
  return documentReply(type, selection, entry);
}

/** "*" stands for each locale that the document has and the caller may publish. */
async function localesToPublish(type: GuardedType, args: WorkflowArgs, named: string[]): Promise<string[]> {
  if (!named.includes('*')) return [...new Set([...named, ...(args.locale ? [args.locale] : [])])];
  const [documentId, allowed] = [await type.documentId(args), await type.locales(['publish'])];
  const drafts = await type.documents.findMany({ filters: { documentId }, locale: '*', fields: ['locale'] });
  const codes = allowed.filter((code) => drafts.some(({ locale }) => locale === code));
  if (codes.length === 0) throw type.notFound({ documentId });
  return codes;
}

/** Publishes all of the locales or none. The reply shows the first. */
async function planPublishLocales(type: GuardedType, args: WorkflowArgs, locales: string[]): Promise<PlannedWrite> {
  if (args.expectedVersion !== undefined && locales.length > 1)
    throw new errors.ValidationError('Each locale has its own version, so "expectedVersion" goes with only one.');
  const targets = await Promise.all(locales.map((locale) => targetOf(type, 'publish', { ...args, locale })));
  async function publishAll(): Promise<DocumentReply> {
    const replies: DocumentReply[] = [];
    // The first locale goes last, so that its reply shows the others as published.
    for (const target of targets.toReversed())
      try {
        replies.unshift(await runAction(type, 'publish', target));
      } catch (error) {
        if (error instanceof errors.ApplicationError)
          error.message = `No locale was published, because of "${target.locale}": ${error.message}`;
        throw error;
      }
    const unpublishedLinks = replies.find((reply) => reply.unpublishedLinks)?.unpublishedLinks;
    return { ...replies[0]!, unpublishedLinks, locales };
  }
  const run = (): Promise<DocumentReply> => type.strapi.db.transaction(publishAll);
  return { type, ...targets[0]!, locales, changedStatus: 'published', shows: 'published', run };
}

export async function planPublish(type: GuardedType, args: WorkflowArgs): Promise<PlannedWrite> {
  const named =
    type.model.localized && args.locales ? [args.locales].flat().flatMap((codes) => codes.split(/, ?/)) : [];
  if (named.length > 0) return planPublishLocales(type, args, await localesToPublish(type, args, named));
  const target = await targetOf(type, 'publish', args);
  return {
    type,
    ...target,
    changedStatus: 'published',
    shows: 'published',
    run: () => runAction(type, 'publish', target),
  };
}

export async function planDiscard(type: GuardedType, args: WorkflowArgs): Promise<PlannedWrite> {
  const target = await targetOf(type, 'update', args);
  return {
    type,
    ...target,
    changedStatus: 'draft',
    shows: 'draft',
    run: () => runAction(type, 'discardDraft', target),
  };
}

/** Its reply shows the draft that remains. */
export async function planUnpublish(type: GuardedType, args: WorkflowArgs): Promise<PlannedWrite> {
  const target = await targetOf(type, 'publish', args);
  const { documentId, locale } = target;
  async function unpublish(): Promise<DocumentReply> {
    // A document that is not live yet may be by the time for which its unpublishing is scheduled.
    const isAhead = args.at && !(await readVersion(type, documentId, { locale, status: 'published', fields: 'id' }));
    const waiting = isAhead && (await readVersion(type, documentId, { locale }));
    if (waiting) return waiting;
    if (args.discardDraft) await runAction(type, 'discardDraft', target, ['id']);
    // Discarding has checked the version, and moved it on.
    const expectedVersion = args.discardDraft ? undefined : target.expectedVersion;
    await runAction(type, 'unpublish', { ...target, expectedVersion }, ['id']);
    return (await readVersion(type, documentId, { locale })) ?? { data: { documentId } };
  }
  const run = (): Promise<DocumentReply> => type.strapi.db.transaction(unpublish, { short: true });
  // A preview shows what a discarded draft loses, since the loss of the live version is plain from the call.
  return { type, ...target, changedStatus: args.discardDraft ? 'draft' : 'published', shows: 'draft', run };
}

export async function planDelete(type: GuardedType, args: WorkflowArgs): Promise<PlannedWrite> {
  const target = await targetOf(type, 'delete', args);
  async function run(): Promise<DocumentReply> {
    const { meta } = await runAction(type, 'delete', target, ['id']);
    const others = meta?.availableLocales.map(({ locale }) => locale).join(', ');
    const remaining = others ? ` It still exists in these locales: ${others}.` : '';
    return { data: {}, note: `Deleted. list_revisions and restore_revision can bring it back.${remaining}` };
  }
  return { type, ...target, changedStatus: 'draft', shows: undefined, run };
}
