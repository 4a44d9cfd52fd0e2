// This is what an agent is told of a change set.
import type { Content, Core } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { bytesOf, resultLimit } from '../../shared/result-size.ts';
import { abridged } from '../content-manager/tools/results.ts';
import type { SetCaller } from './permissions.ts';
import { changeSetsOf } from './service.ts';

const DEFAULT_PAGE_SIZE = 25;

export interface Paging {
  page?: number;
  pageSize?: number;
  documentId?: string;
}

/** Keeps the leading items that fit in `room` bytes. */
const fitting = <Item>(items: readonly Item[], room: number): Item[] =>
  items.filter((item) => (room -= bytesOf(item)) >= 0);

const named = <Item extends { type: string }>(item: Item): Item => ({ ...item, type: slugOf(item.type) });

function describeConflict({ base, mine, theirs, ...place }: Content.SetConflict, room: number): object {
  const values = { base, set: mine, site: theirs };
  return { ...named(place), ...(bytesOf(values) > room ? { tooLargeToShow: true } : values) };
}

function describeChange(change: Content.SetChange, room: number): object {
  const { type, documentId, locale, action, difference, alsoPublishes } = change;
  const share = alsoPublishes ? room / 2 : room;
  return {
    ...named({ type, documentId, locale, action }),
    difference: abridged(difference, share),
    alsoPublishes: alsoPublishes && abridged(alsoPublishes.difference, share),
  };
}

async function describeComments(strapi: Core.Strapi, caller: SetCaller, id: number, room: number): Promise<object> {
  const all = await changeSetsOf(strapi).comments(caller, id);
  const comments = [];
  for (const { userId, tokenId, documentId, text, error, createdAt } of fitting(all.toReversed(), room).reverse()) {
    const user = userId === null ? undefined : await strapi.content.creator(userId);
    const name = [user?.firstname, user?.lastname].filter(Boolean).join(' ') || 'An admin';
    const author = userId === null ? 'Mortise' : name + (tokenId === null ? '' : ', through an agent');
    comments.push({ author, createdAt, documentId: documentId ?? undefined, text: error ? `${text} ${error}` : text });
  }
  return { comments, ...(comments.length < all.length && { olderComments: all.length - comments.length }) };
}

/** Each part gets a share of the largest result. A smaller page, or one document, shows more of each difference. */
export async function describeSet(
  strapi: Core.Strapi,
  caller: SetCaller,
  id: number,
  paging: Paging,
): Promise<{ id: number } & Record<string, unknown>> {
  const { page = 1, pageSize = DEFAULT_PAGE_SIZE, documentId } = paging;
  const service = changeSetsOf(strapi);
  const set = await service.get(caller, id);
  const review = await service.review(caller, id, { start: (page - 1) * pageSize, limit: pageSize, documentId });
  const room = resultLimit(strapi);
  const changes = review.documents.flatMap((document) => document.changes);
  const sources = documentId === undefined ? [review] : review.documents;
  const conflicts = sources.flatMap((source) => source.conflicts);
  const problems = sources.flatMap((source) => source.problems);
  return {
    ...set,
    version: review.version,
    ...(await service.previewKeys(caller, id)),
    counts: review.counts,
    changes: changes.map((change) => describeChange(change, (room * 0.4) / changes.length)),
    pagination: { page, pageSize, pageCount: Math.ceil(review.total / pageSize), total: review.total },
    conflicts: fitting(
      conflicts.map((each) => describeConflict(each, (room * 0.1) / conflicts.length)),
      room * 0.2,
    ),
    problems: fitting(problems.map(named), room * 0.1),
    ...(await describeComments(strapi, caller, id, room * 0.25)),
  };
}
