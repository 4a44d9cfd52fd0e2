import { builtInPlugins } from '../../server/src/index.ts';
import { createHost, guardExports, type Core, type KernelOptions } from '../host/index.ts';
import * as api from './api.ts';
import { shippedPlugins } from './shipped-plugins.ts';

const APP_ENTRY = new URL('./app-entry.js', import.meta.url).href;

/** There is nothing to compile. Scripts written for Strapi pass this result to `createStrapi`. */
export const compileStrapi = async (options: KernelOptions = {}): Promise<KernelOptions> => options;

/** Makes a host for the app in `appDir`, and sets the global `strapi`. Nothing is read before `load` or `start`. */
export function createMortise(options: KernelOptions = {}): Core.Strapi {
  const exports = guardExports({ ...api, compileStrapi, createMortise, createStrapi: createMortise });
  return createHost(options, {
    shippedPlugins,
    builtInPlugins: async () => builtInPlugins,
    entry: async () => ({ exports, url: APP_ENTRY }),
  });
}
