// Sums up the revisions of a period by document, type and author.
import { setImmediate } from 'node:timers/promises';
import { DAY_MS, errors, remember, SCALARS, type Content, type Core, type McpCallContext } from 'mortise-cms/internal';
import { bytesOf, resultLimit, type Row } from '../../../shared/result-size.ts';
import { fullName } from '../../../shared/titles.ts';
import type { GuardedType } from './guarded-type.ts';
import { nameOfToken, titleOfRevision } from './history.ts';
import { DEFAULT_PAGE_SIZE, FRAME_BYTES, PAGE_MS, type PageArgs } from './site-pages.ts';

const MOST_AUTHORS = 25;
/** The changed fields of a document are those of this many of its newest revisions. */
const COMPARED = 10;

export interface PeriodArgs extends PageArgs {
  since?: string;
  until?: string;
}

type Author = Pick<Content.RevisionHead, 'userId' | 'tokenId' | 'via'>;

interface ChangedDocument {
  newest: Content.RevisionHead;
  revisionIds: number[];
  actions: Record<string, number>;
  locales: Set<string>;
  authors: Set<string>;
  changeSets: Set<number>;
}

function timeOf(name: string, given: string | undefined, otherwise: number): number {
  if (given === undefined) return otherwise;
  const [, date, time = 'T00:00', zone = 'Z'] = /^(\d{4}-\d\d-\d\d)(T[\d:.]+)?(Z|[+-]\d\d:\d\d)?$/.exec(given) ?? [];
  const at = Date.parse(`${date}${time}${zone}`);
  // Date.parse takes 31 February for a day in March.
  if (date && SCALARS.date.read(date) !== undefined && !Number.isNaN(at)) return at;
  throw new errors.ValidationError(
    `"${name}" must be an ISO date or time, such as ${new Date().toISOString().slice(0, 10)}.`,
  );
}

/** A person is named without their email address, as everywhere in content. */
async function nameOfAuthor(strapi: Core.Strapi, { userId, tokenId, via }: Author): Promise<Row> {
  const person = userId === null ? undefined : await strapi.content.creator(userId);
  const user = fullName(person) || (userId === null ? undefined : `User ${userId}`);
  const token = await nameOfToken(strapi, tokenId);
  return (user ?? token) ? { user, token } : { via };
}

async function describe(type: GuardedType, changed: ChangedDocument, authors: Row[]): Promise<Row> {
  const { newest, revisionIds, actions, locales, changeSets } = changed;
  const fields = new Set<string>();
  for (const id of revisionIds)
    for (const name of (await type.strapi.content.revisions.get(id, { fields: 'id' }, type.guard))?.changedFields ?? [])
      fields.add(name);
  return {
    type: type.slug,
    documentId: newest.documentId,
    title: await titleOfRevision(type, newest.revisionId),
    locales: locales.size > 0 ? [...locales].sort() : undefined,
    actions,
    fields: fields.size > 0 ? [...fields] : undefined,
    by: authors,
    changeSets: changeSets.size > 0 ? [...changeSets] : undefined,
    lastAt: new Date(newest.at).toISOString(),
  };
}

export async function listChanges(call: McpCallContext, types: readonly GuardedType[], args: PeriodArgs): Promise<Row> {
  const { strapi, signal } = call;
  const { cursor, pageSize = DEFAULT_PAGE_SIZE } = args;
  // A cursor keeps the period of the first page, so that later edits move no document between pages.
  const [, skip = 0, from, to] = /^(\d+)\/(-?\d+)\/(-?\d+)$/.exec(cursor ?? '')?.map(Number) ?? [];
  if (cursor !== undefined && to === undefined)
    throw new errors.ValidationError('"cursor" must be the nextCursor of the last page.');
  const until = Math.min(to ?? timeOf('until', args.until, Infinity), Date.now() + 1);
  const since = from ?? timeOf('since', args.since, until - 7 * DAY_MS);
  const byUid = new Map(types.map((type) => [type.model.uid, type]));

  // 1. Count every change, and keep the details of only this page's documents.
  const [seen, page] = [new Set<string>(), new Map<string, ChangedDocument>()];
  const byType: Record<string, number> = {};
  const authors = new Map<string, { author: Author; changes: number }>();
  const deadline = Date.now() + PAGE_MS;
  let [oldest, isCutShort] = [until, false];
  for await (const heads of strapi.content.revisions.during(
    { types: [...byUid.keys()], since, until },
    types[0]?.guard,
  )) {
    signal.throwIfAborted();
    for (const head of heads) {
      const { slug, model } = byUid.get(head.type)!;
      // A delete removes the draft and the published version, and people see that as one change.
      if (head.action === 'delete' && head.status === 'published' && model.draftAndPublish) continue;
      const key = `${slug} ${head.documentId}`;
      if (!seen.has(key)) {
        if (seen.size >= skip && page.size < pageSize)
          page.set(key, {
            newest: head,
            revisionIds: [],
            actions: {},
            locales: new Set(),
            authors: new Set(),
            changeSets: new Set(),
          });
        seen.add(key);
        byType[slug] = (Object.hasOwn(byType, slug) ? byType[slug]! : 0) + 1;
      }
      const { userId, tokenId } = head.author ?? head;
      const who = `${userId} ${tokenId} ${(userId ?? tokenId) === null && head.via}`;
      remember(authors, who, () => ({ author: { userId, tokenId, via: head.via }, changes: 0 })).changes++;
      oldest = head.at;
      const changed = page.get(key);
      if (!changed) continue;
      changed.actions[head.action] = (changed.actions[head.action] ?? 0) + 1;
      changed.authors.add(who);
      if (head.locale) changed.locales.add(head.locale);
      if (head.changeSet) changed.changeSets.add(head.changeSet);
      if (changed.revisionIds.length < COMPARED) changed.revisionIds.push(head.revisionId);
    }
    if ((isCutShort = Date.now() > deadline)) break;
  }

  // 2. Name the authors and the documents.
  const names = new Map<string, Promise<Row>>();
  const nameOf = (who: string): Promise<Row> =>
    remember(names, who, () => nameOfAuthor(strapi, authors.get(who)!.author));
  const busiest = [...authors].sort(([, a], [, b]) => b.changes - a.changes).slice(0, MOST_AUTHORS);
  const by = await Promise.all(busiest.map(async ([who, { changes }]) => ({ ...(await nameOf(who)), changes })));
  const totals = { documents: seen.size, byType, by };
  const results: Row[] = [];
  let room = resultLimit(strapi) - FRAME_BYTES - bytesOf(totals);
  for (const changed of page.values()) {
    const own = await Promise.all([...changed.authors].slice(0, MOST_AUTHORS).map(nameOf));
    const row = await describe(byUid.get(changed.newest.type)!, changed, own);
    if ((room -= bytesOf(row)) < 0 && results.length > 0) break;
    results.push(row);
    await setImmediate();
  }
  const next = skip + results.length;
  return {
    since: new Date(isCutShort ? oldest : since).toISOString(),
    totals,
    results,
    nextCursor: next < seen.size ? `${next}/${since}/${until}` : undefined,
    note: isCutShort ? 'The period was too long for one call. Pass this "since" as "until" for the rest.' : undefined,
  };
}
