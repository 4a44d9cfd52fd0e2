import type { Subsystem } from '../../kernel/index.ts';

const MISSING_EXPORTS = new Map([
  ['yup', 'Use "z", or import the yup package.'],
  ['validateYupSchema', 'Use "z".'],
  ['validateYupSchemaSync', 'Use "z".'],
  ...['traverse', 'traverseEntity', 'queryParams', 'pagination', 'providerFactory', 'hooks', 'relations', 'file']
    .concat('template', 'parseType', 'strings', 'arrays', 'objects', 'dates', 'importDefault', 'Database')
    .map((name): [string, string] => [name, 'Replace it with code of your own.']),
]);

/** Wraps the exports, so that reading one that only Strapi has throws instead of giving undefined. */
export function guardExports(exports: object): object {
  const guarded: object = new Proxy(
    { ...exports },
    {
      get(target, name) {
        if (name === 'default') return guarded;
        const advice = name in target ? undefined : MISSING_EXPORTS.get(String(name));
        if (advice) throw new Error(`Strapi's "${String(name)}" export is not supported. ${advice}`);
        return Reflect.get(target, name);
      },
    },
  );
  return guarded;
}

/** Refuses what only Strapi has, rather than run an app with a piece of it silently missing. */
export function unsupportedSubsystem(): Subsystem {
  // The getter is not enumerable, so only code that asks for it by name fails.
  const members = Object.defineProperty({}, 'sessionManager', {
    configurable: true,
    get: () => {
      throw new Error('strapi.sessionManager is not supported. Remove the code that uses it.');
    },
  });
  return { members };
}
