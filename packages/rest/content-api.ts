import { z } from 'zod';
import type { Status } from '../content/index.ts';
import { readSettings, type Kernel, type MountedRoute, type Unchecked } from '../kernel/index.ts';
import { guardsOf } from './guard.ts';
import type { Host } from './host.ts';
import { sanitizeInput, validateInput } from './input.ts';
import { sanitizeOutput } from './output.ts';
import { sanitizeQuery, validateQuery, type ApiRequest } from './query.ts';
import { withoutHiddenRows, type LimitedAuth } from './row-limits.ts';
import { CheckRegistry } from './strapi-compat/check-registry.ts';
import type { Query } from './strapi-compat/prune-query.ts';

const settingsSchema = z.object({
  defaultLimit: z.coerce.number().int().positive().default(25),
  /** As in Strapi, null, 0 and -1 all mean that there is no limit. */
  maxLimit: z.coerce
    .number()
    .int()
    .default(0)
    .transform((limit) => (limit > 0 ? limit : Infinity)),
  withCount: z.union([z.boolean(), z.stringbool()]).default(true),
  strictParams: z.union([z.boolean(), z.stringbool()]).default(false),
});

export type Settings = z.output<typeof settingsSchema>;

const restSettings = (strapi: Kernel): Settings =>
  readSettings(strapi, 'api.rest', settingsSchema, 'rest in config/api');

export interface CallOptions {
  /** `ctx.state.auth`. Without it, relations and drafts are not restricted. */
  auth?: LimitedAuth;
  strictParams?: boolean;
  route?: MountedRoute;
}

type Check<Result> = (value: Unchecked, schema: { uid: string } | undefined, options?: CallOptions) => Promise<Result>;
type QueryChecks<Result> = Record<'query' | 'filters' | 'sort' | 'fields' | 'populate', Check<Result>>;

/** `strapi.contentAPI`. Sanitizing leaves out what the caller may not use, and validating throws for it. */
export interface ContentApi {
  readonly settings: Settings;
  readonly sanitizers: CheckRegistry;
  readonly validators: CheckRegistry;
  readonly sanitize: QueryChecks<Unchecked> & Record<'input' | 'output', Check<Unchecked>>;
  readonly validate: QueryChecks<void> & { input: Check<void> };
}

export function createContentApi(strapi: Host): ContentApi {
  const check =
    <Result>(run: (request: ApiRequest, value: Unchecked, auth?: LimitedAuth) => Result): Check<Result> =>
    async (value, schema, { auth, strictParams = false, route } = {}) => {
      const { content } = strapi;
      const model = schema && content.models.get(schema.uid);
      if (!model) throw new Error('The second argument must be a schema, such as strapi.contentType(uid).');
      return run({ content, model, guards: await guardsOf(strapi, auth), strictParams, route }, value, auth);
    };

  const askedStatus = (): Status => (strapi.requestContext.get()?.query.status === 'draft' ? 'draft' : 'published');

  const queryChecks = (run: (request: ApiRequest, query: Query) => Query | void): QueryChecks<Unchecked> => {
    const part = (name: string): Check<unknown> => check((request, value) => run(request, { [name]: value })?.[name]);
    return {
      query: check(run),
      filters: part('filters'),
      sort: part('sort'),
      fields: part('fields'),
      populate: part('populate'),
    };
  };

  const [sanitizers, validators] = [new CheckRegistry(), new CheckRegistry()];
  const addedChecks = (registry: CheckRegistry, path: string, { model }: ApiRequest, data: unknown): unknown =>
    registry.has(path) ? registry.run(path, strapi.getModel(model.uid)!, data) : data;

  return {
    settings: restSettings(strapi),
    sanitizers,
    validators,
    sanitize: {
      ...queryChecks(sanitizeQuery),
      input: check((request, data) =>
        addedChecks(sanitizers, 'content-api.input', request, sanitizeInput(request, data)),
      ),
      output: check(async (request, data, auth) => {
        const cleaned = await sanitizeOutput(request, data, askedStatus());
        const shown = auth?.rowLimits
          ? await withoutHiddenRows(request.content, auth.rowLimits.guard, request.model, cleaned)
          : cleaned;
        return addedChecks(sanitizers, 'content-api.output', request, shown);
      }),
    },
    validate: {
      ...queryChecks(validateQuery),
      input: check((request, data) => {
        validateInput(request, data);
        return addedChecks(validators, 'content-api.input', request, data);
      }) as Check<void>,
    },
  };
}
