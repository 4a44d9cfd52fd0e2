import { SCALARS, type Content, type McpJsonSchema } from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';
import type { GuardedType } from '../services/guarded-type.ts';
import { usableFields, type UsableField } from '../services/usable-fields.ts';
import { INTEGER, TEXT, TEXTS } from './input.ts';

const BY_STORAGE: Record<(typeof SCALARS)[Content.ScalarType]['storage'], McpJsonSchema> = {
  text: TEXT,
  integer: INTEGER,
  biginteger: { ...TEXT, description: 'Whole number' },
  decimal: { type: 'number' },
  float: { type: 'number' },
  boolean: { type: 'boolean' },
  date: { ...TEXT, format: 'date' },
  time: { ...TEXT, description: 'HH:mm:ss' },
  datetime: { ...TEXT, format: 'date-time' },
  json: { description: 'Any JSON; objects are merged' },
};

const BY_TYPE: Partial<Record<Content.ScalarType, McpJsonSchema>> = {
  email: { ...TEXT, format: 'email' },
  richtext: { ...TEXT, description: 'Markdown' },
  blocks: { anyOf: [TEXT, { type: 'array', items: { type: 'object' } }], description: 'Markdown, or blocks' },
};

export const jsonTypeOf = ({ type }: Content.ScalarField): unknown => BY_STORAGE[SCALARS[type].storage].type;

function scalarSchema({ type, attribute }: Content.ScalarField): McpJsonSchema {
  const schema = BY_TYPE[type] ?? BY_STORAGE[SCALARS[type].storage];
  const bound = (value: unknown): number | undefined =>
    schema.type === 'string' || value == null ? undefined : Number(value);
  return {
    ...schema,
    ...(type === 'uid' && attribute.targetField && { description: 'Generated if left out' }),
    enum: attribute.enum,
    maxLength: attribute.maxLength,
    minimum: bound(attribute.min),
    maximum: bound(attribute.max),
  };
}

function relationSchema({ media, many, target }: Content.RelationField): McpJsonSchema {
  if (media)
    return many ? { type: 'array', items: INTEGER, description: 'File ids' } : { ...INTEGER, description: 'File id' };
  const description = `${slugOf(target.uid)} documentId${many ? 's' : ''}`;
  if (!many) return { ...TEXT, description };
  return { type: 'object', properties: { connect: TEXTS, disconnect: TEXTS, set: TEXTS }, description };
}

function morphSchema({ many }: Content.MorphField): McpJsonSchema {
  const link = { type: 'object', properties: { __type: TEXT, documentId: TEXT }, required: ['__type', 'documentId'] };
  const description = 'Any type; __type is its uid';
  const links = { type: 'array', items: link };
  return many
    ? { type: 'object', properties: { connect: links, disconnect: links, set: links }, description }
    : { ...link, description };
}

function propertiesOf(fields: readonly UsableField[], withIds: boolean): Record<string, McpJsonSchema> {
  const schemaOf = ({ field, components }: UsableField): McpJsonSchema => {
    if (field.kind === 'scalar') return scalarSchema(field);
    if (field.kind === 'relation') return relationSchema(field);
    if (field.kind === 'morph') return morphSchema(field);
    const items = components.map(({ model, fields: inner }) => ({
      type: 'object',
      properties: {
        ...(field.zone && { __component: { ...TEXT, enum: [model.uid] } }),
        ...(field.many && withIds && { id: INTEGER }),
        ...propertiesOf(inner, withIds),
      },
      ...(field.zone && { required: ['__component'] }),
    }));
    const item = items.length > 1 ? { anyOf: items } : (items[0] ?? {});
    return field.many ? { type: 'array', items: item } : item;
  };
  const entries = fields.flatMap((usable) => {
    const { name, attribute } = usable.field;
    const schema = usable.writable && schemaOf(usable);
    if (!schema) return [];
    const description = [attribute.description, schema.description].filter(Boolean).join(' ') || undefined;
    return [[name, { ...schema, description }] as const];
  });
  return Object.fromEntries(entries);
}

/** Describes what the caller may write through these actions. Only the model reads it, since the engine does the checking. */
export function dataSchema(type: GuardedType, actions: readonly Content.Action[]): McpJsonSchema {
  const fields = usableFields(type, actions).filter(({ writable }) => writable);
  const updates = actions.includes('update');
  const isNeeded = ({ field: { attribute } }: UsableField): boolean =>
    attribute.required === true &&
    !attribute.conditions?.visible &&
    attribute.default === undefined &&
    !attribute.targetField &&
    !attribute.mappedBy;
  // A draft may be incomplete.
  const required = updates || type.model.draftAndPublish ? [] : fields.filter(isNeeded).map(({ field }) => field.name);
  return { properties: propertiesOf(fields, updates), ...(required.length > 0 && { required }) };
}
