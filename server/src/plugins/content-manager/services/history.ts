import { setImmediate } from 'node:timers/promises';
import { errors, type Content, type Core } from 'mortise-cms/internal';
import type { Omitted, Row } from '../../../shared/result-size.ts';
import { LONGEST_TITLE, titleAmong } from '../../../shared/titles.ts';
import type { DocumentAddress, GuardedType } from './guarded-type.ts';
import { documentReply, omitLongRelations, present, type DocumentReply } from './replies.ts';
import { select, type SelectArgs } from './selection.ts';
import type { PlannedWrite } from './writes.ts';

const DEFAULT_PAGE_SIZE = 25;

export interface HistoryArgs extends DocumentAddress, SelectArgs {
  revisionId?: number;
  action?: Content.ChangeAction;
  before?: number;
  pageSize?: number;
  expectedVersion?: number;
}

export interface HistoryReply {
  results: Row[];
  /** This is the `before` of the next page, if there is one. */
  nextBefore?: number;
  /** When one revision is asked for, this is the document as it was. */
  data?: Row;
  omitted?: Omitted;
}

/** The title tells one deleted document from another. */
export async function titleOfRevision(type: GuardedType, revisionId: number): Promise<string | undefined> {
  const name = titleAmong(type.view().visibleFields())?.name;
  const snapshot = name && (await type.strapi.content.revisions.get(revisionId, { fields: name }, type.guard));
  const title: unknown = snapshot && snapshot.document[name];
  return typeof title === 'string' && title.length <= LONGEST_TITLE ? title : undefined;
}

/** A token of either kind keeps its name after it is revoked. */
export async function nameOfToken({ access }: Core.Strapi, id: number | null): Promise<string | undefined> {
  if (id === null) return undefined;
  return ((await access.tokens.find(id)) ?? (await access.contentApi.tokens.find(id)))?.name ?? `Token ${id}`;
}

async function summarise(type: GuardedType, { type: _uid, userId, ...revision }: Content.ListedRevision): Promise<Row> {
  const { content } = type.strapi;
  return {
    ...revision,
    title: await titleOfRevision(type, revision.revisionId),
    token: await nameOfToken(type.strapi, revision.tokenId),
    user: userId === null ? null : ((await content.creator(userId)) ?? { id: userId }),
  };
}

async function findRevision(
  type: GuardedType,
  { revisionId = 0, documentId }: HistoryArgs,
  params: Content.SelectParams,
): Promise<Content.ListedRevision & { document: Content.Document }> {
  const { revisions } = type.strapi.content;
  // The type is checked first, since `params` would fail with a telling error on a revision of another type.
  const head = await revisions.get(revisionId, { fields: 'id' }, type.guard);
  const fits = head?.type === type.model.uid && head.documentId === (documentId ?? head.documentId);
  const found = fits && (await revisions.get(revisionId, params, type.guard));
  if (found) return found;
  const owner = documentId === undefined ? `No ${type.slug} has a` : `This ${type.slug} has no`;
  throw new errors.NotFoundError(`${owner} revision ${revisionId}. Find one with list_revisions.`);
}

export async function getRevision(type: GuardedType, args: HistoryArgs): Promise<HistoryReply> {
  const selection = select(type, args);
  const { document, ...revision } = await findRevision(type, args, selection.params);
  const data = (await present(type, selection, [document]))[0]!;
  return { results: [await summarise(type, revision)], data, omitted: omitLongRelations(type, selection, [data]) };
}

export async function listRevisions(type: GuardedType, args: HistoryArgs): Promise<HistoryReply> {
  const { documentId, action, before, pageSize = DEFAULT_PAGE_SIZE } = args;
  const { model, strapi, guard } = type;
  const locale = args.locale === '*' ? undefined : args.locale && (await type.locale(['read'], args.locale));
  // Deleting removes the draft and the published version, and the draft is the one to bring back.
  const status = action === 'delete' && model.draftAndPublish ? 'draft' : undefined;
  const filter = { type: model.uid, documentId, locale, action, status, before, limit: pageSize } as const;
  const { revisions, nextBefore } = await strapi.content.revisions.page(filter, guard);
  // Each summary reads whole snapshots, so only one at a time is in memory, and other callers get turns between them.
  const results: Row[] = [];
  for (const revision of revisions) results.push(await setImmediate().then(() => summarise(type, revision)));
  return { results, nextBefore };
}

export async function planRestore(type: GuardedType, args: HistoryArgs): Promise<PlannedWrite> {
  const { revisionId, documentId, locale } = await findRevision(type, args, { fields: 'id' });
  async function run(): Promise<DocumentReply> {
    const selection = select(type, {});
    const params = { ...selection.params, documentId, revisionId, expectedVersion: args.expectedVersion };
    return documentReply(type, selection, await type.documents.restore(params));
  }
  return { type, documentId, locale: locale ?? undefined, changedStatus: 'draft', shows: 'draft', run };
}
