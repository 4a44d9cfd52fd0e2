export { createContentApi, type ContentApi } from './content-api.ts';
export { createFactories, type Factories } from './factories.ts';
export { limitedDocuments, type RowLimits } from './row-limits.ts';
export { anonymousStrategy, contentApiStrategy, routeScopes, tokenStrategy } from './strategies.ts';
export { createEntityService, type EntityService } from './strapi-compat/entity-service.ts';
export { canReadDrafts, canReadField, canWriteField, guardsOf, readableTypes, type Guards } from './guard.ts';
export { checkLocale, inverseLinkLimit } from './write-checks.ts';
