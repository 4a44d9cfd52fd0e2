// Gives apps what they reach for in Strapi's package and on its `strapi` object, beyond the plugin's definition.
import { isRecord, type Core } from 'mortise-cms/internal';
import { anyText, emailAddress, newPassword, sameAsPassword, validate } from './controllers/validation.ts';
import { PLUGIN } from './names.ts';
import { RefreshSessions } from './sessions/refresh-sessions.ts';

const PACKAGE = `@strapi/plugin-${PLUGIN}`;

/** Controllers that were copied from Strapi's import these. */
function authValidators(strapi: Core.Strapi): object {
  const [email, password] = [emailAddress, newPassword(strapi)];
  const confirmed = { password, passwordConfirmation: sameAsPassword };
  const validator =
    (rules: Parameters<typeof validate>[1], noOthers: boolean = false) =>
    (body: unknown): Promise<object> =>
      validate(isRecord(body) ? body : {}, rules, { noOthers });
  return {
    validateCallbackBody: validator({ identifier: anyText, password: anyText }),
    validateRegisterBody: validator({ email, username: anyText, password }),
    validateSendEmailConfirmationBody: validator({ email }),
    validateEmailConfirmationBody: validator({ confirmation: anyText }),
    validateForgotPasswordBody: validator({ email }, true),
    validateResetPasswordBody: validator({ ...confirmed, code: anyText }, true),
    validateChangePasswordBody: validator({ ...confirmed, currentPassword: anyText }, true),
  };
}

/** Strapi's releases keep these files in different folders. */
export function packageModules(strapi: Core.Strapi, definition: () => Core.PluginDefinition): Record<string, object> {
  const utils = { getService: (name: string) => strapi.plugin(PLUGIN).service(name) };
  const files = { utils, 'utils/index': utils, 'controllers/validation/auth': authValidators(strapi) };
  const modules: Record<string, object> = { [`${PACKAGE}/strapi-server`]: definition };
  for (const folder of ['server', 'server/src', 'dist/server'])
    for (const [file, exports] of Object.entries(files))
      for (const extension of ['', '.js']) modules[`${PACKAGE}/${folder}/${file}${extension}`] = exports;
  return modules;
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
