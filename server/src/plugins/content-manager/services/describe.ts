import { slugOf } from '../../../shared/content-types.ts';
import type { Row } from '../../../shared/result-size.ts';
import { ACTIONS, type GuardedType } from './guarded-type.ts';
import { usableFields, type UsableField } from './usable-fields.ts';

const RULES = [
  'description',
  'required',
  'unique',
  'private',
  'default',
  'min',
  'max',
  'minLength',
  'maxLength',
  'regex',
  'enum',
  'relation',
  'multiple',
  'allowedTypes',
  'repeatable',
  'customField',
] as const;

function describeFields(fields: readonly UsableField[]): Row[] {
  return fields.map(({ field, readable, writable, components }) => {
    const { name, attribute } = field;
    const inner = components.map(({ model, fields }) => ({ component: model.uid, fields: describeFields(fields) }));
    return {
      name,
      type: attribute.type,
      ...Object.fromEntries(RULES.flatMap((rule) => (attribute[rule] === undefined ? [] : [[rule, attribute[rule]]]))),
      ...(fields.some((other) => other.field.name === attribute.targetField) && { targetField: attribute.targetField }),
      ...(field.kind === 'relation' && !field.media && { target: slugOf(field.target.uid) }),
      ...(field.kind === 'relation' && field.owningField && { inverseSide: true }),
      ...(field.shared && { sharedByLocales: true }),
      ...(!writable && { readOnly: true }),
      ...(!readable && { writeOnly: true }),
      ...(field.kind === 'component' && (field.zone ? { components: inner } : inner[0])),
    };
  });
}

export function summariseType(type: GuardedType): Row {
  const { uid, kind, schema, draftAndPublish, localized } = type.model;
  const actions = ACTIONS.filter((action) => type.access(action).allowed && (action !== 'publish' || draftAndPublish));
  const { displayName, description } = schema.info ?? {};
  return {
    type: type.slug,
    uid,
    kind,
    displayName,
    description: description || undefined,
    draftAndPublish,
    localized,
    actions,
  };
}

export async function describeType(type: GuardedType): Promise<Row & { fields: Row[] }> {
  const locales = type.model.localized && {
    locales: await type.locales(ACTIONS),
    defaultLocale: (await type.strapi.content.locales()).default,
  };
  return { ...summariseType(type), ...locales, fields: describeFields(usableFields(type, ['create', 'update'])) };
}
