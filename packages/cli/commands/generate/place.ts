import { dirname, join } from 'node:path';
import type { Core } from '../../../host/index.ts';
import { findCode } from '../../../kernel/index.ts';
import { suggest } from '../../../utils/index.ts';

/** Where the server code of the app, or of one of its local plugins, is. */
export interface Place {
  root: string;
  /** Undefined in an app that has no `src/index`. */
  entry: string | undefined;
}

export function placeOf({ plugins, dirs }: Core.Strapi, plugin: string | undefined): Place {
  if (plugin === undefined) return { root: dirs.app.src, entry: findCode(join(dirs.app.src, 'index')) };
  const local = Object.keys(plugins).filter((name) => plugins[name]!.owner.dir?.includes('node_modules') === false);
  if (!local.includes(plugin)) throw new Error(`There is no local plugin "${plugin}". ${suggest(plugin, local)}`);
  const { dir, file } = plugins[plugin]!.owner;
  const entry = findCode(join(dir!, 'server', 'src')) ?? file!;
  return { root: dirname(entry), entry };
}
