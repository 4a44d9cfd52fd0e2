// These hooks are for `module.register`. jiti's own would also load libraries' CommonJS, and break some.
type Next = (url: string, context: object) => unknown;

/** Hands a TypeScript test to jiti, which loads it and what it imports. */
export function load(url: string, context: object, next: Next): unknown {
  if (!/\.[cm]?ts$/.test(url)) return next(url, context);
  const source = `import { createJiti } from 'jiti';
    await createJiti(import.meta.url, { fsCache: false }).import(import.meta.filename);`;
  return { format: 'module', source, shortCircuit: true };
}

export const resolve = (specifier: string, context: object, next: Next): unknown =>
  next(specifier, specifier === 'jiti' ? { ...context, parentURL: import.meta.url } : context);
