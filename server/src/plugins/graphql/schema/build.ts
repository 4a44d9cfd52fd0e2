// Builds the schema from the content types, and from what apps and plugins gave to the `extension` service.
import { assertValidSchema, getNamedType, GraphQLSchema, isObjectType, type GraphQLInputType } from 'graphql';
import { GraphQLList, GraphQLNonNull, type GraphQLArgument } from 'graphql';
import merge from 'lodash/merge.js';
import { FILE_UID, FOLDER_UID, type Content, type Core } from 'mortise-cms/internal';
import { settingsOf } from '../config.ts';
import { loadNexus } from '../libraries.ts';
import type { Extension, Extensions, Loose } from '../services/extension.ts';
import { getEntityResponseCollectionName, getEntityResponseName, getObjectName } from '../services/naming.ts';
import { SchemaBuilder } from './builder.ts';
import { addMembers, MEMBERS } from './members.ts';
import { addModelTypes } from './model-types.ts';
import { addOperations, LOCALE_UID } from './operations.ts';
import { addRules } from './rules.ts';
import { addSharedTypes } from './shared-types.ts';
import { addResolvers, withTypeDefs } from './type-defs.ts';
import { addUpload } from './upload.ts';

/** The types of built-in plugins are written by their own mutations, or not at all. */
function limitBuiltInTypes({ shadowCRUD }: SchemaBuilder): void {
  shadowCRUD(FOLDER_UID).disable();
  shadowCRUD(`${MEMBERS}.permission`).disableQueries();
  for (const uid of [FILE_UID, LOCALE_UID, `${MEMBERS}.permission`, `${MEMBERS}.user`, `${MEMBERS}.role`])
    shadowCRUD(uid).disableMutations();
}

function addContent(builder: SchemaBuilder): Content.Model[] {
  const { strapi } = builder.app;
  limitBuiltInTypes(builder);
  const all = [...strapi.content.models.values()].filter(({ uid }) => builder.shadowCRUD(uid).isEnabled());
  for (const model of all) {
    addModelTypes(builder, model);
    if (model.kind !== 'component') addOperations(builder, model);
  }
  const names = new Map(all.map(({ uid, schema }) => [uid, getObjectName(schema)]));
  builder.union('GenericMorph', [...names.values()], (entry) => names.get(entry.__type));
  if (names.has(FILE_UID)) addUpload(builder);
  if (strapi.plugin('users-permissions')) addMembers(builder);
  return all;
}

/** Extensions look up the content type behind a type's name in this. */
function typeRegistryOf(models: readonly Content.Model[]): Loose {
  const definitions = models.flatMap(({ schema: contentType, kind }) => {
    const entry = (name: string, of: string): Loose => ({ name, config: { kind: of, contentType } });
    if (kind === 'component') return entry(getObjectName(contentType), 'component');
    return [
      entry(getObjectName(contentType), 'type'),
      entry(getEntityResponseName(contentType), 'entity-response'),
      entry(getEntityResponseCollectionName(contentType), 'entity-response-collection'),
    ];
  });
  const byName = new Map(definitions.map((entry) => [entry.name, entry]));
  return {
    definitions,
    types: [...byName.keys()],
    get: (name: string) => byName.get(name),
    has: (name: string) => byName.has(name),
    where: (test: (entry: unknown) => boolean) => definitions.filter(test),
  };
}

/** As in Strapi, the app's own queries and mutations also take a locale if they give a localized type. */
function addLocaleArguments(builder: SchemaBuilder, schema: GraphQLSchema, registry: Loose): void {
  const code = schema.getType('I18NLocaleCode') as Loose;
  const argument = (name: string, type: GraphQLInputType, description: string): GraphQLArgument =>
    ({ name, type, description, extensions: {} }) as GraphQLArgument;
  const locale = argument('locale', code, 'The locale of the documents.');
  const fallback = argument(
    'fallbackLocale',
    new GraphQLList(new GraphQLNonNull(code)),
    'Locales to try in turn for a document that lacks `locale`.',
  );
  for (const root of [schema.getQueryType(), schema.getMutationType()])
    for (const field of Object.values(root?.getFields() ?? {})) {
      const model = builder.fields.get(`${root!.name}.${field.name}`)?.model;
      const contentType =
        (field.extensions.strapi as Loose)?.contentType ?? registry.get(String(field.type))?.config.contentType;
      if (!(model?.schema ?? contentType)?.pluginOptions?.i18n?.localized) continue;
      const added = model && root!.name === 'Query' ? [locale, fallback] : [locale];
      field.args = [...field.args.filter(({ name }) => name !== 'locale'), ...added];
    }
}

/** Keeps the types that a query or a mutation can reach, and those that implement an interface. */
function pruned(schema: GraphQLSchema): GraphQLSchema {
  const types = Object.values(schema.getTypeMap()).filter(
    (type) => isObjectType(type) && type.getInterfaces().length > 0,
  );
  return new GraphQLSchema({ ...schema.toConfig(), types: types.map(getNamedType) as Loose, assumeValid: false });
}

export function buildSchema(strapi: Core.Strapi): GraphQLSchema {
  const [nexus, settings] = [loadNexus(), settingsOf(strapi)];
  const service = strapi.service<Extensions>('plugin::graphql.extension');
  const builder = new SchemaBuilder({ strapi, settings }, service, nexus);
  addSharedTypes(builder);
  const typeRegistry = typeRegistryOf(settings.shadowCRUD ? addContent(builder) : []);
  const extensions = service.added.map(
    (one): Extension => (typeof one === 'function' ? one({ strapi, nexus, typeRegistry }) : one) ?? {},
  );

  const types = [builder.types, extensions.map((one) => one.types ?? [])];
  const typeDefs = extensions.flatMap((one) => one.typeDefs || []);
  let schema = withTypeDefs(nexus.makeSchema({ types, outputs: false }), typeDefs);
  for (const { resolvers } of extensions) addResolvers(schema, resolvers);
  addLocaleArguments(builder, schema, typeRegistry);

  // The plugins of nexus and its generated files must also see what came from `typeDefs`, which takes a second pass.
  const plugins = extensions.flatMap((one) => one.plugins ?? []);
  const { generateArtifacts: shouldGenerateArtifacts, artifacts: outputs } = settings;
  if (plugins.length > 0 || (shouldGenerateArtifacts && (outputs.schema || outputs.typegen)))
    schema = nexus.makeSchema({ types: [], mergeSchema: { schema }, plugins, shouldGenerateArtifacts, outputs });

  schema = pruned(schema);
  // As in Strapi, the first extension to configure a field wins.
  addRules(builder, schema, merge({}, ...extensions.map((one) => one.resolversConfig).reverse()));
  assertValidSchema(schema);
  return schema;
}
