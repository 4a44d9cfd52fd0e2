import { isRecord, suggest } from '../../utils/index.ts';
import { shortName, snakeCase } from '../storage/names.ts';
import type { Attribute, Schema, SchemaSet } from './definitions.ts';
import { FILE_UID, indexableField, type Field, type Model, type RelationField, type StoredField } from './model.ts';
import { addBranches, addRelatedToFiles } from './morphs.ts';
import { isScalarType, SCALARS, type ScalarType } from './scalars.ts';

const TRAILING_SCALARS: Record<string, ScalarType> = {
  createdAt: 'datetime',
  updatedAt: 'datetime',
  publishedAt: 'datetime',
  locale: 'string',
};
const CREATORS = ['createdBy', 'updatedBy'];
const SYSTEM_NAMES = new Set(['id', 'documentId', ...Object.keys(TRAILING_SCALARS), ...CREATORS, 'localizations']);
const RELATIONS = ['oneToOne', 'oneToMany', 'manyToOne', 'manyToMany', 'oneWay', 'manyWay', 'morphOne', 'morphMany'];
const TYPES = [...Object.keys(SCALARS), 'relation', 'media', 'component', 'dynamiczone'];

type Models = Map<string, Model>;
type Common = Omit<Field, 'kind'>;

export function emptyModel(schema: Schema, kind: Model['kind']): Model {
  const isType = kind !== 'component';
  const declared: StoredField[] = [];
  return {
    uid: schema.uid,
    kind,
    schema,
    table: shortName(schema.collectionName ?? snakeCase(schema.uid)),
    draftAndPublish: isType && schema.options?.draftAndPublish === true,
    localized: isType && schema.pluginOptions?.i18n?.localized === true,
    fields: new Map(),
    declared,
    stored: declared,
    layoutVersion: -1,
    rewrites: 0,
  };
}

function declaredField(common: Common, models: Models): StoredField {
  const { attribute, parent, name } = common;
  const fail = (problem: string): never => {
    throw new SchemaError(parent, `the attribute "${name}" ${problem}`);
  };
  const find = (uid: string | undefined, component: boolean): Model => {
    const candidates = [...models.values()].filter(({ kind }) => (kind === 'component') === component);
    const found = candidates.find((model) => model.uid === uid);
    if (found) return found;
    if (uid?.startsWith('plugin::users-permissions.') && !models.has('plugin::users-permissions.user'))
      return fail(`links to "${uid}", but members are off. Add 'users-permissions': true to config/plugins.`);
    const known = candidates.map((model) => model.uid);
    return fail(`refers to "${uid}", which does not exist. ${suggest(uid ?? '', known)}`);
  };
  const { type, relation = '' } = attribute;
  if (isScalarType(type)) return { ...common, kind: 'scalar', type };
  if (type === 'component' || type === 'dynamiczone') {
    const zone = type === 'dynamiczone';
    const components = (zone ? (attribute.components ?? []) : [attribute.component]).map((uid) => find(uid, true));
    return { ...common, kind: 'component', zone, many: zone || attribute.repeatable === true, components };
  }
  if (type !== 'relation' && type !== 'media') return fail(`has the unknown type "${type}". ${suggest(type, TYPES)}`);
  if (relation === 'morphToOne' || relation === 'morphToMany')
    return { ...common, kind: 'morph', many: relation === 'morphToMany', branches: new Map() };
  // Strapi turns a media attribute into this relation, and some plugins write it out.
  const media = type === 'media' || (attribute.target === FILE_UID && attribute.morphBy === 'related');
  if (!media && !RELATIONS.includes(relation))
    return fail(
      `is a "${relation}" relation, which Mortise does not support. ${suggest(relation, RELATIONS.slice(0, 4))}`,
    );
  const target = find(media ? FILE_UID : attribute.target, false);
  if (target.external && !parent.external && attribute.inversedBy)
    return fail(`links to "${target.uid}", which cannot link back. Remove "inversedBy".`);
  return {
    ...common,
    kind: 'relation',
    media,
    target,
    many: type === 'media' ? attribute.multiple === true : /Many$|^manyWay$/.test(relation),
    owningField: undefined,
    exclusive: relation.startsWith('oneTo') && attribute.inversedBy !== undefined && parent.kind !== 'component',
  };
}

