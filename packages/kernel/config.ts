import { z } from 'zod';
import { isRecord } from '../utils/index.ts';
import type { Unchecked } from './types.ts';

export type ConfigPath = string | readonly string[];

export interface Config {
  /** `get('server.port')`, `get('plugin::shop.currency', 'EUR')`. */
  get<Value = Unchecked>(path: ConfigPath, fallback?: Value): Value;
  set(path: ConfigPath, value: unknown): Config;
  has(path: ConfigPath): boolean;
}

// Strapi 4 wrote "plugin.shop" for "plugin::shop", and Strapi 5 still reads both.
const keysOf = (path: ConfigPath): string[] =>
  (typeof path === 'string' ? path : path.join('.')).replace(/^plugin\./, 'plugin::').match(/[^.[\]]+/g) ?? [];

const child = (parent: unknown, key: string): unknown =>
  parent && Object.hasOwn(parent, key) ? (parent as Record<string, unknown>)[key] : undefined;

export function createConfig(values: Record<string, unknown>): Config {
  const find = (path: ConfigPath): unknown => keysOf(path).reduce<unknown>(child, values);
  const config: Config = {
    get<Value>(path: ConfigPath, fallback?: Value): Value {
      const found = find(path);
      return (found === undefined ? fallback : found) as Value;
    },
    has: (path) => find(path) !== undefined,
    set(path, value) {
      const keys = keysOf(path);
      let parent = values;
      for (const key of keys.slice(0, -1)) parent = (child(parent, key) ?? (parent[key] = {})) as typeof parent;
      parent[keys.at(-1) ?? ''] = value;
      return config;
    },
  };
  // Strapi's plugins also read settings as properties, such as `strapi.config.environment`.
  return Object.setPrototypeOf(config, values) as Config;
}

const isPlain = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && (Object.getPrototypeOf(value)?.constructor?.name ?? 'Object') === 'Object';

/** `over` wins. Plain objects are merged; lists and everything else are replaced. */
export function mergeConfig<Value>(base: Value, over: unknown): Value {
  if (over === undefined) return base;
  if (!isPlain(base) || !isPlain(over)) return over as Value;
  const changed = Object.entries(over).map(([key, value]) => [key, mergeConfig(child(base, key), value)]);
  return { ...base, ...Object.fromEntries(changed) } as Value;
}

/** Reads and checks the settings at `path`. An error names `place` as the file to correct. */
export function readSettings<Schema extends z.ZodType>(
  { config }: { config: { get(path: string, fallback: object): unknown } },
  path: string,
  schema: Schema,
  place: string,
): z.output<Schema> {
  const { data, error } = schema.safeParse(config.get(path, {}));
  if (error) throw new Error(`${place} is invalid. ${z.prettifyError(error)}`);
  return data;
}
