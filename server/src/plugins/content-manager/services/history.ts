import { setImmediate } from 'node:timers/promises';
import { errors, type Content } from 'mortise-cms/internal';
import type { Omitted, Row } from '../../../shared/result-size.ts';
import type { Address, Desk } from './desk.ts';
import { documentReply, omitLongRelations, present, type DocumentReply } from './presenting.ts';
import { select, type SelectArgs } from './selection.ts';
import { LONGEST_TITLE, titleAmong } from '../../../shared/titles.ts';
import type { Write } from './write.ts';

const DEFAULT_PAGE_SIZE = 25;

export interface HistoryArgs extends Address, SelectArgs {
  revisionId?: number;
  action?: Content.ChangeAction;
  before?: number;
  pageSize?: number;
  expectedVersion?: number;
}

export interface HistoryReply {
  results: Row[];
  /** The `before` of the next page, if there is one. */
  nextBefore?: number;
  /** The document as it was, when one revision is asked for. */
  data?: Row;
  omitted?: Omitted;
}

/** The title tells one deleted document from another. */
async function summarise(desk: Desk, { type: _type, userId, ...revision }: Content.ListedRevision): Promise<Row> {
  const { content } = desk.strapi;
  const name = titleAmong(desk.view().visibleFields())?.name;
  const snapshot = name && (await content.revisions.get(revision.revisionId, { fields: name }, desk.guard));
  const title: unknown = snapshot && snapshot.document[name];
  return {
    ...revision,
    title: typeof title === 'string' && title.length <= LONGEST_TITLE ? title : undefined,
    user: userId === null ? null : ((await content.creator(userId)) ?? { id: userId }),
  };
}

async function findRevision(
  desk: Desk,
  { revisionId = 0, documentId }: HistoryArgs,
  params: Content.SelectParams,
): Promise<Content.ListedRevision & { document: Content.Document }> {
  const { revisions } = desk.strapi.content;
  // `params` are of this type, and would fail with other words on a revision of another.
  const head = await revisions.get(revisionId, { fields: 'id' }, desk.guard);
  const fits = head?.type === desk.model.uid && head.documentId === (documentId ?? head.documentId);
  const found = fits && (await revisions.get(revisionId, params, desk.guard));
  if (found) return found;
  const owner = documentId === undefined ? `No ${desk.slug} has a` : `This ${desk.slug} has no`;
  throw new errors.NotFoundError(`${owner} revision ${revisionId}. Find one with list_revisions.`);
}

export async function getRevision(desk: Desk, args: HistoryArgs): Promise<HistoryReply> {
  const selection = select(desk, args);
  const { document, ...revision } = await findRevision(desk, args, selection.params);
  const data = (await present(desk, selection, [document]))[0]!;
  return { results: [await summarise(desk, revision)], data, omitted: omitLongRelations(desk, selection, [data]) };
}

export async function listRevisions(desk: Desk, args: HistoryArgs): Promise<HistoryReply> {
  const { documentId, action, before, pageSize = DEFAULT_PAGE_SIZE } = args;
  const { model, strapi, guard } = desk;
  const locale = args.locale && (await desk.locale(['read'], args.locale));
  // Deleting removes the draft and the published version, and the draft is the one to bring back.
  const status = action === 'delete' && model.draftAndPublish ? 'draft' : undefined;
  const filter = { type: model.uid, documentId, locale, action, status, before, limit: pageSize } as const;
  const { revisions, nextBefore } = await strapi.content.revisions.page(filter, guard);
  // Each summary reads whole snapshots, so only one at a time is in memory, and other callers get turns between them.
  const results: Row[] = [];
  for (const revision of revisions) results.push(await setImmediate().then(() => summarise(desk, revision)));
  return { results, nextBefore };
}

export async function planRestore(desk: Desk, args: HistoryArgs): Promise<Write> {
  const { db } = desk.strapi;
  const { revisionId, documentId, locale } = await findRevision(desk, args, { fields: 'id' });
  async function restore(): Promise<DocumentReply> {
    if (desk.isSingle) {
      desk.strapi.content.lockSingle(desk.model.uid);
      if (((await desk.singleId()) ?? documentId) !== documentId)
        throw new errors.ConflictError(
          `A new ${desk.slug} was written after this one was deleted. Delete it first, or read this revision and write its values.`,
        );
    }
    const selection = select(desk, {});
    const params = { ...selection.params, documentId, revisionId, expectedVersion: args.expectedVersion };
    return documentReply(desk, selection, await desk.documents.restore(params));
  }
  const run = (): Promise<DocumentReply> => db.transaction(restore, { short: true });
  return { desk, documentId, locale: locale ?? undefined, changes: 'draft', shows: 'draft', run };
}
