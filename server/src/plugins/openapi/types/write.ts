import { FILE_UID, remember, type Content, type Core } from 'mortise-cms/internal';
import { isList } from '../../../shared/content-types.ts';
import { orNull } from '../document/json-schema.ts';
import { isRequired, ModelSchemas } from '../document/model-schemas.ts';
import { tagOf, type ApiView } from '../view.ts';
import { quote, typeOf, unionOf } from './from-schema.ts';
import { QUERY_TYPES } from './query-types.ts';

const HEADER = `// Written by "mortise generate types --standalone". Change the schemas or the grants, not this file.
/* eslint-disable */`;

const PLUGIN_TYPES: Record<string, string> = {
  upload: FILE_UID,
  'users-permissions': 'plugin::users-permissions.user',
};

const block = (head: string, lines: string[]): string[] => [`${head} {`, ...lines.map((line) => `  ${line}`), '}'];

function declareField(schemas: ModelSchemas, field: Content.Field): string {
  if (field.kind === 'creator') return `{ value: ${typeOf(orNull(schemas.creator()))}; to: never }`;
  if (field.kind === 'scalar') {
    const schema = schemas.scalar(field);
    return typeOf(field.system || isRequired(field) ? schema : orNull(schema));
  }
  const targets = unionOf(schemas.view.targetsOf(field).map(({ uid }) => quote(uid)));
  return `{ to: ${targets}; many: ${isList(field)}; tag: ${tagOf(field) ? quote(tagOf(field)) : 'never'} }`;
}

function declareModel(schemas: ModelSchemas, model: Content.Model, isWritten: boolean): string[] {
  const fields = schemas.view.readable(model);
  const members = (areScalars: boolean): string[] =>
    fields
      .filter(({ kind }) => (kind === 'scalar') === areScalars)
      .map((field) => `${quote(field.name)}: ${declareField(schemas, field)};`);
  return block(`${quote(model.uid)}:`, [
    ...block('fields:', members(true)),
    ...block('links:', members(false)),
    `filters: ${typeOf(schemas.filters(model))};`,
    `input: ${isWritten ? typeOf(schemas.input(model)) : 'never'};`,
    `required: ${unionOf(isWritten ? schemas.requiredNames(model).map(quote) : [])};`,
    `localized: ${model.localized};`,
    `readsDrafts: ${schemas.view.readsDrafts(model)};`,
  ]);
}

/** Gives the types that the caller's routes answer with, and all that can be populated from those. */
function modelsInReach(strapi: Core.Strapi, view: ApiView): Content.Model[] {
  const models = new Set<Content.Model>();
  for (const { core, route } of view.endpoints) {
    const model = core?.model ?? strapi.content.models.get(PLUGIN_TYPES[route.info.pluginName ?? ''] ?? '');
    if (model) models.add(model);
  }
  for (const model of models)
    for (const field of view.readable(model)) for (const target of view.targetsOf(field)) models.add(target);
  return [...models].sort((a, b) => (a.uid < b.uid ? -1 : 1));
}

export async function writeClientTypes(strapi: Core.Strapi, view: ApiView): Promise<string> {
  const schemas = new ModelSchemas(view);
  const actions = new Map<Content.Model, Set<string>>();
  for (const { core } of view.endpoints) if (core) remember(actions, core.model, () => new Set()).add(core.action);
  const resources = (kind: Content.Model['kind'], name: 'pluralName' | 'singularName'): string[] =>
    [...actions]
      .filter(([model]) => model.kind === kind)
      .map(
        ([{ uid, schema }, granted]) =>
          `${quote(schema.info?.[name])}: { uid: ${quote(uid)}; actions: ${unionOf([...granted].map(quote))} };`,
      );
  const isWritten = (model: Content.Model): boolean => ['create', 'update'].some((one) => actions.get(model)?.has(one));
  const models = modelsInReach(strapi, view).flatMap((model) => declareModel(schemas, model, isWritten(model)));
  const named = Object.entries(schemas.build()).map(([name, schema]) => `${quote(name)}: ${typeOf(schema)};`);
  const locales = await strapi.db.query('plugin::i18n.locale').findMany({ select: ['code'], orderBy: 'code' });
  const parts = [
    [HEADER],
    [`export type Locale = ${unionOf(locales.map(({ code }) => quote(code)))};`],
    block('export interface Collections', resources('collectionType', 'pluralName')),
    block('export interface Singles', resources('singleType', 'singularName')),
    block('export interface Models', models),
    block('export interface Schemas', named),
    [QUERY_TYPES],
  ];
  return parts.map((lines) => lines.join('\n')).join('\n\n');
}
