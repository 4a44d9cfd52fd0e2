// A draft key lets the Content API's caller read, for a while, the drafts that one admin may read.
import { errors, maskOf, type Content, type Core, type RowLimits } from 'mortise-cms/internal';
import { readPreviewKey, signPreviewKey, uncached } from '../../../shared/preview-keys.ts';

const HEADER = 'mortise-preview';
const PURPOSE = 'drafts';
export const KEY_LIFE_SECONDS = 3600;

/** The key travels in a site's address, so it ends with the session of the panel that asked for it. */
export const signDraftKey = (strapi: Core.Strapi, session: string): Promise<string> =>
  signPreviewKey(strapi, PURPOSE, { session }, KEY_LIFE_SECONDS);

/** Gives a filter for each grant that shows whole documents, since a site cannot be kept from single fields. */
function readableRows(strapi: Core.Strapi, guard: Content.Guard, model: Content.Model): Content.Filters[] {
  return guard.grants('read', model).flatMap((grant) => {
    const { mask, locales } = strapi.content.access(model.uid, 'read', { grants: () => [grant] });
    if (model.declared.some((field) => !field.private && maskOf(mask, field) !== true)) return [];
    const terms = [grant.filters, locales && { locale: { $in: locales } }].filter((term) => term !== undefined);
    return terms.length > 0 ? { $and: terms } : {};
  });
}

/** Adds the grants of the request's draft key. The admin's permissions count as they are now. */
async function applyDraftKey(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  const { session } = await readPreviewKey<{ session: string }>(strapi, PURPOSE, ctx.get(HEADER));
  const userId = await strapi.access.sessions.ownerOf(session);
  const admin = userId && (await strapi.access.callerForUser(userId));
  if (!admin) throw new errors.ForbiddenError('This preview key belongs to an admin who is no longer signed in.');
  const guard = strapi.content.guardFor(admin.ability, userId);
  const auth = (ctx.state.auth ??= {});
  // Row limits hold for published documents too, so they are set only where the whole request is for drafts.
  // A request has only one set of them, and a member may need it for their own.
  const canLimitRows = !auth.ability?.isMember && ctx.method === 'GET' && ctx.query.status === 'draft';
  const [scopes, limits] = [new Set<string>(), new Map<Content.Model, Content.Filters>()];
  for (const model of strapi.content.contentTypes().filter(({ draftAndPublish }) => draftAndPublish)) {
    const rows = readableRows(strapi, guard, model);
    const isWhole = rows.some((filters) => Object.keys(filters).length === 0);
    if (!isWhole && (rows.length === 0 || !canLimitRows)) continue;
    scopes.add(`${model.uid}.readDrafts`);
    if (!isWhole) limits.set(model, { $or: rows });
  }
  auth.addedScopes = scopes;
  if (limits.size > 0)
    auth.rowLimits = {
      guard: { grants: (_action, model) => [{ filters: limits.get(model) }] },
      valuesOfNew: () => undefined,
    } satisfies RowLimits;
}

export function acceptDraftKeys(strapi: Core.Strapi): void {
  strapi.auth.around('content-api', (ctx, next) =>
    ctx.headers[HEADER] === undefined ? next() : uncached(ctx, () => applyDraftKey(strapi, ctx).then(next)),
  );
}
