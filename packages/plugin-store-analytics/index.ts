import type { Core } from 'mortise-cms';
import { bootstrap } from './server/src/bootstrap.ts';
import { config } from './server/src/config.ts';
import { components, contentTypes } from './server/src/content-types.ts';
import { registerAllMcpTools } from './server/src/mcp/index.ts';
import { analytics } from './server/src/services/analytics.ts';

export { ORDER, PRODUCT } from './server/src/content-types.ts';
export type { Analytics } from './server/src/services/analytics.ts';

const plugin: Core.PluginDefinition = {
  config,
  contentTypes,
  components,
  services: { analytics },
  register: ({ strapi }) => registerAllMcpTools(strapi),
  bootstrap,
};

export default plugin;
