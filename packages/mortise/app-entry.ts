// App code gets this module. Strapi's packages are CommonJS, so their default import is all of their exports.
import { strapiUtils } from '../host/index.ts';
import * as entry from './index.ts';

export * from './index.ts';
const all: object = { ...strapiUtils, ...entry };
export default all;

export const { arrays, dates, file, objects, parseType, strings, template, importDefault } = strapiUtils;
export const { hooks, providerFactory, relations, traverse, traverseEntity, createModelCache } = strapiUtils;
export const { isOperator, isOperatorOfType, pagination, queryParams } = strapiUtils;
export const { yup, formatYupErrors, validateYupSchema, validateYupSchemaSync } = strapiUtils;
export const { getZodValidationErrors, validateZodSchema, CSP_DEFAULTS, extendMiddlewareConfiguration } = strapiUtils;
export const { AbstractRouteValidator, createContentApiRoutesFactory, queryParameterSchemas } = strapiUtils;
export const { filtersSchema, localeSchema, paginationSchema, searchQuerySchema, statusSchema } = strapiUtils;
export const { queryFieldsSchema, queryPopulateSchema, querySortSchema } = strapiUtils;
export const { augmentSchema, maybeReadonly, maybeRequired, maybeWithDefault, maybeWithMinMax } = strapiUtils;
export const { sanitizeRouteForSerialization, sanitizeRoutesArrayForSerialization } = strapiUtils;
export const { sanitizeRoutesMapForSerialization, hasSort, parseHasPublishedVersionQueryParam } = strapiUtils;
export const { ALLOWED_QUERY_PARAM_KEYS, RESERVED_INPUT_PARAM_KEYS, SHARED_QUERY_PARAM_KEYS } = strapiUtils;
export const { parsePublicationFilter } = strapiUtils;