function addFields(model: Model, models: Models, alwaysPrivate: readonly string[]): void {
  const { attributes, options } = model.schema;
  const isType = model.kind !== 'component';
  const privateNames = new Set([...alwaysPrivate, ...(options?.privateAttributes ?? [])]);
  const common = (name: string, attribute: Attribute, system: boolean): Common => ({
    name,
    parent: model,
    attribute,
    column: snakeCase(name),
    system,
    private: attribute.private === true || privateNames.has(name),
    // As in Strapi, relations and slugs always belong to one locale.
    shared:
      model.localized &&
      !system &&
      attribute.pluginOptions?.i18n?.localized !== true &&
      attribute.type !== 'relation' &&
      attribute.type !== 'uid',
  });
  const add = (field: Field): void => void model.fields.set(field.name, field);
  const addScalar = (name: string, type: ScalarType, hidden: boolean = false): void =>
    add({ ...common(name, { type, private: hidden }, true), kind: 'scalar', type });

  addScalar('id', 'integer');
  if (isType) addScalar('documentId', 'string');
  for (const [name, attribute] of Object.entries(attributes)) {
    if (isType ? SYSTEM_NAMES.has(name) : name === 'id') continue;
    const problem = problemWith(name, attribute);
    if (problem) throw new SchemaError(model, `the attribute "${name}" ${problem}`);
    const field = declaredField(common(name, attribute, false), models);
    model.declared.push(field);
    add(field);
  }
  if (!isType) return;
  for (const [name, type] of Object.entries(TRAILING_SCALARS))
    addScalar(name, type, name === 'locale' && !model.localized);
  for (const name of CREATORS) {
    const creator = common(name, { type: 'relation', private: options?.populateCreatorFields !== true }, true);
    add({ ...creator, kind: 'creator', column: `${creator.column}_id` });
  }
  add({ ...common('localizations', { type: 'relation', private: !model.localized }, true), kind: 'localizations' });
}

function morphOwnerOf({ name, parent, target, attribute: { morphBy = '' } }: RelationField): RelationField {
  const owning = target.fields.get(morphBy);
  const branch = owning?.kind === 'morph' ? owning.branches.get(parent.uid) : undefined;
  if (!branch)
    throw new SchemaError(
      parent,
      `the attribute "${name}" must be in a content type, and its "morphBy" must name a morphToOne or morphToMany of ${target.uid}.`,
    );
  const twin = parent.declared.find((other) => other.kind === 'relation' && other.owningField === branch);
  if (twin)
    throw new SchemaError(
      parent,
      `"${twin.name}" and "${name}" would list the same links. Give ${target.uid} a polymorphic relation for each.`,
    );
  return branch;
}

function pairInverseSides(model: Model): void {
  for (const field of model.declared) {
    if (field.kind === 'relation' && !field.media && field.attribute.relation?.startsWith('morph'))
      field.owningField = morphOwnerOf(field);
    const { mappedBy } = field.attribute;
    if (field.kind !== 'relation' || !mappedBy) continue;
    const owning = field.target.fields.get(mappedBy);
    if (owning?.kind !== 'relation' || owning.target !== model || owning.attribute.mappedBy)
      throw new SchemaError(
        model,
        `the attribute "${field.name}" is mapped by "${mappedBy}", so ${field.target.uid} needs a relation of that ` +
          `name with "target": "${model.uid}" and "inversedBy": "${field.name}".`,
      );
    field.owningField = owning;
  }
}

/** Checks the schemas and links them. A mistake throws, naming the file and the attribute. */
export function buildModels(schemas: SchemaSet): Models {
  const all = [
    ...schemas.components.map((schema) => emptyModel(schema, 'component')),
    ...schemas.contentTypes.map((schema) =>
      emptyModel(schema, schema.kind === 'singleType' ? 'singleType' : 'collectionType'),
    ),
    ...(schemas.external ?? []).map((external) => ({ ...emptyModel(external.schema, 'collectionType'), external })),
  ];
  const models = new Map(all.map((model) => [model.uid, model]));
  try {
    for (const model of all) addFields(model, models, schemas.privateAttributes ?? []);
    const types = all.filter(({ kind, external }) => kind !== 'component' && !external);
    for (const field of all.flatMap(({ declared }) => declared)) if (field.kind === 'morph') addBranches(field, types);
    for (const model of all) pairInverseSides(model);
    checkModels(all.filter(({ external }) => !external));
    addRelatedToFiles(types);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw new Error(`${schemas.fileOf?.(error.model.uid) ?? error.model.uid}: ${error.message}`);
  }
  return models;
}

