import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Core } from 'mortise-cms/internal';

/** Finds a provider's entry file as Strapi does: first among Strapi's own packages, and then by the name itself. */
export function findProviderPackage(strapi: Core.Strapi, kind: 'email' | 'upload', name: string): string | undefined {
  const require = createRequire(join(strapi.dirs.app.root, 'package.json'));
  for (const candidate of [`@strapi/provider-${kind}-${name.toLowerCase()}`, name, name.toLowerCase()]) {
    try {
      return require.resolve(candidate);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  return undefined;
}
