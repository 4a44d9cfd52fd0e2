// The change-sets plugin checks who may do what to a set, so these routes admit every admin.
import { errors, z, type Content } from 'mortise-cms/internal';
import { changeSetsOf, isUnmerged, UNMERGED, type SetSummary } from '../../change-sets/index.ts';
import { authorNames } from '../names.ts';
import { pagesOfSet } from '../preview/set-pages.ts';
import { route, type PanelRequest } from '../route.ts';
import { DOCUMENTS_PER_PAGE, showReview, withTitlesInErrors } from '../set-review.ts';

const SET = '/change-sets/:id(\\d{1,9})';
/** The navigation counts up to this many waiting sets. */
const MOST_COUNTED = 99;

const SHOWN: Record<'unmerged' | 'submitted' | 'merged' | 'all', Content.ChangeSetFilter['states']> = {
  unmerged: UNMERGED,
  submitted: ['submitted'],
  merged: ['merged', 'reverted'],
  all: undefined,
};

const number = z.coerce.number().int().min(1);
/** A request that acts on a review names the version of the set that it showed. */
const seen = z.object({ seen: z.int() });
const target = seen.extend({ uid: z.string(), documentId: z.string(), locale: z.string().nullish() });

/** Gives the id of the set that a request is about, which its audit entry then names too. */
function idOf({ params, addAuditDetail }: PanelRequest): number {
  const changeSet = Number(params.id);
  addAuditDetail({ changeSet });
  return changeSet;
}

/** Makes a reviewer's own change, unless someone else's came first, which the new version would hide from them. */
async function changeSeen(
  request: PanelRequest<{ seen: number }>,
  change: () => Promise<SetSummary>,
): Promise<{ version: number }> {
  const { strapi, caller, input } = request;
  await changeSetsOf(strapi).get(caller, idOf(request));
  return strapi.db.transaction(async () => {
    // An empty update locks the set.
    const before = await strapi.content.changeSets.update(idOf(request), {});
    if (before.version !== input.seen)
      throw new errors.ConflictError('The set has changed since you opened it. Review its new version first.');
    const { id, version } = await change();
    // The review is still under way, so the set must not fall back to its author.
    if (before.state === 'submitted') await strapi.content.changeSets.update(id, { state: 'submitted' });
    return { version };
  });
}

