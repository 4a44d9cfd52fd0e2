import { PUBLICATION_FILTERS, type Content } from 'mortise-cms/internal';
import { displayName } from '../../../shared/content-types.ts';
import type { CoreAction } from '../view.ts';
import { ANY_OBJECT, anyOf, BOOLEAN, choiceOf, INTEGER, listOf, objectOf, TEXT, type Schema } from './json-schema.ts';
import type { ModelSchemas } from './model-schemas.ts';

export interface Parameter {
  name: string;
  in: 'query' | 'path' | 'header';
  schema: Schema;
  [key: string]: unknown;
}

/** What is known of an action. Its route adds the path, the name and the security. */
export interface Operation {
  summary?: string;
  parameters?: Parameter[];
  /** The key is a media type. */
  body?: Record<string, Schema>;
  /** The key is a status, and null stands for no body. */
  replies?: Record<number, Schema | null>;
}

export const json = (schema: Schema): Operation['body'] => ({ 'application/json': schema });

export const query = (name: string, schema: Schema, description: string, more: object = {}): Parameter => ({
  name,
  in: 'query',
  description,
  schema,
  ...more,
});

const NESTED = { style: 'deepObject', explode: true };
const WITH_COMMAS = { style: 'form', explode: false };

export function selectionParameters({ view }: ModelSchemas, model: Content.Model): Parameter[] {
  const fields = view.readable(model);
  const scalars = fields.flatMap(({ kind, name }) => (kind === 'scalar' ? name : []));
  const links = fields.flatMap(({ kind, name }) => (kind === 'scalar' ? [] : name));
  const byName = objectOf({}, Object.fromEntries(links.map((name) => [name, anyOf(BOOLEAN, TEXT, ANY_OBJECT)])));
  const howToPopulate =
    'What else to give: "*", paths such as a.b, or options by name such as populate[a][count]=true.';
  return [
    query('fields', listOf(choiceOf(scalars)), 'The fields to give, beside the ids.', WITH_COMMAS),
    ...(links.length > 0 ? [query('populate', anyOf(TEXT, listOf(TEXT), byName), howToPopulate, NESTED)] : []),
  ];
}

export function listParameters(schemas: ModelSchemas, model: Content.Model): Parameter[] {
  const paging = objectOf({}, { page: INTEGER, pageSize: INTEGER, start: INTEGER, limit: INTEGER, withCount: BOOLEAN });
  return [
    query('filters', schemas.filters(model), 'Conditions, such as filters[id][$gt]=10.', NESTED),
    query('sort', anyOf(TEXT, listOf(TEXT)), 'The order, such as createdAt:desc,id.'),
    query('pagination', paging, 'Either page and pageSize, or start and limit.', NESTED),
    query('_q', TEXT, 'Text to look for in any field.'),
  ];
}

export function pageOf(schemas: ModelSchemas, model: Content.Model): Schema {
  const counts = ['page', 'pageSize', 'pageCount', 'start', 'limit', 'total'].map((name) => [name, INTEGER]);
  const pagination = schemas.ref('Pagination', () => objectOf({}, Object.fromEntries(counts)));
  return objectOf({ data: listOf(schemas.output(model)), meta: objectOf({ pagination }) });
}

function versionParameters({ view }: ModelSchemas, model: Content.Model, action: CoreAction): Parameter[] {
  const isRead = action === 'find' || action === 'findOne';
  const aboutStatus = isRead
    ? 'Drafts need the grant readDrafts, or a key in the header Mortise-Preview.'
    : 'A write publishes the whole draft, unless this is draft.';
  const status = { ...choiceOf(['published', 'draft']), default: 'published' };
  return [
    model.draftAndPublish && action !== 'delete' && query('status', status, aboutStatus),
    model.draftAndPublish &&
      isRead &&
      view.readsDrafts(model) &&
      query('publicationFilter', choiceOf(PUBLICATION_FILTERS), 'Chooses by how the draft and the live version stand.'),
    model.localized && query('locale', TEXT, "A locale's code. The default is the default locale."),
    model.localized &&
      isRead &&
      query('fallbackLocale', listOf(TEXT), 'The locales to try for a document that lacks locale.', WITH_COMMAS),
  ].filter((parameter) => parameter !== false);
}

export function contentOperation(schemas: ModelSchemas, model: Content.Model, action: CoreAction): Operation {
  const name = displayName(model);
  const versions = versionParameters(schemas, model, action);
  if (action === 'delete') return { summary: `Delete one ${name}`, parameters: versions, replies: { 204: null } };
  const parameters = [...selectionParameters(schemas, model), ...versions];
  if (action === 'find' && model.kind === 'collectionType')
    return {
      summary: `List ${name} documents`,
      parameters: [...listParameters(schemas, model), ...parameters],
      replies: { 200: pageOf(schemas, model) },
    };
  const one = objectOf({ data: schemas.output(model), meta: ANY_OBJECT });
  if (action === 'find' || action === 'findOne')
    return { summary: `Get one ${name}`, parameters, replies: { 200: one } };
  const input = schemas.input(model);
  if (action === 'update')
    return { summary: `Update one ${name}`, parameters, body: json(objectOf({ data: input })), replies: { 200: one } };
  const required = schemas.requiredNames(model);
  const data = required.length > 0 ? { allOf: [input, { type: 'object', required }] } : input;
  return { summary: `Create one ${name}`, parameters, body: json(objectOf({ data })), replies: { 201: one } };
}
