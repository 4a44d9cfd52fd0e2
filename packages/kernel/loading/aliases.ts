/** App code gets the public entry point under these names. */
export const ENTRY_NAMES: readonly string[] = ['mortise-cms', '@strapi/strapi', '@strapi/utils', '@strapi/database'];
export const INTERNAL_NAME = 'mortise-cms/internal';

type NextResolve = (specifier: string, context: object) => unknown;

let entryUrl: string;

// This file is also given to `module.register`, which calls these two hooks.
export function initialize(url: string): void {
  entryUrl = url;
}

export function resolve(specifier: string, context: object, next: NextResolve): unknown {
  if (specifier === INTERNAL_NAME || specifier.startsWith('mortise-cms/plugin-'))
    return next(specifier, { ...context, parentURL: entryUrl });
  return next(ENTRY_NAMES.includes(specifier) ? entryUrl : specifier, context);
}
