// Generates the object, filter and input types of one content type or component.
import slugify from '@sindresorhus/slugify';
import { valueFromASTUntyped } from 'graphql';
import { errors, type Content } from 'mortise-cms/internal';
import { enumType, list, nonNull, scalarType } from 'nexus';
import { isList } from '../../../shared/content-types.ts';
import { targetOf } from '../content/arguments.ts';
import { linkResolver } from '../content/links.ts';
import { pageInfoResolver } from '../content/reads.ts';
import type { Loose } from '../services/extension.ts';
import * as naming from '../services/naming.ts';
import { argumentsOf } from './arguments.ts';
import type { Fields, GeneratedField, SchemaBuilder } from './builder.ts';
import { LOCALE_UID } from './operations.ts';
import { SCALAR_NAMES } from './scalar-names.ts';
import { plain } from './scalars.ts';

type Field = Content.Field;

const nameOf = ({ schema }: Content.Model): string => naming.getObjectName(schema);

const isHidden = (field: Field): boolean => field.private || field.attribute.secret === true;
/** Strapi's schema does not promise that a locale has a code. */
const isRequired = ({ attribute, parent }: Field): boolean => attribute.required === true && parent.uid !== LOCALE_UID;

/** Gives the fields that can be in the schema, without the ids. */
const fieldsOf = ({ shadowCRUD }: SchemaBuilder, model: Content.Model): Field[] =>
  [...model.fields.values()].filter((field) => {
    const target = targetOf(field);
    if (field.kind === 'creator' || (field.system && (field.name === 'id' || field.name === 'documentId')))
      return false;
    return !target || (!target.external && shadowCRUD(target.uid).isEnabled());
  });

const scalarOf = ({ type, parent, name }: Content.ScalarField): string =>
  type === 'enumeration' ? naming.getEnumName(parent.schema, name) : SCALAR_NAMES[type];

function addEnum(builder: SchemaBuilder, field: Content.ScalarField): void {
  const toName = (value: string): string =>
    slugify(value, { decamelize: false, lowercase: false, separator: '_' }).replace(/^(?=\d|$)/, '_');
  const members = Object.fromEntries((field.attribute.enum ?? []).map((value) => [toName(value), value]));
  builder.types.push(enumType({ name: scalarOf(field), members }));
}

function addZone(builder: SchemaBuilder, { parent, name, components: all }: Content.ComponentField): void {
  const components = all.filter(({ uid }) => builder.shadowCRUD(uid).isEnabled());
  const names = components.map(nameOf);
  const nameByUid = new Map(components.map(({ uid }, index) => [uid, names[index]]));
  builder.union(naming.getDynamicZoneName(parent.schema, name), [...names, 'Error'], (item) =>
    nameByUid.get(item.__component),
  );
  function parseValue(given: Loose): unknown {
    const { __typename, ...values } = given ?? {};
    const component = components[names.indexOf(__typename)];
    if (!component) throw new errors.ValidationError(`Component not found. expected one of: ${names.join(', ')}`);
    return { ...values, __component: component.uid };
  }
  builder.types.push(
    scalarType({
      name: naming.getDynamicZoneInputName(parent.schema, name),
      parseValue,
      parseLiteral: (node, variables) => parseValue(plain(valueFromASTUntyped(node, variables))),
    }),
  );
}

function outputFields({ app }: SchemaBuilder, field: Field): Fields {
  const { name, parent } = field;
  const required = (type: Loose): Loose => (isRequired(field) ? nonNull(type) : type);
  if (field.kind === 'scalar') {
    const type = required(scalarOf(field));
    // A hash is never shown, even if the app's own resolver has read it.
    return { [name]: field.type === 'password' ? { type, resolve: () => null } : { type, source: field } };
  }
  const target = targetOf(field);
  const zoneName = field.kind === 'morph' ? 'GenericMorph' : naming.getDynamicZoneName(parent.schema, name);
  const item = target ? nameOf(target) : zoneName;
  const isLink = field.kind === 'relation' || field.kind === 'localizations';
  const common: Omit<GeneratedField, 'type'> = {
    source: field,
    args: target && argumentsOf(target.schema, { multiple: isList(field), isNested: true }),
    scope: isLink && !(field.kind === 'relation' && field.media) ? `${target!.uid}.find` : undefined,
    resolve: linkResolver(app, field),
  };
  if (!isLink || !isList(field)) return { [name]: { ...common, type: required(isList(field) ? list(item) : item) } };
  const connection = required(naming.getRelationResponseCollectionName(target!.schema));
  return {
    [`${name}_connection`]: { ...common, type: connection, resolve: linkResolver(app, field, true) },
    [name]: { ...common, type: nonNull(list(item)) },
  };
}

