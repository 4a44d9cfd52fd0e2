import { z } from 'zod';
import { errors, isRecord, remember } from '../../utils/index.ts';
import type { Awaitable, McpCustomSchema, McpJsonSchema } from '../types/index.ts';
import { describeIssues, unknownName } from './issues.ts';
import { portable, propertiesOf } from './portable.ts';
import { mayNeedRepair, repair } from './repair.ts';

export type Args = Record<string, unknown>;
type Direction = 'input' | 'output';

/** The gate uses zod and custom schemas through this interface. */
export interface Schema {
  readonly json: McpJsonSchema;
  /** Throws a `ValidationError` that names the field. */
  parse(value: Args): Awaitable<Args>;
}

const DATE_TIME = { type: 'string', format: 'date-time' } as const;

export const isZod = (value: unknown): value is z.ZodType => isRecord(value) && '_zod' in value;
const isCustom = (value: unknown): value is McpCustomSchema =>
  isRecord(value) && isRecord(value.jsonSchema) && typeof value.parse === 'function';

class ZodSchema implements Schema {
  readonly #zod: z.ZodType;
  readonly #io: Direction;
  #json: McpJsonSchema | undefined;

  constructor(zod: z.ZodType, io: Direction) {
    this.#zod = zod;
    this.#io = io;
  }

  get json(): McpJsonSchema {
    return (this.#json ??= portable(
      z.toJSONSchema(this.#zod, {
        io: this.#io,
        unrepresentable: ({ zodSchema }) => (zodSchema._zod.def.type === 'date' ? DATE_TIME : 'any'),
      }),
      this.#io,
    ));
  }

  parse(value: Args): Awaitable<Args> {
    const result = this.#zod['~standard'].validate(value);
    return result instanceof Promise || result.issues ? this.#settle(value, result) : (result.value as Args);
  }

  async #settle(given: Args, attempt: ReturnType<z.ZodType['~standard']['validate']>): Promise<Args> {
    let result = await attempt;
    let value: unknown = given;
    if (result.issues && this.#io === 'input')
      result = await this.#zod['~standard'].validate((value = repair(given, this.json)));
    if (!result.issues) return result.value as Args;
    throw new errors.ValidationError(describeIssues(result.issues as z.core.$ZodIssue[], value, this.json));
  }
}

class CustomSchema implements Schema {
  readonly json: McpJsonSchema;
  readonly #custom: McpCustomSchema;
  readonly #io: Direction;

  constructor(custom: McpCustomSchema, io: Direction) {
    this.json = portable(custom.jsonSchema, io);
    this.#custom = custom;
    this.#io = io;
  }

  parse(given: Args): Awaitable<Args> {
    // Only the top level is repaired: below it, a null may be something that the tool wants to report.
    let value = given;
    if (this.#io === 'input') value = mayNeedRepair(given) ? (repair(given, this.json, 1) as Args) : { ...given };
    if (this.json.additionalProperties === false && !this.json.patternProperties) {
      const properties = propertiesOf(this.json);
      const unknown = Object.keys(value).find((name) => !Object.hasOwn(properties, name));
      if (unknown !== undefined) throw new errors.ValidationError(unknownName([], unknown, Object.keys(properties)));
    }
    const explain = (error: unknown): never => {
      if (!(error instanceof z.core.$ZodError)) throw error;
      throw new errors.ValidationError(describeIssues(error.issues, value, this.json));
    };
    try {
      const parsed = this.#custom.parse(value);
      return parsed instanceof Promise ? parsed.catch(explain) : parsed;
    } catch (error) {
      return explain(error);
    }
  }
}

// A compiled schema holds nothing of a caller, so all callers can share it.
const compiled = { input: new WeakMap<object, Schema>(), output: new WeakMap<object, Schema>() };

/** Bare fields make an object that refuses unknown arguments. */
export function toSchema(given: unknown, io: Direction): Schema {
  if (isZod(given)) return remember(compiled[io], given, () => new ZodSchema(given, io));
  if (isCustom(given)) return remember(compiled[io], given, () => new CustomSchema(given, io));
  if (isRecord(given) && Object.values(given).every(isZod))
    return new ZodSchema((io === 'input' ? z.strictObject : z.object)(given as z.ZodRawShape), io);
  throw new TypeError(
    `The ${io} schema must be a z.object(), its bare fields, or { jsonSchema, parse }. Import z from "mortise-cms".`,
  );
}

/** As in Strapi, a definition without an input schema ignores whatever is sent. */
export const NO_INPUT: Schema = { json: { type: 'object', properties: {} }, parse: () => ({}) };
