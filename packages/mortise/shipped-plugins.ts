import type { Core } from '../host/index.ts';

/** Each is `packages/plugin-NAME`, whose default export is the plugin and whose other exports are its helpers. */
const NAMES: readonly string[] = ['pages', 'store-analytics'];

type Load = () => Promise<{ default: Core.PluginDefinition }>;

/** The plugins that come in the package and stay off, and unread, until `config/plugins` names them. */
export const shippedPlugins: Record<string, Load> = Object.fromEntries(
  NAMES.map((name) => [name, () => import(`mortise-cms/plugin-${name}`)]),
);