function addObject(builder: SchemaBuilder, model: Content.Model, fields: Field[]): void {
  const isV4 = builder.app.settings.v4CompatibilityMode;
  const isShown = (name: string): boolean => builder.shadowCRUD(model.uid).field(name).hasOutputEnabled();
  const id = (name: string, deprecation?: string): Fields =>
    isShown(name) ? { [name]: { type: nonNull('ID'), source: model.fields.get(name), deprecation } } : {};
  const itself: GeneratedField = {
    type: nonNull(nameOf(model)),
    source: 'wrapper',
    deprecation: 'Use root level fields instead',
    resolve: (parent) => parent,
  };
  const ids =
    model.kind === 'component' ? id('id') : { ...(isV4 && id('id', 'Use `documentId` instead')), ...id('documentId') };
  const own = fields
    .filter((field) => !isHidden(field) && isShown(field.name))
    .map((field) => outputFields(builder, field));
  builder.object(nameOf(model), Object.assign(ids, isV4 && { attributes: itself, data: itself }, ...own));
}

function addFilters(builder: SchemaBuilder, model: Content.Model, fields: Field[]): void {
  const name = naming.getFiltersInputTypeName(model.schema);
  const types: Record<string, string> = model.kind === 'collectionType' ? { documentId: 'IDFilterInput' } : {};
  for (const field of fields.filter((one) => !isHidden(one))) {
    const target = field.kind === 'relation' && field.media ? undefined : targetOf(field);
    if (target) types[field.name] = naming.getFiltersInputTypeName(target.schema);
    if (field.kind === 'scalar') types[field.name] = naming.getScalarFilterInputTypeName(SCALAR_NAMES[field.type]);
  }
  const allowed = Object.entries(types).filter(([key]) => builder.shadowCRUD(model.uid).field(key).hasFiltersEnabled());
  builder.input(name, { ...Object.fromEntries(allowed), and: list(name), or: list(name), not: name });
}

function inputTypeOf(field: Field): Loose {
  const { parent, name } = field;
  if (field.system) return { publishedAt: 'DateTime', locale: parent.localized ? undefined : 'String' }[name];
  if (field.kind === 'morph' || Reflect.get(field.attribute, 'writable') === false) return undefined;
  if (field.kind === 'scalar') return scalarOf(field);
  if (field.kind === 'component' && field.zone)
    return list(nonNull(naming.getDynamicZoneInputName(parent.schema, name)));
  const item = field.kind === 'component' ? naming.getComponentInputName(field.components[0]!.schema) : 'ID';
  return isList(field) ? list(item) : item;
}

function addInput(builder: SchemaBuilder, model: Content.Model, fields: Field[]): void {
  const types = [
    ['id', model.kind === 'component' && 'ID'],
    ...fields.map((field) => [field.name, inputTypeOf(field)]),
  ];
  const allowed = types.filter(([name, type]) => type && builder.shadowCRUD(model.uid).field(name).hasInputEnabled());
  builder.input(naming.getContentTypeInputName(model.schema), Object.fromEntries(allowed));
}

function addResponses(builder: SchemaBuilder, model: Content.Model): void {
  const [{ schema }, type, isV4] = [model, nameOf(model), builder.app.settings.v4CompatibilityMode];
  const nodes: GeneratedField = {
    type: nonNull(list(nonNull(type))),
    source: 'wrapper',
    resolve: (parent) => parent.nodes ?? [],
  };
  const data = isV4 && { data: { ...nodes, deprecation: 'Use `nodes` field instead' } };
  const meta = { type: nonNull('ResponseCollectionMeta'), deprecation: 'Use the `pageInfo` field instead' };
  builder.object(naming.getEntityName(schema), {
    id: { type: 'ID' },
    attributes: { type, resolve: (parent) => parent },
  });
  builder.object(naming.getEntityResponseName(schema), { data: { type, resolve: (parent) => parent.value } });
  builder.object(naming.getRelationResponseCollectionName(schema), { nodes, ...data });
  builder.object(naming.getEntityResponseCollectionName(schema), {
    nodes,
    pageInfo: { type: nonNull('Pagination'), resolve: pageInfoResolver(builder.app) },
    ...data,
    ...(isV4 && { meta: { ...meta, resolve: (parent) => parent } }),
  });
}

export function addModelTypes(builder: SchemaBuilder, model: Content.Model): void {
  const fields = fieldsOf(builder, model);
  for (const field of fields) {
    if (field.kind === 'scalar' && field.type === 'enumeration') addEnum(builder, field);
    if (field.kind === 'component' && field.zone) addZone(builder, field);
  }
  addFilters(builder, model, fields);
  addInput(builder, model, fields);
  addObject(builder, model, fields);
  if (model.kind !== 'component') addResponses(builder, model);
}
