// This is what an agent is told of a change set.
import { errors, type Content, type Core } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { bytesOf, resultLimit } from '../../shared/result-size.ts';
import { fullName } from '../../shared/titles.ts';
import { describeChanges, fitting } from './describe-changes.ts';
import type { SetCaller } from './permissions.ts';
import { isUnmerged } from './preview.ts';
import { changeSetsOf, type SetOutcome } from './service.ts';

const DEFAULT_PAGE_SIZE = 25;
const HOW_TO_PREVIEW =
  'Send a key in the header Mortise-Change-Set of a Content API request (/api/…). previewKeyWithPublish shows a merge with "publish".';
const EDITED_AFTER_PUBLISH =
  'Some drafts were edited after they were published in this set (see editedAfterPublish), so a plain merge makes the older values live. Publish them again in the set, or merge with "publish".';
const EDITS_NOT_LIVE =
  'Some drafts were edited after they were published in this set, so the older values went live. Publish those drafts to make the edits live. get_change_set lists them as editedAfterPublish.';
/** An error shows the values of a conflict only up to this size. */
const CONFLICT_BYTES_IN_ERROR = 1000;

export interface Paging {
  page?: number;
  pageSize?: number;
  documentId?: string;
}

function shortened(text: string, room: number): string {
  let kept = text;
  while (kept && bytesOf(kept) > room) kept = kept.slice(0, kept.length * 0.9);
  return kept === text ? text : `${kept.toWellFormed()}… (The admin panel shows the rest.)`;
}

const named = <Item extends { type: string }>(item: Item): Item => ({ ...item, type: slugOf(item.type) });

function describeConflict({ base, mine, theirs, ...place }: Content.SetConflict, room: number): object {
  const values = { base, set: mine, site: theirs };
  return { ...named(place), ...(bytesOf(values) > room ? { tooLargeToShow: true } : values) };
}

/** Gives the review's warning about a plain merge of this set. */
export async function warningOf(strapi: Core.Strapi, caller: SetCaller, id: number): Promise<string | undefined> {
  const { counts } = await changeSetsOf(strapi).review(caller, id, { limit: 0 });
  return counts.editedAfterPublish > 0 ? EDITED_AFTER_PUBLISH : undefined;
}

/** Words the outcome of a merge or a revert as the review would, and also its refusal. */
export async function describeOutcome(work: Promise<SetOutcome>): Promise<{ id: number }> {
  try {
    const { editedAfterPublish, skipped, ...set } = await work;
    return {
      ...set,
      ...(editedAfterPublish && { warning: EDITS_NOT_LIVE }),
      ...(skipped && { skipped: skipped.map(named) }),
    };
  } catch (error) {
    if (!(error instanceof errors.ApplicationError)) throw error;
    const { conflicts, problems } = (error.details ?? {}) as Partial<Content.Review>;
    for (const { type, documentId } of conflicts ?? problems ?? [])
      error.message = error.message.replaceAll(`${type} ${documentId}`, () => `${slugOf(type)} ${documentId}`);
    if (problems) throw Object.assign(error, { details: { problems: problems.map(named) } });
    if (!conflicts) throw error;
    const described = conflicts.map((conflict) => {
      const { base: _base, mine, theirs: _theirs, ...place } = conflict;
      if (place.path !== '*') return describeConflict(conflict, CONFLICT_BYTES_IN_ERROR);
      return { ...named(place), removedBy: mine ? 'site' : 'set' };
    });
    throw Object.assign(error, { details: { conflicts: described } });
  }
}

async function describeComments(strapi: Core.Strapi, caller: SetCaller, id: number, room: number): Promise<object> {
  const all = await changeSetsOf(strapi).comments(caller, id);
  // A comment that is too long is shortened, or it would hide itself and all before it.
  const texts = all.map(({ error, ...comment }) => ({
    ...comment,
    text: shortened(error ? `${comment.text} ${error}` : comment.text, room * 0.8),
  }));
  const comments = [];
  for (const { userId, tokenId, documentId, text, createdAt } of fitting(texts.toReversed(), room).reverse()) {
    const name = fullName(userId === null ? undefined : await strapi.content.creator(userId)) || 'An admin';
    const author = userId === null ? 'Mortise' : name + (tokenId === null ? '' : ', through an agent');
    comments.push({ author, createdAt, documentId: documentId ?? undefined, text });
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
    description: set.description && shortened(set.description, room * 0.3),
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
