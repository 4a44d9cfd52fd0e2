import { isRecord } from '../utils/index.ts';
import type { ContentTypeDefinition, Unchecked } from './types.ts';

export interface Attribute {
  type: string;
  [option: string]: Unchecked;
}

/** Describes a `schema.json` or a component's file. */
export interface SchemaDefinition {
  kind?: string;
  collectionName?: string;
  globalId?: string;
  info?: Record<string, Unchecked>;
  options?: Record<string, Unchecked>;
  pluginOptions?: Record<string, Unchecked>;
  attributes: Record<string, Attribute>;
  [key: string]: unknown;
}

interface Schema extends SchemaDefinition {
  uid: string;
  modelName: string;
  globalId: string;
  collectionName: string;
  options: Record<string, Unchecked>;
  /** Error messages name this file. */
  file: string;
}

export interface ContentTypeSchema extends Schema {
  modelType: 'contentType';
  kind: 'collectionType' | 'singleType';
  info: { singularName: string; pluralName: string; displayName: string; description?: string };
  apiName?: string;
  plugin?: string;
  lifecycles: Record<string, (event: Unchecked) => unknown>;
}

export interface ComponentSchema extends Schema {
  modelType: 'component';
  category: string;
  info: { displayName: string; description?: string };
}

export const KEBAB_CASE = /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/;

const pascalCase = (text: string): string =>
  text.replace(/(?:^|[^a-z0-9]+)(.?)/gi, (_, first: string) => first.toUpperCase());

function attributesOf(schema: unknown): Record<string, Attribute> {
  if (!isRecord(schema) || !isRecord(schema.attributes)) throw new Error('A schema needs an "attributes" object.');
  const copies = Object.entries(schema.attributes).map(([name, attribute]) => {
    if (!isRecord(attribute) || typeof attribute.type !== 'string')
      throw new Error(`The attribute "${name}" needs a "type".`);
    return [name, { ...attribute }];
  });
  return Object.fromEntries(copies) as Record<string, Attribute>;
}

function systemAttributes(schema: SchemaDefinition): Record<string, Attribute> {
  const creator = {
    type: 'relation',
    relation: 'oneToOne',
    target: 'admin::user',
    configurable: false,
    writable: false,
    visible: false,
    useJoinTable: false,
    private: !schema.options?.populateCreatorFields,
  };
  return {
    createdAt: { type: 'datetime' },
    updatedAt: { type: 'datetime' },
    publishedAt: { type: 'datetime', configurable: false, writable: true, visible: true },
    createdBy: creator,
    updatedBy: { ...creator },
  };
}

/** `namespace` is "api::article" or "plugin::shop". */
export function createContentType(
  namespace: string,
  name: string,
  { schema, lifecycles = {}, file = namespace }: ContentTypeDefinition,
): ContentTypeSchema {
  if (schema === undefined) throw new Error(`It has no "schema". Write contentTypes: { '${name}': { schema } }.`);
  const attributes = attributesOf(schema);
  const { kind = 'collectionType', info = {} } = schema;
  if (kind !== 'collectionType' && kind !== 'singleType')
    throw new Error(`"kind" must be "collectionType" or "singleType", not "${kind}".`);
  for (const key of ['singularName', 'pluralName'])
    if (typeof info[key] !== 'string' || !KEBAB_CASE.test(info[key]))
      throw new Error(`"info.${key}" must be a name in kebab-case, such as "blog-post".`);
  if (info.singularName !== name)
    throw new Error(
      `"info.singularName" is "${info.singularName}", but its folder or key is "${name}". Make them equal.`,
    );
  const [origin, moduleName] = namespace.split('::');
  const fullName = origin === 'plugin' ? `${moduleName}_${name}` : name;
  const contentType: ContentTypeSchema = {
    ...schema,
    ...(origin === 'plugin' ? { plugin: moduleName } : { apiName: moduleName }),
    uid: `${namespace}.${name}`,
    modelType: 'contentType',
    modelName: name,
    kind,
    globalId: schema.globalId ?? pascalCase(fullName),
    collectionName: schema.collectionName ?? fullName,
    info: { displayName: name, singularName: name, pluralName: info.pluralName, ...info },
    options: { draftAndPublish: false, ...schema.options },
    attributes: { ...attributes, ...systemAttributes(schema) },
    lifecycles,
    file,
  };
  // Strapi's plugins read the schema as it was written from this property.
  return Object.defineProperty(contentType, '__schema__', { value: { ...schema, attributes } });
}

export function createComponent(
  category: string,
  name: string,
  schema: SchemaDefinition,
  file: string,
): ComponentSchema {
  const attributes = attributesOf(schema);
  const uid = `${category}.${name}`;
  return {
    ...schema,
    uid,
    category,
    modelType: 'component',
    modelName: name,
    globalId: schema.globalId ?? pascalCase(`component_${uid}`),
    collectionName: schema.collectionName ?? `components_${category}_${name}`,
    info: { displayName: name, ...schema.info },
    options: { ...schema.options },
    attributes,
    file,
  };
}
