// Applies `resolversConfig`, and notes on each field what the executor has to know about it.
import { defaultFieldResolver, isObjectType, type GraphQLField, type GraphQLSchema } from 'graphql';
import { errors, toArray, type Core } from 'mortise-cms/internal';
import type { Loose, Resolver, ResolverConfig } from '../services/extension.ts';
import type { SchemaBuilder, Source } from './builder.ts';

export interface Rule {
  /** The caller must pass this check. */
  auth?: { scope?: string[] };
  source?: Source;
  /** The app's own code sees the parent and the arguments, and may read any field of the one and change the other. */
  runsAppCode: boolean;
}

type Middleware = (next: Resolver, ...call: Parameters<Resolver>) => unknown;

const NO_RULE: Rule = { runsAppCode: false };

export const ruleOf = (field: GraphQLField<unknown, unknown>): Rule => (field.extensions.mortise as Rule) ?? NO_RULE;

function lookUp(strapi: Core.Strapi, kind: 'policies' | 'middlewares', name: string): Loose {
  const found = strapi.get(kind).get(name);
  if (!found) throw new Error(`"resolversConfig" has "${name}" in ${kind}, which does not exist.`);
  return found;
}

function middlewareOf(strapi: Core.Strapi, given: Loose): Middleware {
  if (typeof given === 'function') return given;
  if (typeof given === 'string') return lookUp(strapi, 'middlewares', given);
  return lookUp(strapi, 'middlewares', given.name)(given.options ?? {}, { strapi });
}

function policyOf(strapi: Core.Strapi, given: Loose): Middleware {
  const name = typeof given === 'string' ? given : typeof given === 'object' && !given.handler && given.name;
  const policy = name ? lookUp(strapi, 'policies', name) : given;
  const config = given.config ?? {};
  policy.validator?.(config);
  return async (next, parent, args, context, info) => {
    const { state, koaContext: http } = context;
    const facts = {
      type: 'graphql',
      is: (type: string) => type === 'graphql',
      parent,
      args,
      context,
      info,
      state,
      http,
    };
    const verdict: unknown = await (policy.handler ?? policy)(facts, config, { strapi });
    if (verdict !== true && verdict !== undefined) throw new errors.PolicyError();
    return next(parent, args, context, info);
  };
}

/** A field at the top without a scope is, as in Strapi, for members and for tokens with full access. */
function authOf({ auth }: ResolverConfig, scope: string | false | undefined, isRoot: boolean): Rule['auth'] {
  if (auth === false || (auth == null && scope === false)) return undefined;
  const scopes = (typeof auth === 'object' && auth?.scope) || scope;
  if (scopes) return { ...(auth as object), scope: [...toArray(scopes)] };
  return isRoot || auth != null ? {} : undefined;
}

export function addRules(builder: SchemaBuilder, schema: GraphQLSchema, configs: Record<string, ResolverConfig>): void {
  const { strapi } = builder.app;
  for (const type of Object.values(schema.getTypeMap())) {
    if (!isObjectType(type) || type.name.startsWith('__')) continue;
    for (const field of Object.values(type.getFields())) {
      // nexus gives this to every field, and the executor reads a property much faster by itself.
      if (field.resolve === defaultFieldResolver) field.resolve = undefined;
      const path = `${type.name}.${field.name}`;
      const [generated, config = {}] = [builder.fields.get(path), configs[path]];
      const middlewares = [
        ...(config.middlewares ?? []).map((given) => middlewareOf(strapi, given)),
        ...(config.policies ?? []).map((given) => policyOf(strapi, given)),
      ];
      const hasMiddlewares = middlewares.length > 0;
      const rule: Rule = {
        auth: authOf(config, generated?.scope, ['Query', 'Mutation', 'Subscription'].includes(type.name)),
        source: generated?.source,
        runsAppCode: !generated || hasMiddlewares || field.resolve !== generated.resolve,
      };
      field.extensions = { ...field.extensions, mortise: rule };
      if (hasMiddlewares)
        field.resolve = middlewares.reduceRight<Resolver>(
          (next, middleware) => (parent, args, context, info) => middleware(next, parent, args, context, info),
          field.resolve ?? defaultFieldResolver,
        );
    }
  }
}
