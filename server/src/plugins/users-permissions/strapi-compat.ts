// Gives apps what they reach for in Strapi's package and on its `strapi` object, beyond the plugin's definition.
import type { Core } from 'mortise-cms/internal';
import { PLUGIN, USER } from './names.ts';
import { RefreshSessions } from './sessions/refresh-sessions.ts';

const PACKAGE = `@strapi/plugin-${PLUGIN}`;

export function packageModules(strapi: Core.Strapi, definition: () => Core.PluginDefinition): Record<string, object> {
  const utils = {
    getService: (name: string) => strapi.plugin(PLUGIN).service(name),
    isUsernameTaken: async (username: string) => (await strapi.db.query(USER).count({ where: { username } })) > 0,
  };
  const paths = ['server', 'server/src', 'dist/server'].flatMap((folder) =>
    ['', '/index', '/index.js'].map((file) => `${PACKAGE}/${folder}/utils${file}`),
  );
  return { [`${PACKAGE}/strapi-server`]: definition, ...Object.fromEntries(paths.map((path) => [path, utils])) };
}

export function addSessionManager(strapi: Core.Strapi): void {
  const sessions = new RefreshSessions(strapi);
  const hasOrigin = (origin: string): boolean => origin === PLUGIN;
  function sessionManager(origin: string): RefreshSessions {
    if (hasOrigin(origin)) return sessions;
    throw new Error(`strapi.sessionManager has only the origin "${PLUGIN}", not "${origin}".`);
  }
  Object.defineProperty(strapi, 'sessionManager', {
    configurable: true,
    value: Object.assign(sessionManager, { hasOrigin }),
  });
}

export function warnOfPanelControllers(strapi: Core.Strapi): void {
  for (const name of ['contentmanageruser', 'settings'])
    if (Object.keys(strapi.plugin(PLUGIN).controller(name) ?? {}).length > 0)
      strapi.log.warn(
        `src/extensions/${PLUGIN}: Only Strapi's panel calls the controller "${name}", so its actions do not run. ` +
          'Use lifecycle hooks to act on what admins change.',
      );
}
