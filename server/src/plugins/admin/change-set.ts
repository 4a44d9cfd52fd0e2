import { errors } from 'mortise-cms/internal';
import { changeSetsOf } from '../change-sets/index.ts';
import type { PanelRequest, PanelRoute } from './route.ts';

/** These routes do only what a change set can hold. Erasing for good cannot wait for a merge. */
const WORKS_IN_SET = /^\/(content|media|uses)\b(?!.*\/(erase|schedule)$)/;

/** Runs a route inside the change set that its request names, if it names one. */
export function inRequestedSet(route: PanelRoute, request: PanelRequest): unknown {
  const { strapi, ctx, caller, addAuditDetail } = request;
  const named = ctx.get('X-Mortise-Change-Set');
  if (!named) return route.handle(request);
  if (!/^\d{1,9}$/.test(named)) throw new errors.NotFoundError('The address names no change set.');
  if (!WORKS_IN_SET.test(route.path))
    throw new errors.ValidationError('This cannot be done inside a change set. Leave the set first.');
  addAuditDetail({ changeSet: Number(named) });
  // Every route that changes something is audited.
  return changeSetsOf(strapi).run(caller, Number(named), route.audit ? 'write' : 'read', () => route.handle(request));
}
