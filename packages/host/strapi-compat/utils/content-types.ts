import type { Attribute, SchemaDefinition } from '../../../kernel/index.ts';
import { isRecord } from '../../../utils/index.ts';
import { lodash } from './libraries.ts';

type Model = Partial<SchemaDefinition>;
type Test = (attribute?: Attribute) => boolean;

const isOfType =
  (...types: string[]): Test =>
  (attribute) =>
    types.includes(attribute?.type ?? '');

const isRelation =
  (...kinds: string[]): Test =>
  (attribute) =>
    kinds.includes(attribute?.relation);

const namesWhere =
  (test: (attribute: Attribute, name: string, model: Model) => boolean) =>
  (model?: Model): string[] =>
    Object.entries(model?.attributes ?? {}).flatMap(([name, attribute]) => (test(attribute, name, model!) ? name : []));

const isNested = isOfType('relation', 'media', 'component', 'dynamiczone');
const isScalarAttribute: Test = (attribute) => attribute !== undefined && !isNested(attribute);
const hasDraftAndPublish = (model?: Model): boolean => model?.options?.draftAndPublish === true;
const isSingleType = (model: Model): boolean => model.kind === 'singleType';
const hasModelType = (value: unknown, ...types: unknown[]): boolean =>
  isRecord(value) && types.includes(value.modelType);

const getTimestamps = namesWhere((_, name) => name === 'createdAt' || name === 'updatedAt');
const namesWithout = (model: Model | undefined, option: string, ...always: string[]): string[] => [
  ...new Set([...always, ...getTimestamps(model), ...namesWhere((attribute) => attribute[option] === false)(model)]),
];
const getNonWritableAttributes = (model?: Model): string[] => namesWithout(model, 'writable', 'id', 'documentId');
const getNonVisibleAttributes = (model: Model): string[] =>
  namesWithout(model, 'visible', 'id', 'documentId', 'publishedAt');
const getWritableAttributes = namesWhere((_, name, model) => !getNonWritableAttributes(model).includes(name));
const getVisibleAttributes = namesWhere((_, name, model) => !getNonVisibleAttributes(model).includes(name));

const listedAsPrivate = (model?: Model): string[] =>
  [model?.options?.privateAttributes ?? [], strapi.config.get('api.responses.privateAttributes') ?? []].flat();

export const contentTypes = {
  constants: {
    ID_ATTRIBUTE: 'id',
    DOC_ID_ATTRIBUTE: 'documentId',
    CREATED_AT_ATTRIBUTE: 'createdAt',
    UPDATED_AT_ATTRIBUTE: 'updatedAt',
    PUBLISHED_AT_ATTRIBUTE: 'publishedAt',
    FIRST_PUBLISHED_AT_ATTRIBUTE: 'firstPublishedAt',
    CREATED_BY_ATTRIBUTE: 'createdBy',
    UPDATED_BY_ATTRIBUTE: 'updatedBy',
    SINGLE_TYPE: 'singleType',
    COLLECTION_TYPE: 'collectionType',
  },
  hasDraftAndPublish,
  isDraft: (data: { publishedAt?: unknown }, model: Model): boolean =>
    hasDraftAndPublish(model) && data.publishedAt === null,
  getOptions: (model: Model): object => ({ draftAndPublish: false, ...model.options }),
  getContentTypeRoutePrefix: (model: Model): string =>
    lodash().kebabCase(model.info?.[isSingleType(model) ? 'singularName' : 'pluralName']),

  isSchema: (value: unknown): boolean => hasModelType(value, 'component', 'contentType'),
  isComponentSchema: (value: unknown): boolean => hasModelType(value, 'component'),
  isContentTypeSchema: (value: unknown): boolean => hasModelType(value, 'contentType'),
  isSingleType,
  isCollectionType: (model: Model): boolean => !isSingleType(model),
  isKind: (kind: string) => (model: Model) => model.kind === kind,

  isScalarAttribute,
  isRelationalAttribute: isOfType('relation'),
  isMediaAttribute: isOfType('media'),
  isComponentAttribute: isOfType('component', 'dynamiczone'),
  isDynamicZoneAttribute: isOfType('dynamiczone'),
  isMorphToRelationalAttribute: isRelation('morphToOne', 'morphToMany'),
  isTypedAttribute: (attribute: Attribute, type: string): boolean => isOfType(type)(attribute),
  hasRelationReordering: isRelation('manyToMany', 'manyToOne', 'oneToMany'),
  getDoesAttributeRequireValidation: (attribute: Attribute): boolean =>
    Boolean(attribute.required || attribute.unique) ||
    ['min', 'max', 'minLength', 'maxLength'].some((rule) => rule in attribute),
  isVisibleAttribute: (model: Model, name: string): boolean => getVisibleAttributes(model).includes(name),
  isWritableAttribute: (model: Model, name: string): boolean => getWritableAttributes(model).includes(name),
  isPrivateAttribute: (model: Model, name: string): boolean =>
    model.attributes?.[name]?.private === true || listedAsPrivate(model).includes(name),

  getScalarAttributes: namesWhere(isScalarAttribute),
  getRelationalAttributes: namesWhere(isOfType('relation')),
  getMediaAttributes: namesWhere(isOfType('media')),
  getComponentAttributes: namesWhere(isOfType('component', 'dynamiczone')),
  getCreatorFields: namesWhere((_, name) => name === 'createdBy' || name === 'updatedBy'),
  getPrivateAttributes: (model: Model): string[] => [
    ...new Set([...listedAsPrivate(model), ...namesWhere((attribute) => Boolean(attribute.private))(model)]),
  ],
  getTimestamps,
  getWritableAttributes,
  getNonWritableAttributes,
  getVisibleAttributes,
  getNonVisibleAttributes,
};

export const relations = {
  constants: { MANY_RELATIONS: ['oneToMany', 'manyToMany'] },
  getRelationalFields: contentTypes.getRelationalAttributes,
  isOneToAny: isRelation('oneToOne', 'oneToMany'),
  isManyToAny: isRelation('manyToOne', 'manyToMany'),
  isAnyToOne: isRelation('oneToOne', 'manyToOne'),
  isAnyToMany: isRelation('oneToMany', 'manyToMany'),
  isPolymorphic: isRelation('morphOne', 'morphMany', 'morphToOne', 'morphToMany'),
};
