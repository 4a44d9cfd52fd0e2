import type { Row } from '../../../shared/result-size.ts';
import { slugOf } from '../../../shared/content-types.ts';
import type { Desk } from './desk.ts';
import { ACTIONS } from './desks.ts';
import { usableFields, type UsableField } from './fields.ts';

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

export function summariseType(desk: Desk): Row {
  const { uid, kind, schema, draftAndPublish, localized } = desk.model;
  const actions = ACTIONS.filter((action) => desk.access(action).allowed && (action !== 'publish' || draftAndPublish));
  const { displayName, description } = schema.info ?? {};
  return {
    type: desk.slug,
    uid,
    kind,
    displayName,
    description: description || undefined,
    draftAndPublish,
    localized,
    actions,
  };
}

/** Its fields and their rules, as far as the caller may read or write them. */
export async function describeType(desk: Desk): Promise<Row & { fields: Row[] }> {
  const locales = desk.model.localized && {
    locales: await desk.locales(ACTIONS),
    defaultLocale: (await desk.strapi.content.locales()).default,
  };
  return { ...summariseType(desk), ...locales, fields: describeFields(usableFields(desk, ['create', 'update'])) };
}
