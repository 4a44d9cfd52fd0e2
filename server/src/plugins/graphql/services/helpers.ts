// These are the services of Strapi's plugin that apps call from their own types and resolvers.
import type { Content, Core } from 'mortise-cms/internal';
import { settingsOf, type Settings } from '../config.ts';
import { toFilters, toParams } from '../content/arguments.ts';
import { argumentsOf, sharedArguments } from '../schema/arguments.ts';
import { SCALAR_NAMES } from '../schema/scalar-names.ts';
import type { Loose, Resolver } from './extension.ts';
import * as naming from './naming.ts';

export const constantsService = (): object => ({
  PAGINATION_TYPE_NAME: 'Pagination',
  RESPONSE_COLLECTION_META_TYPE_NAME: 'ResponseCollectionMeta',
  DELETE_MUTATION_RESPONSE_TYPE_NAME: 'DeleteMutationResponse',
  PUBLICATION_STATUS_TYPE_NAME: 'PublicationStatus',
  PUBLICATION_FILTER_TYPE_NAME: 'PublicationFilter',
  GENERIC_MORPH_TYPENAME: 'GenericMorph',
  ERROR_TYPE_NAME: 'Error',
  STRAPI_SCALARS: Object.keys(SCALAR_NAMES),
  SCALARS_ASSOCIATIONS: SCALAR_NAMES,
  GRAPHQL_SCALARS: ['ID', ...new Set(Object.values(SCALAR_NAMES))],
  KINDS: { type: 'type', component: 'component' },
});

export const formatService = (): object => ({
  returnTypes: {
    toEntityResponse: (value: unknown, info?: object) => ({ value, info: { args: {}, ...info } }),
    toEntityResponseCollection: (nodes: unknown, info?: object) => ({ nodes, info: { args: {}, ...info } }),
  },
});

export const internalsService = (): object => ({
  get args() {
    return sharedArguments();
  },
});

const modelOf = ({ content }: Core.Strapi, { uid }: { uid: string }): Content.Model =>
  content.models.get(uid) ?? content.model(uid);

const hasType = (type: string) => (attribute: Loose) => attribute.type === type;

export const utilsService = (strapi: Core.Strapi): object => ({
  naming: {
    ...naming,
    getComponentNameFromAttribute: ({ component }: Loose) => naming.getComponentName(strapi.getModel(component)),
  },
  attributes: {
    isStrapiScalar: ({ type }: Loose) => Object.hasOwn(SCALAR_NAMES, type),
    isMorphRelation: ({ type, relation }: Loose) => type === 'relation' && relation.includes('morph'),
    isMedia: hasType('media'),
    isRelation: hasType('relation'),
    isEnumeration: hasType('enumeration'),
    isComponent: hasType('component'),
    isDynamicZone: hasType('dynamiczone'),
  },
  mappers: {
    strapiScalarToGraphQLScalar: (type: keyof typeof SCALAR_NAMES) => SCALAR_NAMES[type],
    graphQLFiltersToStrapiQuery: (filters: unknown, schema: Loose) => toFilters(modelOf(strapi, schema), filters ?? {}),
  },
});

export function buildersService(strapi: Core.Strapi): object {
  let known: Settings | undefined;
  const settings = (): Settings => (known ??= settingsOf(strapi));
  const reader =
    (action: 'findMany' | 'findFirst' | 'findOne', schema: Loose): Resolver =>
    async (_parent, params, context) => {
      const { readDocuments } = await import('../content/reads.ts');
      return readDocuments({ strapi, settings: settings() }, modelOf(strapi, schema), action, params, context);
    };
  const buildQueriesResolvers = ({ contentType }: Loose): Record<string, Resolver> => ({
    findMany: reader('findMany', contentType),
    findFirst: reader('findFirst', contentType),
    findOne: reader('findOne', contentType),
  });
  return {
    get: () => ({ buildQueriesResolvers }),
    utils: {
      getContentTypeArgs: argumentsOf,
      transformArgs: (args: Loose, { contentType, usePagination }: Loose) =>
        toParams(modelOf(strapi, contentType), args, usePagination ? settings() : undefined),
    },
  };
}
