// Gives the names that Strapi gives to the types and fields of a schema. Apps get these as `utils.naming`.
import camelCase from 'lodash/camelCase.js';
import lowerFirst from 'lodash/lowerFirst.js';
import upperFirst from 'lodash/upperFirst.js';
import type { Loose } from './extension.ts';

type Schema = Loose;
type Namer = (schema: Schema) => string;

const pascalCase = (text: string = ''): string => upperFirst(camelCase(text));

export function getTypeName(schema: Schema, { plurality = 'singular' }: { plurality?: string } = {}): string {
  const name = plurality === 'singular' ? schema.info?.singularName : schema.info?.pluralName;
  return pascalCase(schema.plugin) + pascalCase(name ?? schema.modelName);
}

export const getComponentName: Namer = (schema) => schema.globalId;
export const getObjectName: Namer = (schema) =>
  schema.modelType === 'component' ? getComponentName(schema) : getTypeName(schema);

export function buildCustomTypeNameGenerator(options: Record<string, string>): Namer {
  const { prefix = '', suffix = '', plurality, firstLetterCase = 'upper' } = options;
  return (schema) =>
    prefix + (firstLetterCase === 'upper' ? upperFirst : lowerFirst)(getTypeName(schema, { plurality })) + suffix;
}

const suffixed =
  (suffix: string): Namer =>
  (schema) =>
    getObjectName(schema) + suffix;

const ofField =
  (suffix: string) =>
  (schema: Schema, name: string): string =>
    getTypeName(schema) + pascalCase(name) + suffix;

export const getEnumName = (schema: Schema, name: string): string =>
  schema.attributes[name].enumName || `ENUM_${getObjectName(schema)}_${name}`.toUpperCase();

export const getEntityName = suffixed('Entity');
export const getEntityResponseName = suffixed('EntityResponse');
export const getEntityResponseCollectionName = suffixed('EntityResponseCollection');
export const getRelationResponseCollectionName = suffixed('RelationResponseCollection');
export const getContentTypeInputName = suffixed('Input');
export const getComponentInputName = suffixed('Input');
export const getFiltersInputTypeName = suffixed('FiltersInput');
export const getScalarFilterInputTypeName = (scalar: string): string => `${scalar}FilterInput`;
export const getDynamicZoneName = ofField('DynamicZone');
export const getDynamicZoneInputName = ofField('DynamicZoneInput');
export const getFindOneQueryName = buildCustomTypeNameGenerator({ firstLetterCase: 'lower' });
export const getFindQueryName = buildCustomTypeNameGenerator({ firstLetterCase: 'lower', plurality: 'plural' });
export const getFindConnectionQueryName: Namer = (schema) => `${getFindQueryName(schema)}_connection`;
export const getCreateMutationTypeName = buildCustomTypeNameGenerator({ prefix: 'create' });
export const getUpdateMutationTypeName = buildCustomTypeNameGenerator({ prefix: 'update' });
export const getDeleteMutationTypeName = buildCustomTypeNameGenerator({ prefix: 'delete' });
