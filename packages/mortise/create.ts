import { builtInPlugins, optionalPlugins } from '../../server/src/index.ts';
import * as internal from '../host/index.ts';
import type { Core, KernelOptions } from '../host/index.ts';
import * as api from './api.ts';

const APP_ENTRY = new URL('./app-entry.js', import.meta.url).href;

/** These come in the package as `packages/plugin-NAME`, and are loaded only if `config/plugins` names them. */
const shippedPlugins = Object.fromEntries(
  ['pages', 'store-analytics'].map((name) => [name, () => import(`mortise-cms/plugin-${name}`)]),
);

/** There is nothing to compile. Scripts written for Strapi pass this result to `createStrapi`. */
export const compileStrapi = async (options: KernelOptions = {}): Promise<KernelOptions> => options;

/** Makes a host for the app in `appDir`, and sets the global `strapi`. Nothing is read before `load` or `start`. */
export function createMortise(options: KernelOptions = {}): Core.Strapi {
  const exports = internal.guardExports({
    ...internal.strapiUtils,
    ...api,
    compileStrapi,
    createMortise,
    createStrapi: createMortise,
  });
  const entry = { exports, internalExports: internal, url: APP_ENTRY };
  return internal.createHost(options, { builtInPlugins, optionalPlugins, shippedPlugins, entry });
}
