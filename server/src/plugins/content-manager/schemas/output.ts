import type { McpCustomSchema, McpJsonSchema } from 'mortise-cms/internal';
import type { GuardedType } from '../services/guarded-type.ts';
import { usableFields, type UsableField } from '../services/usable-fields.ts';
import { jsonTypeOf } from './data.ts';
import { INTEGER, OBJECT, TEXT, TEXTS } from './input.ts';

export const OBJECTS = { type: 'array', items: OBJECT } as const;

const META = { ...OBJECT, properties: { version: INTEGER } };

/** Results are built from checked values, so `parse` does not walk them a second time. */
export const outputSchema = (properties: object, required: string[]): McpCustomSchema<object> => ({
  jsonSchema: { ...OBJECT, properties: { ...properties, omitted: OBJECT }, required },
  parse: (value) => value,
});

function valueSchema({ field }: UsableField): McpJsonSchema {
  if (field.kind !== 'scalar') {
    // With `count`, a list comes back as an object.
    const counted = field.kind === 'component' ? [] : ['object'];
    return field.many ? { type: ['array', ...counted, 'null'], items: OBJECT } : { type: ['object', 'null'] };
  }
  const type = jsonTypeOf(field);
  return type ? { type: [type, 'null'] } : {};
}

/** No field is required: `fields`, permissions and the size limit can each leave it out. */
function documentSchema(type: GuardedType): McpJsonSchema {
  const fields = usableFields(type, []).map((usable) => [usable.field.name, valueSchema(usable)]);
  const system = { id: INTEGER, documentId: TEXT, status: TEXT, updatedAt: TEXT };
  return { ...OBJECT, properties: { ...system, ...Object.fromEntries(fields) } };
}

export const getOutput = (type: GuardedType): McpCustomSchema<object> =>
  outputSchema({ data: documentSchema(type), meta: META }, ['data']);

export function listOutput(type: GuardedType): McpCustomSchema<object> {
  const pagination = {
    ...OBJECT,
    properties: { page: INTEGER, pageSize: INTEGER, pageCount: INTEGER, total: INTEGER },
  };
  return outputSchema({ results: { type: 'array', items: documentSchema(type) }, pagination }, [
    'results',
    'pagination',
  ]);
}

export const WRITE_OUTPUT: McpCustomSchema<object> = outputSchema(
  { data: { ...OBJECT, properties: { documentId: TEXT } }, meta: META, unchanged: TEXTS, changes: OBJECTS },
  ['data'],
);
