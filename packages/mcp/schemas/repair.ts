import { errors, isRecord } from '../../utils/index.ts';
import type { McpJsonSchema } from '../types/index.ts';
import { alternatives, propertiesOf, requiredOf } from './portable.ts';

const admits = (schema: unknown, type: string): boolean =>
  alternatives(schema).some((choice) => {
    if (choice.type !== undefined) return [choice.type].flat().includes(type);
    if (!Array.isArray(choice.enum)) return true;
    return choice.enum.some((value) => (value === null ? 'null' : typeof value) === type);
  });

const looksLikeJson = (value: unknown): value is string => typeof value === 'string' && /^\s*[[{]/.test(value);

/** Most calls have neither mistake among their top-level arguments, which this tells without the schema. */
export const mayNeedRepair = (args: object): boolean =>
  Object.values(args).some((value) => value === null || looksLikeJson(value));

function unpack(value: unknown, schema: unknown): unknown {
  if (!looksLikeJson(value) || admits(schema, 'string')) return value;
  try {
    const parsed: unknown = JSON.parse(value);
    countValues(parsed);
    return parsed;
  } catch {
    return value;
  }
}

function repairMembers(value: Record<string, unknown>, schema: McpJsonSchema, levels: number): unknown {
  const properties = propertiesOf(schema);
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) => {
      if (!Object.hasOwn(properties, name)) return [[name, member]];
      if (member === null && !admits(properties[name], 'null') && !requiredOf(schema).includes(name)) return [];
      return [[name, repair(member, properties[name], levels - 1)]];
    }),
  );
}

/**
 * Corrects two common mistakes of models, only where the schema would refuse the value as it is: null for an optional argument
 * that they do not use, and an object or list sent as a JSON string. It changes a copy, down to `levels` deep.
 */
export function repair(given: unknown, schema: unknown, levels: number = Infinity): unknown {
  const value = unpack(given, schema);
  if (levels === 0 || typeof value !== 'object' || value === null) return value;
  const [only, ...others] = alternatives(schema).filter((choice) =>
    admits(choice, Array.isArray(value) ? 'array' : 'object'),
  );
  if (!only || others.length > 0) return value;
  if (Array.isArray(value)) return value.map((item) => repair(item, only.items, levels - 1));
  return isRecord(value) ? repairMembers(value, only, levels) : value;
}

const MAX_DEPTH = 100;

/** Counts the members of every object and list in a value. Throws where nesting could exhaust the stack. */
export function countValues(value: unknown, depth: number = 0): number {
  if (typeof value !== 'object' || value === null) return 0;
  if (depth > MAX_DEPTH)
    throw new errors.ValidationError(`The arguments are nested more than ${MAX_DEPTH} levels deep.`);
  let elements = 0;
  for (const member of Array.isArray(value) ? value : Object.values(value))
    elements += 1 + countValues(member, depth + 1);
  return elements;
}
