import { DAY_MS, errors, SECOND_MS, type Core } from 'mortise-cms/internal';
import { readPreviewKey, signPreviewKey, uncached } from '../../shared/preview-keys.ts';

const HEADER = 'Mortise-Change-Set';
const PURPOSE = 'change-set';
const KEY_SECONDS = (7 * DAY_MS) / SECOND_MS;
const READS = new Set(['GET', 'HEAD']);

export const UNMERGED = ['open', 'submitted', 'scheduled'] as const;

export const isUnmerged = ({ state }: { state: string }): boolean => UNMERGED.some((each) => each === state);

interface Claims {
  id: number;
  publish: boolean;
}

export const previewKeyOf = (strapi: Core.Strapi, claims: Claims): Promise<string> =>
  signPreviewKey(strapi, PURPOSE, claims, KEY_SECONDS);

async function answerFromSet(strapi: Core.Strapi, ctx: Core.Context, next: () => Promise<unknown>): Promise<unknown> {
  const { changeSets } = strapi.content;
  const { id, publish } = await readPreviewKey<Claims>(strapi, PURPOSE, ctx.get(HEADER));
  const set = await changeSets.get(id);
  if (!set || !isUnmerged(set))
    throw new errors.ForbiddenError('This preview key has expired, because its change set is merged or discarded.');
  if (!READS.has(ctx.method) && !ctx.state.route.readsByPost)
    throw new errors.ForbiddenError(`A preview cannot write. Leave out the header ${HEADER}.`);
  return changeSets.run(set, next, { readOnly: true, publish });
}

/** Answers a request to the Content API from the set whose key it has. */
export function previewChangeSet(
  strapi: Core.Strapi,
  ctx: Core.Context,
  next: () => Promise<unknown>,
): Promise<unknown> {
  // A cache must not answer a preview with what it kept of the live site.
  ctx.vary(HEADER);
  return ctx.headers['mortise-change-set'] === undefined
    ? next()
    : uncached(ctx, () => answerFromSet(strapi, ctx, next));
}
