import type { Content, Core } from 'mortise-cms/internal';

export const EVENTS = ['submit', 'send-back', 'schedule', 'merge', 'merge-failed', 'revert', 'discard'] as const;

/** Call it in the transaction that changes the set. Webhooks are queued there, and listeners are told after the commit. */
export function announce(
  strapi: Core.Strapi,
  verb: (typeof EVENTS)[number],
  { id, title, state, version }: Content.ChangeSet,
  more: object = {},
): Promise<void> {
  const payload = { changeSet: { id, title, state, version }, ...more };
  return strapi.service('plugin::webhooks.store').announce(`change-set.${verb}`, payload);
}
