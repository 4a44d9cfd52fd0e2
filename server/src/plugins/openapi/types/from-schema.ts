import { isRecord } from 'mortise-cms/internal';
import { REF_PREFIX, type Schema } from '../document/json-schema.ts';

/** Text from a schema goes in as JSON, which is also a TypeScript type. */
export const quote = (value: unknown): string => JSON.stringify(value);

export const unionOf = (types: readonly string[]): string => types.join(' | ') || 'never';

function objectType({ properties = {}, required = [], additionalProperties: rest }: Schema): string {
  const members = Object.entries(properties).map(
    ([name, schema]) => `${quote(name)}${required.includes(name) ? '' : '?'}: ${typeOf(schema)}`,
  );
  if (rest) members.push(`[key: string]: ${isRecord(rest) ? `${typeOf(rest)} | undefined` : 'unknown'}`);
  return `{ ${members.join('; ')} }`;
}

/** Writes one of this plugin's own JSON Schemas as a TypeScript type. */
export function typeOf(schema: Schema): string {
  if (schema.$ref) return `Schemas[${quote(schema.$ref.slice(REF_PREFIX.length))}]`;
  if (schema.not) return 'never';
  if (schema.anyOf) return unionOf(schema.anyOf.map(typeOf));
  if (schema.allOf) return schema.allOf.map(typeOf).join(' & ');
  if (schema.enum) return unionOf(schema.enum.map(quote));
  const named = (type: string): string => {
    if (type === 'array') return `ReadonlyArray<${typeOf(schema.items!)}>`;
    return type === 'object' ? objectType(schema) : type.replace('integer', 'number');
  };
  return schema.type ? unionOf([schema.type].flat().map(named)) : 'unknown';
}
