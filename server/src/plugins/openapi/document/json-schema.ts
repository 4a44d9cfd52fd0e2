export interface Schema {
  $ref?: string;
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  allOf?: Schema[];
  enum?: readonly unknown[];
  [keyword: string]: unknown;
}

export const TEXT: Schema = { type: 'string' };
export const INTEGER: Schema = { type: 'integer' };
export const BOOLEAN: Schema = { type: 'boolean' };
export const NULL: Schema = { type: 'null' };
export const ANY_OBJECT: Schema = { type: 'object', additionalProperties: true };

export const listOf = (items: Schema): Schema => ({ type: 'array', items });
export const choiceOf = (values: readonly string[]): Schema => ({ type: 'string', enum: values });

/** With no choices, nothing matches. */
export const anyOf = (...choices: Schema[]): Schema =>
  choices.length > 1 ? { anyOf: choices } : (choices[0] ?? { not: {} });

export function objectOf(required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema {
  const names = Object.keys(required);
  return { type: 'object', properties: { ...required, ...optional }, ...(names.length > 0 && { required: names }) };
}

export function orNull(schema: Schema): Schema {
  if (schema.$ref || schema.anyOf) return anyOf(...(schema.anyOf ?? [schema]), NULL);
  if (typeof schema.type !== 'string') return schema;
  return { ...schema, type: [schema.type, 'null'], ...(schema.enum && { enum: [...schema.enum, null] }) };
}

export const REF_PREFIX = '#/components/schemas/';

/** Collects the named schemas. Only what an operation refers to gets in, so a type out of reach is never named. */
export class NamedSchemas {
  readonly #names = new Map<string, string>();
  readonly #builders = new Map<string, (name: string) => Schema>();

  /** `key` tells apart two things that want the same name. */
  ref(wanted: string, build: (name: string) => Schema, key: string = wanted): Schema {
    let name = this.#names.get(key);
    if (name === undefined) {
      name = wanted;
      for (let count = 2; this.#builders.has(name); count++) name = `${wanted}${count}`;
      this.#names.set(key, name);
      this.#builders.set(name, build);
    }
    return { $ref: REF_PREFIX + name };
  }

  /** A schema may refer to more, and the loop reaches those too. */
  build(): Record<string, Schema> {
    const built: [string, Schema][] = [];
    for (const [name, build] of this.#builders) built.push([name, build(name)]);
    return Object.fromEntries(built.sort(([a], [b]) => (a < b ? -1 : 1)));
  }
}
