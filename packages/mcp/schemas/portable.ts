import { isRecord } from '../../utils/index.ts';
import type { McpJsonSchema } from '../types/index.ts';

const DROPPED = new Set(['$schema', '$id', 'id', '$anchor', '$defs', 'definitions', '$comment']);
const ONE_CHILD = new Set(['items', 'additionalProperties', 'propertyNames', 'contains', 'not', 'if', 'then', 'else']);
const CHILD_LIST = new Set(['anyOf', 'oneOf', 'allOf', 'prefixItems']);
const CHILD_MAP = new Set(['properties', 'patternProperties']);
const WELL_KNOWN_FORMATS = new Set(['date', 'date-time', 'duration', 'email', 'ipv4', 'ipv6', 'uuid']);

/** Schemas that refer to one another would otherwise grow with every order in which they can be nested. */
const MAX_INLINED = 500;

const isEmpty = (value: unknown): boolean => isRecord(value) && Object.keys(value).length === 0;

function follow(root: McpJsonSchema, reference: string): McpJsonSchema {
  const [base, ...steps] = reference.split('/');
  const target = steps.reduce<unknown>(
    (node, step) => (isRecord(node) ? node[step.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined),
    base === '#' ? root : undefined,
  );
  return isRecord(target) ? target : {};
}

/** Removes what tells a model nothing, and respells what some clients reject. */
function simplify(node: McpJsonSchema, io: 'input' | 'output'): McpJsonSchema {
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  if (WELL_KNOWN_FORMATS.has(node.format as string)) delete node.pattern;
  if (JSON.stringify(node.propertyNames) === '{"type":"string"}') delete node.propertyNames;
  if (isEmpty(node.additionalProperties) || (io === 'output' && node.additionalProperties === false))
    delete node.additionalProperties;
  // What is dropped here can make two choices overlap, and only `anyOf` allows that.
  if (node.oneOf && !node.anyOf) {
    node.anyOf = node.oneOf;
    delete node.oneOf;
  }
  if (Array.isArray(node.prefixItems)) {
    node.items = { anyOf: [...node.prefixItems, ...(isRecord(node.items) ? [node.items] : [])] };
    delete node.prefixItems;
  }
  if ([node.type].flat().includes('array') && !isRecord(node.items)) node.items = {};
  return node;
}

/** Converts a schema to the subset that every client accepts. A recursive reference keeps only its type. */
export function portable(root: McpJsonSchema, io: 'input' | 'output'): McpJsonSchema {
  let inlined = 0;

  function convert(node: unknown, within: readonly unknown[]): unknown {
    if (!isRecord(node)) return node;
    const { $ref, ...own } = node;
    if (typeof $ref === 'string') {
      const target = follow(root, $ref);
      if (!within.includes(target) && inlined++ < MAX_INLINED)
        return convert({ ...target, ...own }, [...within, target]);
      return convert({ type: target.type, description: target.description, ...own }, within);
    }
    const child = (value: unknown): unknown => convert(value, within);
    const result: McpJsonSchema = {};
    for (const [keyword, value] of Object.entries(own)) {
      if (DROPPED.has(keyword) || value === undefined) continue;
      if (keyword === 'items' && Array.isArray(value)) result.prefixItems = value.map(child);
      else if (ONE_CHILD.has(keyword)) result[keyword] = child(value);
      else if (CHILD_LIST.has(keyword) && Array.isArray(value)) result[keyword] = value.map(child);
      else if (CHILD_MAP.has(keyword) && isRecord(value))
        result[keyword] = Object.fromEntries(Object.entries(value).map(([name, each]) => [name, child(each)]));
      else result[keyword] = value;
    }
    return simplify(result, io);
  }

  return { type: 'object', ...(convert(root, [root]) as McpJsonSchema) };
}

/** Flattens a schema's `anyOf` choices. */
export function alternatives(schema: unknown): McpJsonSchema[] {
  if (!isRecord(schema)) return [{}];
  const choices = schema.anyOf;
  return Array.isArray(choices) ? choices.flatMap(alternatives) : [schema];
}

export const propertiesOf = (schema: McpJsonSchema): Record<string, unknown> =>
  isRecord(schema.properties) ? schema.properties : {};

export const requiredOf = (schema: McpJsonSchema): string[] =>
  Array.isArray(schema.required) ? (schema.required as string[]) : [];
