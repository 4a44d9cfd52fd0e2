// Generates the queries and mutations of one content type.
import { FILE_UID, type Content } from 'mortise-cms/internal';
import { list, nonNull } from 'nexus';
import { connectionResolver, documentResolver, listResolver } from '../content/reads.ts';
import { writeResolver, type WriteAction } from '../content/writes.ts';
import * as naming from '../services/naming.ts';
import { argumentsOf, sharedArguments } from './arguments.ts';
import type { Fields, SchemaBuilder } from './builder.ts';

export const LOCALE_UID = 'plugin::i18n.locale';

/** Files and locales have the grants of their REST routes. */
function readScope({ uid }: Content.Model, action: string): string {
  if (uid === LOCALE_UID) return 'plugin::i18n.locales.listLocales';
  return `${uid === FILE_UID ? 'plugin::upload.content-api' : uid}.${action}`;
}

function queriesOf({ app, shadowCRUD }: SchemaBuilder, model: Content.Model): Fields {
  const { schema } = model;
  const { isActionEnabled } = shadowCRUD(model.uid);
  const type = naming.getTypeName(schema);
  const fields: Fields = {};
  const oneAction = model.kind === 'singleType' ? 'find' : 'findOne';
  if (isActionEnabled(oneAction)) {
    const [scope, args] = [readScope(model, oneAction), argumentsOf(schema, { multiple: false })];
    fields[naming.getFindOneQueryName(schema)] = {
      type,
      args,
      model,
      scope,
      resolve: documentResolver(app, model, scope),
    };
  }
  if (model.kind === 'singleType' || !isActionEnabled('find')) return fields;
  const common = { args: argumentsOf(schema), model, scope: readScope(model, 'find') };
  const connection = naming.getEntityResponseCollectionName(schema);
  return {
    ...fields,
    [naming.getFindConnectionQueryName(schema)]: {
      ...common,
      type: connection,
      resolve: connectionResolver(app, model),
    },
    [naming.getFindQueryName(schema)]: { ...common, type: nonNull(list(type)), resolve: listResolver(app, model) },
  };
}

function mutationsOf({ app, shadowCRUD }: SchemaBuilder, model: Content.Model): Fields {
  const { schema, uid } = model;
  const isSingle = model.kind === 'singleType';
  const type = naming.getTypeName(schema);
  const content = {
    status: sharedArguments().PublicationStatusArg,
    data: nonNull(naming.getContentTypeInputName(schema)),
  };
  const actions: WriteAction[] = isSingle ? ['update', 'delete'] : ['create', 'update', 'delete'];
  return Object.fromEntries(
    actions.filter(shadowCRUD(uid).isActionEnabled).map((action) => [
      action + type,
      {
        type: action === 'delete' ? 'DeleteMutationResponse' : type,
        args: {
          ...(!isSingle && action !== 'create' && { documentId: nonNull('ID') }),
          ...(action !== 'delete' && content),
        },
        model,
        scope: `${uid}.${action}`,
        resolve: writeResolver(app, model, action),
      },
    ]),
  );
}

export function addOperations(builder: SchemaBuilder, model: Content.Model): void {
  const switches = builder.shadowCRUD(model.uid);
  if (switches.areQueriesEnabled()) builder.root('Query', queriesOf(builder, model));
  if (switches.areMutationsEnabled()) builder.root('Mutation', mutationsOf(builder, model));
}
