// App code gets these beside the public exports, since `@strapi/utils` has them.
import { remember } from '../../../utils/index.ts';
import { require } from './libraries.ts';
import { queryParameterSchemas } from './routes.ts';

export { relations } from './content-types.ts';
export { hooks, providerFactory } from './hooks.ts';
export * from './query.ts';
export * from './routes.ts';
export { traverse, traverseEntity } from './traverse.ts';
export * from './validation.ts';
export * from './values.ts';

export const {
  fields: queryFieldsSchema,
  populate: queryPopulateSchema,
  sort: querySortSchema,
  pagination: paginationSchema,
  filters: filtersSchema,
  locale: localeSchema,
  status: statusSchema,
  _q: searchQuerySchema,
} = queryParameterSchemas;

export function importDefault(path: string): unknown {
  const exports = require(path);
  return exports?.__esModule ? exports.default : exports;
}

export function createModelCache(getModel: (uid: string) => object): object {
  const models = new Map<string, object>();
  return { getModel: (uid: string) => remember(models, uid, () => getModel(uid)), clear: () => models.clear() };
}
