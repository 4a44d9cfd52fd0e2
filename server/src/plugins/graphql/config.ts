import type { GraphQLFormattedError, ValidationRule } from 'graphql';
import { readSettings, z, type Core } from 'mortise-cms/internal';

export const PLUGIN = 'graphql';

export const LIMITS = {
  /** Words and punctuation in one document. */
  tokens: 50_000,
  /** Fields in one document, once its fragments are written out. */
  fields: 20_000,
  /** Pairs of fields with one name, or of fragments, that validation has to compare. */
  pairs: 100_000,
  /** Fields at the top of one operation. */
  rootFields: 100,
  /** Operations in one batch. */
  batch: 10,
  /** Characters of names and values in one response. */
  responseSize: 20 * 1024 * 1024,
  /** Errors that one response lists. */
  errors: 1000,
} as const;

const flag = z.union([z.boolean(), z.stringbool()]);
const whole = z.coerce.number().int();
const file = z.union([z.boolean(), z.string()]).default(false);
const aFunction = <Type>(): z.ZodType<Type> =>
  z.custom<Type>((value) => typeof value === 'function', 'Give a function');

const apolloSchema = z.object({
  introspection: flag.default(() => process.env.NODE_ENV !== 'production'),
  allowBatchedHttpRequests: flag.default(false),
  csrfPrevention: z.union([z.boolean(), z.object({ requestHeaders: z.array(z.string()).optional() })]).default(true),
  persistedQueries: z.unknown().optional(),
  hideSchemaDetailsFromClientErrors: flag.default(false),
  validationRules: z.array(aFunction<ValidationRule>()).default([]),
  formatError: aFunction<(formatted: GraphQLFormattedError, error: unknown) => GraphQLFormattedError>().optional(),
});

const settingsSchema = z.object({
  endpoint: z.string().default('/graphql'),
  shadowCRUD: flag.default(true),
  defaultLimit: whole.default(10),
  maxLimit: whole.nullish().transform((limit) => (limit && limit > 0 ? limit : -1)),
  depthLimit: whole.nullish().transform((limit) => (limit && limit > 0 ? Math.min(limit, 100) : 20)),
  costLimit: whole.positive().default(500_000),
  v4CompatibilityMode: flag.default(false),
  landingPage: z.unknown().optional(),
  playgroundAlways: z.unknown().optional(),
  generateArtifacts: flag.default(() => process.env.NODE_ENV === 'development'),
  artifacts: z.object({ schema: file, typegen: file }).prefault({}),
  apolloServer: apolloSchema.prefault({}),
});

export type Settings = z.output<typeof settingsSchema>;

export const config: Core.PluginDefinition['config'] = {
  default: ({ env }) => ({
    shadowCRUD: true,
    endpoint: '/graphql',
    subscriptions: false,
    maxLimit: -1,
    apolloServer: {},
    v4CompatibilityMode: env.bool('STRAPI_GRAPHQL_V4_COMPATIBILITY_MODE', false),
  }),
};

export const settingsOf = (strapi: Core.Strapi): Settings =>
  readSettings(strapi, `plugin::${PLUGIN}`, settingsSchema, `config/plugins, "${PLUGIN}.config"`);

export function warnOfUnusedSettings(strapi: Core.Strapi): void {
  const given = strapi.config.get<Record<string, unknown>>(`plugin::${PLUGIN}.apolloServer`, {});
  for (const [key, value] of Object.entries(given))
    if (value && !(key in apolloSchema.shape))
      strapi.log.warn(
        `config/plugins: "${PLUGIN}.config.apolloServer.${key}" has no effect, since Mortise does not run Apollo Server. ` +
          'Use resolversConfig or a koa middleware in its place, or remove it.',
      );
}
