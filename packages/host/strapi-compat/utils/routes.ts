// Plugins use these to describe their routes and to change the app's middlewares.
import { z } from 'zod';
import type { Unchecked } from '../../../kernel/index.ts';
import { isRecord } from '../../../utils/index.ts';
import { lodash } from './libraries.ts';

/** Extensions change the factory's `routes`, so the list is built once. */
export function createContentApiRoutesFactory(build: () => object[]): () => object {
  let routes: object[] | undefined;
  const current = (): object[] => (routes ??= build());
  return Object.defineProperty(() => ({ type: 'content-api', routes: current() }), 'routes', {
    enumerable: true,
    get: current,
    set(changed: object[]) {
      routes = changed;
    },
  });
}

const record = (): z.ZodType => z.record(z.string(), z.any());
const names = (): z.ZodType => z.union([z.string(), z.array(z.string())]);

/** Each schema is built when it is first used. */
export const queryParameterSchemas = {
  fields: z.lazy(names),
  populate: z.lazy(() => z.union([names(), record()])),
  sort: z.lazy(() => z.union([names(), record(), z.array(record())])),
  pagination: z.lazy(record),
  filters: z.lazy(record),
  locale: z.lazy(() => z.string()),
  status: z.lazy(() => z.enum(['draft', 'published'])),
  _q: z.lazy(() => z.string()),
};

type Parameter = keyof typeof queryParameterSchemas;

export class AbstractRouteValidator {
  queryParams(parameters: Parameter[]): Record<string, z.ZodType> {
    const known = parameters.filter((name) => name in queryParameterSchemas);
    return Object.fromEntries(known.map((name) => [name, (this as Unchecked)[MEMBERS[name]].optional()]));
  }
}

const MEMBERS: Record<Parameter, string> = {
  fields: 'queryFields',
  populate: 'queryPopulate',
  sort: 'querySort',
  pagination: 'pagination',
  filters: 'filters',
  locale: 'locale',
  status: 'status',
  _q: 'query',
};

// These are on the prototype, so that a subclass can replace one with a getter.
for (const [name, schema] of Object.entries(queryParameterSchemas))
  Object.assign(AbstractRouteValidator.prototype, { [MEMBERS[name as Parameter]]: schema });

type Modifier = (schema: z.ZodType) => z.ZodType;

export const augmentSchema = (schema: z.ZodType, modifiers: Modifier[]): z.ZodType =>
  modifiers.reduce((result, modify) => modify(result), schema);

export const maybeRequired =
  (required?: boolean): Modifier =>
  (schema) =>
    required ? schema.nonoptional() : schema.optional();

export const maybeReadonly =
  (writable?: boolean): Modifier =>
  (schema) =>
    writable === false ? schema.readonly() : schema;

export const maybeWithDefault =
  (value?: unknown): Modifier =>
  (schema) =>
    value === undefined ? schema : schema.default(value);

export const maybeWithMinMax =
  (min?: number, max?: number): Modifier =>
  (schema) =>
    min === undefined || max === undefined ? schema : (schema as z.ZodNumber).min(min).max(max);

/** A route's zod schemas cannot be turned into JSON. */
export const sanitizeRouteForSerialization = (route: object): object => lodash().omit(route, 'request', 'response');

export const sanitizeRoutesArrayForSerialization = (routes: unknown[]): object[] =>
  routes.filter(isRecord).map(sanitizeRouteForSerialization);

export const sanitizeRoutesMapForSerialization = (routes: Record<string, unknown>): object =>
  lodash().mapValues(routes, (list) => (Array.isArray(list) ? sanitizeRoutesArrayForSerialization(list) : list));

export const CSP_DEFAULTS = {
  'connect-src': ["'self'", 'https:'],
  'img-src': ["'self'", 'data:', 'blob:'],
  'media-src': ["'self'", 'data:', 'blob:'],
};

type Middleware = string | { name?: string };

/** Merges settings into the middleware of the same name. Lists are joined. */
export const extendMiddlewareConfiguration = (middlewares: Middleware[], added: { name: string }): Middleware[] =>
  middlewares.map((middleware) => {
    if (typeof middleware === 'string') return middleware === added.name ? added : middleware;
    if (middleware.name !== added.name) return middleware;
    return lodash().mergeWith({}, middleware, added, (had: unknown, more: unknown) =>
      Array.isArray(had) ? [...new Set(had.concat(more))] : undefined,
    );
  });
