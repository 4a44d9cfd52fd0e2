import { z } from 'zod';
import { MCP_USE } from '../access/index.ts';
import { LONGEST_TIMEOUT_MS, MEGABYTE, MINUTE_MS, toArray } from '../utils/index.ts';
import { describeIssues } from './schemas/issues.ts';
import type { McpConfig, McpEndpointOptions } from './types/index.ts';

export const DEFAULT_PATH = '/mcp';

const hook = z.custom((value) => typeof value === 'function', 'Expected a function');
const names = z.array(z.string().min(1));
// `env()` gives strings.
const amount = z.coerce.number().int().positive();
const rate = z.strictObject({ limit: amount, windowSeconds: amount.optional() });
const headerText = z.string().regex(/^[ !#-[\]-~]+$/, 'Use printable ASCII without quotes or backslashes');

const endpointShape = {
  serverInfo: z.looseObject({ name: z.string(), version: z.string() }),
  connectPermission: z.union([z.string(), names]),
  delegatedPermissions: z.array(
    z.union([z.string(), z.strictObject({ action: z.string(), subject: z.string().optional() })]),
  ),
  resourcePolicy: z.strictObject({ read: names, write: names, deniedFields: z.record(z.string(), names) }).partial(),
  anonymous: z.boolean(),
  authenticate: hook,
  toolFilter: hook,
  hideUngrantedTools: z.boolean(),
  contentTools: z.enum(['auto', 'listed', 'searchable']),
  instructions: z.union([z.string(), hook]),
  onToolCall: hook,
  onAuthFailure: hook,
  extra: z.union([hook, z.looseObject({})]),
  maxArgsBytes: amount,
  maxBodyBytes: amount,
  maxToolInputElements: z.union([amount, z.literal(Infinity)]),
  requestTimeoutMs: amount.max(LONGEST_TIMEOUT_MS),
  realm: headerText,
  resourceMetadataUrl: headerText,
  allowedHosts: names,
  allowedOrigins: z.array(z.url()),
  rateLimit: z
    .strictObject({
      endpoint: rate,
      perToken: rate,
      tokens: z.record(z.string(), rate),
      anonymous: z.union([rate, z.literal(false)]),
      failedSignIns: z.union([rate, z.literal(false)]),
    })
    .partial(),
} satisfies Record<keyof McpEndpointOptions, z.ZodType>;

const endpoint = z.strictObject(endpointShape).partial();
const domain = z.strictObject({ enabled: z.boolean(), approval: z.record(z.string(), z.enum(['confirm', 'admin'])) });

const bounded = amount.max(LONGEST_TIMEOUT_MS);
const scriptLimits = z.strictObject({
  computeMs: bounded,
  totalMs: bounded,
  atomicMs: bounded,
  memoryBytes: bounded.min(16 * MEGABYTE),
  maxCalls: bounded,
  maxResultBytes: bounded,
});

// The schema is strict, because a misspelt limit would otherwise be no limit.
const configSchema = endpoint
  .extend({
    enabled: z.boolean(),
    endpoints: z.array(endpoint.extend({ path: z.string().regex(/^(\/[\w.~-]+)+$/, 'Use a path like /mcp-readonly') })),
    publicEndpoint: z.boolean(),
    codeMode: z.union([z.boolean(), scriptLimits.partial()]),
    domains: z.record(z.string(), domain.partial()),
    include: names,
    exclude: names,
    extraTools: z.array(z.unknown()),
    excludeInstructionSections: names,
    onRevalidate: hook,
    // Strapi has this option. It is accepted and ignored.
    connectTimeoutMs: z.unknown(),
  })
  .partial();

export function readConfig(given: unknown): McpConfig {
  const { data, error } = configSchema.safeParse(given ?? {});
  if (!error) return data as McpConfig;
  const jsonSchema = z.toJSONSchema(configSchema, { unrepresentable: 'any' });
  throw new Error(`"mcp" in config/server is not valid. ${describeIssues(error.issues, given, jsonSchema)}`);
}

const ENDPOINT_DEFAULTS = {
  hideUngrantedTools: true,
  maxArgsBytes: 2 * MEGABYTE,
  maxBodyBytes: 4 * MEGABYTE,
  maxToolInputElements: Infinity,
  requestTimeoutMs: MINUTE_MS,
  realm: 'mortise',
};

export type EndpointSettings = McpEndpointOptions &
  typeof ENDPOINT_DEFAULTS & { path: string; serverInfo: object; connectPermission: readonly string[] };

const defined = (options: object): object =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

export function endpointSettings(config: McpConfig, version: string): EndpointSettings[] {
  const listed: NonNullable<McpConfig['endpoints']> = [
    ...(config.endpoints ?? []),
    ...(config.publicEndpoint ? [{ path: '/mcp-public', anonymous: true }] : []),
  ];
  const repeated = listed.find(({ path }, index) => listed.findIndex((other) => other.path === path) !== index);
  if (repeated) throw new Error(`mcp.endpoints in config/server has ${repeated.path} twice. Give each its own path.`);
  const all = listed.some(({ path }) => path === DEFAULT_PATH) ? listed : [{ path: DEFAULT_PATH }, ...listed];
  return all.map((own) => ({
    serverInfo: { name: 'mortise', version },
    ...ENDPOINT_DEFAULTS,
    ...defined(config),
    ...defined(own),
    path: own.path,
    connectPermission: toArray(own.connectPermission ?? config.connectPermission ?? MCP_USE),
  }));
}
