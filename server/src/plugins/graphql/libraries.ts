import { createRequire } from 'node:module';
import type * as Nexus from 'nexus';

const require = createRequire(import.meta.url);

/** The library is named by its path, since its name leads to the stand-in below. */
const load = (name: string): object => require(require.resolve(name)) as object;

export const loadNexus = (): typeof Nexus => load('nexus') as typeof Nexus;

/** Stands for a library, and loads it when one of its exports is first read. */
function standIn(name: string): object {
  let loaded: object | undefined;
  const library = (): object => (loaded ??= load(name));
  return new Proxy(
    {},
    {
      get: (_, key) => Reflect.get(library(), key),
      has: (_, key) => key in library(),
      ownKeys: () => Reflect.ownKeys(library()),
      getOwnPropertyDescriptor(_, key) {
        const descriptor = Reflect.getOwnPropertyDescriptor(library(), key);
        return descriptor && { ...descriptor, configurable: true };
      },
    },
  );
}

/** `graphql` refuses types from a second copy of itself, so app code gets the copies that build the schema. */
export const appModules = (): Record<string, object> => ({ graphql: standIn('graphql'), nexus: standIn('nexus') });