export const changeSetRoutes = [
  route({
    method: 'GET',
    path: '/change-sets',
    permission: null,
    input: z.object({
      show: z.enum(['unmerged', 'submitted', 'merged', 'all']).default('unmerged'),
      before: number.optional(),
    }),
    async handle({ strapi, caller, input: { show, before } }) {
      const { results, nextBefore } = await changeSetsOf(strapi).list(caller, { states: SHOWN[show], before });
      const nameOf = await authorNames(strapi, results);
      return { sets: results.map((set) => ({ ...set, owner: nameOf(set) })), next: nextBefore };
    },
  }),
  route({
    method: 'GET',
    path: '/change-sets/count',
    permission: null,
    handle: async ({ strapi, caller }) => ({
      count: (await changeSetsOf(strapi).list(caller, { states: SHOWN.submitted, limit: MOST_COUNTED })).results.length,
    }),
  }),
  route({
    method: 'POST',
    path: '/change-sets',
    permission: null,
    audit: 'change-set.create',
    input: z.object({ title: z.string().trim(), description: z.string().optional() }),
    handle: ({ strapi, caller, input: { title, description } }) =>
      changeSetsOf(strapi).create(caller, { title, description: description || null }),
  }),
  route({
    method: 'GET',
    path: SET,
    permission: null,
    async handle(request) {
      const { strapi, caller } = request;
      const set = await changeSetsOf(strapi).get(caller, idOf(request));
      const comments = await changeSetsOf(strapi).comments(caller, set.id);
      const { changeSets } = strapi.content;
      const reverted = set.state === 'reverted' ? await changeSets.merger(set.id, { isRevert: true }) : undefined;
      const merged = isUnmerged(set) ? undefined : await changeSets.merger(set.id);
      const nameOf = await authorNames(strapi, [set, ...comments, merged ?? [], reverted ?? []].flat());
      return {
        ...set,
        owner: nameOf(set),
        merged: merged && { by: nameOf(merged), at: merged.at },
        reverted: reverted && { by: nameOf(reverted), at: reverted.at },
        comments: comments.map((comment) => ({ ...comment, author: nameOf(comment) })),
      };
    },
  }),
  route({
    method: 'GET',
    path: `${SET}/review`,
    permission: null,
    input: z.object({ page: number, type: z.string(), blocked: z.stringbool(), documentId: z.string() }).partial(),
    async handle(request) {
      const { strapi, caller, guard } = request;
      const { page = 1, ...filter } = request.input;
      const window = { start: (page - 1) * DOCUMENTS_PER_PAGE, limit: DOCUMENTS_PER_PAGE };
      const review = await changeSetsOf(strapi).review(caller, idOf(request), { ...filter, ...window });
      const set = await changeSetsOf(strapi).get(caller, idOf(request));
      return showReview({ strapi, guard, changeSet: isUnmerged(set) ? set.id : undefined }, review);
    },
  }),
  route({
    method: 'GET',
    path: `${SET}/preview`,
    permission: null,
    input: z.object({ publish: z.stringbool().default(false) }),
    async handle(request) {
      const { publish } = request.input;
      const keys = await changeSetsOf(request.strapi).previewKeys(request.caller, idOf(request));
      const key = publish ? keys.previewKeyWithPublish : keys.previewKey;
      return { key, pages: key ? await pagesOfSet(request, idOf(request), publish) : [] };
    },
  }),
  route({
    method: 'POST',
    path: `${SET}/comments`,
    permission: null,
    audit: 'change-set.comment',
    unrecorded: ['text'],
    input: z.object({ text: z.string(), documentId: z.string().optional() }),
    handle: (request) => changeSetsOf(request.strapi).comment(request.caller, idOf(request), request.input),
  }),
  route({
    method: 'POST',
    path: `${SET}/send-back`,
    permission: null,
    audit: 'change-set.send-back',
    unrecorded: ['text'],
    input: z.object({ text: z.string().trim().optional() }),
    handle: (request) => changeSetsOf(request.strapi).sendBack(request.caller, idOf(request), request.input.text),
  }),
  route({
    method: 'POST',
    path: `${SET}/drop`,
    permission: null,
    audit: 'change-set.drop',
    input: target.extend({ action: z.enum(['create', 'update', 'delete', 'publish', 'unpublish']).optional() }),
    handle(request) {
      const { seen: _seen, uid: type, ...change } = request.input;
      return changeSeen(request, () =>
        changeSetsOf(request.strapi).drop(request.caller, idOf(request), { type, ...change }),
      );
    },
  }),
  route({
    method: 'POST',
    path: `${SET}/resolve`,
    permission: null,
    audit: 'change-set.resolve',
    unrecorded: ['value'],
    input: target.extend({
      status: z.enum(['draft', 'published']),
      path: z.string(),
      take: z.enum(['mine', 'theirs']).optional(),
      value: z.string().optional(),
    }),
    handle(request) {
      const { seen: _seen, uid: type, ...choice } = request.input;
      return changeSeen(request, () =>
        changeSetsOf(request.strapi).resolve(request.caller, idOf(request), { type, ...choice }),
      );
    },
  }),
  route({
    method: 'POST',
    path: `${SET}/merge`,
    permission: null,
    audit: 'change-set.merge',
    input: seen.extend({ publish: z.boolean(), at: z.string().optional(), timeZone: z.string().optional() }),
    handle(request) {
      const { seen: expectedVersion, ...merge } = request.input;
      return withTitlesInErrors(
        request,
        changeSetsOf(request.strapi).merge(request.caller, idOf(request), { ...merge, expectedVersion }),
      );
    },
  }),
  route({
    method: 'POST',
    path: `${SET}/revert`,
    permission: null,
    audit: 'change-set.revert',
    input: z.object({ skipConflicts: z.boolean().optional() }),
    handle: (request) =>
      withTitlesInErrors(
        request,
        changeSetsOf(request.strapi).revert(request.caller, idOf(request), request.input.skipConflicts),
      ),
  }),
  ...(['submit', 'unschedule', 'discard'] as const).map((step) =>
    route({
      method: 'POST',
      path: `${SET}/${step}`,
      permission: null,
      audit: `change-set.${step}`,
      handle: (request) =>
        withTitlesInErrors(request, changeSetsOf(request.strapi)[step](request.caller, idOf(request))),
    }),
  ),
];
