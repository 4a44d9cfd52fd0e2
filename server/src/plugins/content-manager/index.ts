import { isDeepStrictEqual } from 'node:util';
import type { ActionAttributes, Core } from 'mortise-cms/internal';
import { managedTypes } from '../../shared/content-types.ts';
import { settingsOf } from '../../shared/settings.ts';
import { eraseKeys, forgetExpiredKeys, idempotencyMigrations } from './services/idempotency.ts';
import { policies, purgeRestCache, services } from './strapi-compat/index.ts';
import { crossTypeTools } from './tools/cross-type.ts';
import { instructions } from './tools/instructions.ts';
import { siteWideTools } from './tools/site-wide.ts';
import { perTypeTools, typeInfoOf, type ContentTool, type TypeInfo } from './tools/per-type.ts';

const registeredTypes = new WeakMap<Core.Strapi, TypeInfo[]>();

const toolsOf = (strapi: Core.Strapi, types: readonly TypeInfo[]): ContentTool[] =>
  types.length > 0
    ? [...types.flatMap((info) => perTypeTools(strapi, info)), ...crossTypeTools(types), ...siteWideTools(types)]
    : [];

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

/** This plugin gives each content type its MCP tools, and registers the permission actions for content. */
export const contentManager: Core.PluginDefinition = {
  policies,
  services,

  async register({ strapi }) {
    // Reading the settings now makes a mistake in them stop the start, not the first call.
    settingsOf(strapi);
    await strapi.db.migrate('content-manager', idempotencyMigrations);
    strapi.content.onErase(eraseKeys);
    const { mcp } = strapi.ai;
    const types = managedTypes(strapi).map(typeInfoOf);
    registeredTypes.set(strapi, types);
    for (const tool of toolsOf(strapi, types)) mcp.registerTool(tool);
    mcp.registerInstructions(...instructions);
    mcp.varySchemasBy(() => strapi.content.locales());
  },

  /** Later plugins may have added, hidden or changed types. Any tool that they have registered keeps its name. */
  afterRegister({ strapi }) {
    const types = managedTypes(strapi).map(typeInfoOf);
    if (isDeepStrictEqual(types, registeredTypes.get(strapi))) return;
    strapi.ai.mcp.replaceTools(toolsOf(strapi, types).map((tool) => ({ ...tool, replaceable: true, override: true })));
  },

  async bootstrap({ strapi }) {
    await strapi.access.actions.registerMany(permissionActions(strapi));
    purgeRestCache(strapi);
    strapi.cron.add({ 'Forget idempotency keys': { options: '17 * * * *', task: () => forgetExpiredKeys(strapi.db) } });
  },
};
