import { errors, z } from 'mortise-cms/internal';
import { changeSetsOf, scheduleTitle, UNMERGED, type SetSummary } from '../../change-sets/index.ts';
import { addressOf, documentNotFound } from '../content/open.ts';
import { typeRoute, type TypeRequest } from '../content/types.ts';
import { DOCUMENT, inLocale } from './content.ts';

const ACTIONS = ['publish', 'unpublish'] as const;
const MOST_LISTED = 50;

/** Says what a set does, if all that it does is what "Schedule" put into it. */
async function scheduledAction(
  { strapi, model }: TypeRequest,
  { id, title, schedule }: SetSummary,
): Promise<(typeof ACTIONS)[number] | undefined> {
  const action = schedule && ACTIONS.find((each) => scheduleTitle(each, model) === title);
  return action && (await strapi.content.changeSets.stagedKeys(id, { limit: 2 })).length === 1 ? action : undefined;
}

/** A scheduled publish is refused at its time if the draft has changed since, which the editor should hear of now. */
async function wouldBeRefused({ strapi, caller }: TypeRequest, { id }: SetSummary): Promise<boolean> {
  try {
    await changeSetsOf(strapi).checkSchedule(caller, id);
    return false;
  } catch (error) {
    if (!(error instanceof errors.ApplicationError)) throw error;
    // The merge runs as whoever scheduled it, so this admin's permissions do not count.
    return !(error instanceof errors.ForbiddenError);
  }
}

export const documentSetRoutes = [
  typeRoute({
    method: 'GET',
    path: `${DOCUMENT}/change-sets`,
    async handle(request) {
      const { strapi, model, service, caller } = request;
      const sets = changeSetsOf(strapi);
      const { documentId } = await addressOf({ ...request, input: {} });
      const filter = { states: UNMERGED, limit: MOST_LISTED };
      const isReadable = documentId && (await service.findOne({ documentId, locale: '*', fields: 'id' }));
      const found = isReadable
        ? await sets.list(caller, { ...filter, document: { uid: model.uid, documentId } })
        : null;
      const changing = [];
      for (const set of found?.results ?? []) {
        const action = await scheduledAction(request, set);
        changing.push({ ...set, action, isOutdated: action !== undefined && (await wouldBeRefused(request, set)) });
      }
      const { results } = await sets.list(caller, { ...filter, states: ['open', 'submitted'] });
      return { changing, enterable: results.filter(({ can }) => can.change) };
    },
  }),
  typeRoute({
    method: 'POST',
    path: `${DOCUMENT}/schedule`,
    audit: 'content.schedule',
    input: inLocale.extend({ action: z.enum(ACTIONS), at: z.string(), timeZone: z.string(), expectedVersion: z.int() }),
    async handle(request) {
      const { strapi, model, caller, input } = request;
      const { documentId, locale } = await addressOf(request);
      if (!documentId) throw documentNotFound();
      return changeSetsOf(strapi).scheduleDocument(caller, { ...input, uid: model.uid, documentId, locale });
    },
  }),
];
