import { dirname, join } from 'node:path';
import type { Core } from '../../../host/index.ts';
import { findCode } from '../../../kernel/index.ts';
import { suggest } from '../../../utils/index.ts';

/** Locates the server code of the app, or of one of its local plugins. */
export interface SourceLocation {
  root: string;
  /** An app without `src/index` has no entry. */
  entry: string | undefined;
}

export function locateSource({ plugins, dirs }: Core.Strapi, plugin: string | undefined): SourceLocation {
  if (plugin === undefined) return { root: dirs.app.src, entry: findCode(join(dirs.app.src, 'index')) };
  const local = Object.keys(plugins).filter((name) => plugins[name]!.owner.dir?.includes('node_modules') === false);
  if (!local.includes(plugin)) throw new Error(`There is no local plugin "${plugin}". ${suggest(plugin, local)}`);
  const { dir, file } = plugins[plugin]!.owner;
  const entry = findCode(join(dir!, 'server', 'src')) ?? file!;
  return { root: dirname(entry), entry };
}
