// An app's controller or service extends a core one. Some work can be skipped while it replaces none of the core methods.
import type { Provided, Unchecked } from '../kernel/index.ts';

const CORE_METHODS = Symbol('core methods');

type Methods = Record<string, unknown>;

/** `super` in the app's methods finds the base. Its methods are also copied, so that they survive a spread. */
export function extend<App>(base: object, given: Provided<object, App>, strapi: App): Unchecked {
  const own: Methods = typeof given === 'function' ? given({ strapi }) : given;
  for (const [name, method] of Object.entries(base)) if (!Object.hasOwn(own, name)) own[name] = method;
  Object.defineProperty(base, CORE_METHODS, { value: { ...Object.getPrototypeOf(base), ...base } });
  return Object.setPrototypeOf(own, base);
}

/** Whether a controller or service was made by `extend`, and still has the core method under each of these names. */
export function keepsCore(own: object | undefined, names: readonly string[]): boolean {
  const core = (own as { [CORE_METHODS]?: Methods } | undefined)?.[CORE_METHODS];
  return core !== undefined && names.every((name) => (own as Methods)[name] === core[name]);
}
