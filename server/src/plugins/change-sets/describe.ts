// This is what an agent is told of a change set.
import type { Content, Core } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { bytesOf, resultLimit } from '../../shared/result-size.ts';
import { describeChanges } from './describe-changes.ts';
import type { SetCaller } from './permissions.ts';
import { isUnmerged } from './preview.ts';
import { changeSetsOf } from './service.ts';

const DEFAULT_PAGE_SIZE = 25;
const HOW_TO_PREVIEW =
  'Send a key in the header Mortise-Change-Set of a Content API request (/api/…). previewKeyWithPublish shows a merge with "publish".';
const EDITED_AFTER_PUBLISH =
  'Some drafts were edited after they were published in this set (see editedAfterPublish), so a plain merge makes the older values live. Publish them again in the set, or merge with "publish".';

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

/** Conflicts, problems and comments each get a share of the largest result, and the changes get what is left. */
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
  const sources = documentId === undefined ? [review] : review.documents;
  const conflicts = sources.flatMap((source) => source.conflicts);
  const problems = sources.flatMap((source) => source.problems);
  const keys = await service.previewKeys(caller, id);
  const head = {
    ...set,
    version: review.version,
    ...keys,
    howToPreview: keys.previewKey && HOW_TO_PREVIEW,
    warning: isUnmerged(set) && review.counts.editedAfterPublish > 0 ? EDITED_AFTER_PUBLISH : undefined,
    counts: review.counts,
  };
  const tail = {
    pagination: { page, pageSize, pageCount: Math.ceil(review.total / pageSize), total: review.total },
    conflicts: fitting(
      conflicts.map((each) => describeConflict(each, (room * 0.1) / conflicts.length)),
      room * 0.2,
    ),
    problems: fitting(problems.map(named), room * 0.1),
    ...(await describeComments(strapi, caller, id, room * 0.25)),
  };
  return { ...head, ...describeChanges(review.documents, room - bytesOf([head, tail])), ...tail };
}
