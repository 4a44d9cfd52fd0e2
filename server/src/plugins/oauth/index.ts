import { MINUTE_MS, readSettings, repeat, z, type Core, type Repeating } from 'mortise-cms/internal';
import { allowedHostsSchema } from '../../shared/outbound/allowed-hosts.ts';
import { addPanelRoutes } from '../admin/mount.ts';
import { Addresses } from './addresses.ts';
import { createAuthorizer } from './authorizer.ts';
import { mountEndpoints } from './endpoints.ts';
import { Records } from './records.ts';
import type { OAuthServer } from './server.ts';
import { migrations } from './tables.ts';

const SWEEP_EVERY_MS = 15 * MINUTE_MS;

const configSchema = z.strictObject({ allowedHosts: allowedHostsSchema });
const sweeps = new WeakMap<Core.Strapi, Repeating>();

const shouldServe = ({ ai, config, server }: Core.Strapi): boolean =>
  config.get('plugins.oauth.enabled', config.get('plugins.oauth', true)) &&
  ai.mcp.isEnabled() &&
  ai.mcp.authorization.endpoints().length > 0 &&
  config.get('admin.serveAdminPanel', true) &&
  // Such an app has brought an OAuth server of its own.
  !server.listRoutes().some(({ path }) => path.startsWith('/.well-known/oauth-'));

export const oauth: Core.PluginDefinition = {
  register: ({ strapi }) => strapi.db.migrate('oauth', migrations),

  bootstrap({ strapi }) {
    const settings = readSettings(strapi, 'plugin::oauth', configSchema, 'oauth in config/plugins');
    if (!shouldServe(strapi)) return;

    let loading: ReturnType<OAuthServer['provider']> | undefined;
    const server: OAuthServer = {
      strapi,
      ...settings,
      addresses: new Addresses(strapi),
      records: new Records(strapi),
      provider: () =>
        (loading ??= import('./provider/index.ts')
          .then(({ createProvider }) => createProvider(server))
          .catch((error: unknown) => {
            loading = undefined;
            throw error;
          })),
    };
    strapi.ai.mcp.authorization.use(createAuthorizer(server));
    mountEndpoints(server);
    addPanelRoutes(strapi, async () => (await import('./consent.ts')).consentRoutes(server));
    strapi.eventHub.once('server.listening', () =>
      sweeps.set(
        strapi,
        repeat(strapi.log, 'Removing expired OAuth records', SWEEP_EVERY_MS, () => server.records.sweep()),
      ),
    );
  },

  destroy: ({ strapi }) => sweeps.get(strapi)?.stop(),
};
