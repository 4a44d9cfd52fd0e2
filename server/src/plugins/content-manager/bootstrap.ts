import type { ActionAttributes, Core } from 'mortise-cms/internal';
import { managedTypes } from '../../shared/content-types.ts';
import { forgetExpiredKeys } from './services/idempotency.ts';

function permissionActions(strapi: Core.Strapi): ActionAttributes[] {
  const managed = managedTypes(strapi).map(({ uid }) => uid);
  const action = (displayName: string, subjects: string[], applyToProperties: string[]): ActionAttributes => ({
    uid: `explorer.${displayName.toLowerCase()}`,
    pluginName: 'content-manager',
    section: 'contentTypes',
    displayName,
    subjects,
    options: { applyToProperties },
  });
  return [
    // A relation may lead to a type that has no tools of its own.
    action('Read', Object.keys(strapi.contentTypes), ['fields', 'locales']),
    action('Create', managed, ['fields', 'locales']),
    action('Update', managed, ['fields', 'locales']),
    action('Delete', managed, ['locales']),
    action('Publish', managed, ['locales']),
  ];
}

export async function bootstrap({ strapi }: { strapi: Core.Strapi }): Promise<void> {
  await strapi.access.actions.registerMany(permissionActions(strapi));
  strapi.cron.add({ 'Forget idempotency keys': { options: '17 * * * *', task: () => forgetExpiredKeys(strapi.db) } });
}