// Names go into SQL and JSON paths, and PostgreSQL cuts them at 63 bytes.
const ATTRIBUTE_NAME = /^[A-Za-z][\w-]{0,59}$/;
const UID = /^[\p{L}\p{N}_:.-]+$/u;

class SchemaError extends Error {
  readonly model: Model;

  constructor(model: Model, message: string) {
    super(message);
    this.model = model;
  }
}

function problemWith(name: string, attribute: Attribute): string | undefined {
  if (!ATTRIBUTE_NAME.test(name) || name in Object.prototype)
    return 'needs another name: a letter, then up to 59 letters, digits, "_" or "-", and not a JavaScript built-in.';
  if (!isRecord(attribute) || typeof attribute.type !== 'string') return 'needs a "type".';
  const { type, regex } = attribute;
  if (type === 'enumeration' && !(Array.isArray(attribute.enum) && attribute.enum.length > 0))
    return 'needs its values in "enum".';
  const bounds = (['minLength', 'maxLength', 'min', 'max'] as const).filter((key) => attribute[key] != null);
  const unreadable = bounds.find((key) => String(attribute[key]).trim() === '' || Number.isNaN(Number(attribute[key])));
  if (unreadable) return `has a "${unreadable}" that is not a number.`;
  const initial = attribute.default;
  if (isScalarType(type) && initial != null && initial !== '' && typeof initial !== 'function')
    if (SCALARS[type].read(initial) === undefined) return `has a default that is not ${SCALARS[type].expected}.`;
  try {
    if (regex) new RegExp(regex);
  } catch (error) {
    return `has a "regex" that cannot be used: ${(error as Error).message}.`;
  }
  return undefined;
}

function checkNesting(model: Model, outer: readonly Model[]): void {
  if (outer.includes(model)) {
    const circle = [...outer, model].map(({ uid }) => uid).join(' > ');
    throw new SchemaError(model, `a component cannot contain itself (${circle}). Use a relation for a tree.`);
  }
  for (const field of model.declared)
    if (field.kind === 'component') for (const inner of field.components) checkNesting(inner, [...outer, model]);
}

function checkColumns(model: Model): void {
  const columns = new Map<string, string>();
  for (const { name, column } of model.fields.values()) {
    const other = columns.get(column);
    if (other) throw new SchemaError(model, `"${other}" and "${name}" would share the column "${column}". Rename one.`);
    columns.set(column, name);
  }
}

function checkIndexes(model: Model): void {
  const { indexes = [] } = model.schema;
  if (!Array.isArray(indexes) || !indexes.every((index) => Array.isArray(index?.columns) && index.columns.length > 0))
    throw new SchemaError(model, '"indexes" must be a list such as [{ "columns": ["stage", "views"] }].');
  for (const { columns } of indexes) {
    const fields = columns.map((name) => indexableField(model, name));
    const unknown = columns[fields.indexOf(undefined)];
    if (fields.includes(undefined))
      throw new SchemaError(
        model,
        `an index names "${unknown}", which is not a text, number, date or boolean attribute.`,
      );
  }
}

function checkModels(models: readonly Model[]): void {
  const tables = new Map<string, Model>();
  for (const model of models) {
    if (!UID.test(model.uid))
      throw new SchemaError(
        model,
        `the uid "${model.uid}" may hold only letters, digits, "-" and "_". Rename its folder or file.`,
      );
    checkNesting(model, []);
    if (model.kind === 'component') continue;
    checkColumns(model);
    checkIndexes(model);
    const table = model.table.toLowerCase();
    if (!/^[\w-]+$/.test(table) || /^(mortise|sqlite)_/.test(table))
      throw new SchemaError(
        model,
        '"collectionName" must be letters, digits, "_" or "-", and not start with mortise_ or sqlite_.',
      );
    const other = tables.get(table);
    if (other) throw new SchemaError(model, `${other.uid} has the same "collectionName", "${table}". Change one.`);
    tables.set(table, model);
  }
}
