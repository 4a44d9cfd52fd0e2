import type { Row } from '../../database/index.ts';
import { errors, isRecord } from '../../utils/index.ts';
import { copyOf } from '../copy.ts';
import { accessOf } from '../guard/access.ts';
import type { Operation } from '../strapi-compat/lifecycles.ts';
import { markCallerFilters, parseMarkedFilters } from '../query/caller-filters.ts';
import type { Document, FindParams } from '../query/params.ts';
import { firstLocaleOf } from '../query/fallback-locales.ts';
import { CALLER_KEY } from '../query/parse-filters.ts';
import { narrow, parseLocales, parseQuery, parseStatus, refinementOf } from '../query/parse-query.ts';
import { describeWindow, parseWindow } from '../query/parse-window.ts';
import { ALWAYS, fieldIs, type Condition, type Query, type Visibility } from '../query/tree.ts';
import { View } from '../query/view.ts';
import { parseAggregation, type AggregateParams } from '../query/parse-aggregate.ts';
import { aggregateRows } from '../read/aggregate.ts';
import { presentSelected } from '../read/present.ts';
import { countRows, lookUpRows, selectRows } from '../read/select.ts';
import { SCALARS } from '../schema/scalars.ts';
import type { Call } from '../write/call.ts';
import type { FindOneParams, OperationCall, Page } from './params.ts';

/** A guard holds the caller to its fields. Filters that the app's own code adds may use any. */
export function queryOf(
  call: OperationCall,
  params: FindParams,
  original: FindParams | undefined = call.original,
): Query {
  const access = accessOf(call.guard, 'read', call.model);
  if (!access.allowed) throw new errors.ForbiddenError(`You may not read ${call.model.uid}.`);
  if (!original) return parseQuery(access, params);
  const { fields, populate } = original;
  return narrow(
    parseQuery(access, { ...params, filters: undefined, fields, populate }),
    parseMarkedFilters(access, params.filters),
  );
}

const namesLocale = (filters: unknown): boolean =>
  isRecord(filters) && (filters.locale !== undefined || namesLocale(filters[CALLER_KEY]));

/** As in Strapi, a filter on the locale stands in for the default one. */
async function localeCondition({ engine, model, guard }: Call, params: FindParams): Promise<Condition> {
  const { locale, fallbackLocale, filters } = params;
  if (!model.localized || (locale == null && namesLocale(filters))) return ALWAYS;
  const access = accessOf(guard, 'read', model);
  const locales = parseLocales(locale, access.defaultLocale(await engine.locales()));
  if (fallbackLocale != null) return firstLocaleOf(access, locales, fallbackLocale);
  return locales ? fieldIs(model, 'locale', locales) : ALWAYS;
}

export function documentIdOf(params: { documentId?: unknown }): string {
  const documentId = SCALARS.string.read(params.documentId);
  if (typeof documentId !== 'string')
    throw new errors.ValidationError('documentId is missing. Give the id of the document, as text.');
  return documentId;
}

/** Runs a read between its lifecycle hooks, which may change it through `params.where` and change its result. */
export async function withReadHooks<Result>(
  call: OperationCall,
  operation: Operation,
  params: FindParams,
  read: (query: Query) => Promise<Result>,
): Promise<Result> {
  const { lifecycles } = call.engine;
  if (!lifecycles.hasHooks(call.model, operation)) return read(queryOf(call, params));
  const needsMarking = call.guard && !call.original;
  const where = needsMarking
    ? markCallerFilters(accessOf(call.guard, 'read', call.model), params.filters)
    : params.filters;
  const event = {
    where: copyOf(where) ?? {},
    populate: copyOf(params.populate),
    orderBy: copyOf(params.sort),
  };
  const afterHooks = await lifecycles.before(call.model, operation, event);
  const { where: filters, populate, orderBy: sort } = event;
  const result = await read(
    call.guard
      ? queryOf(call, { ...params, filters }, call.original ?? params)
      : queryOf(call, { ...params, filters, populate, sort }),
  );
  await afterHooks(result);
  return result;
}

export async function readDocuments(
  { engine }: Call,
  query: Query,
  visibility: Visibility,
  withState?: boolean,
): Promise<Document[]> {
  return presentSelected(engine, { query, visibility, withState }, await selectRows(engine.db, query, visibility));
}

export function findMany(call: OperationCall, params: FindParams): Promise<Document[]> {
  return withReadHooks(call, 'FindMany', params, async (query) =>
    readDocuments(
      call,
      narrow(query, await localeCondition(call, params)),
      parseStatus(params.status),
      params.withState,
    ),
  );
}

export function findFirst(call: OperationCall, params: FindParams): Promise<Document | null> {
  return withReadHooks(call, 'FindOne', params, async (query) => {
    const first = { ...narrow(query, await localeCondition(call, params)), limit: 1 };
    return (await readDocuments(call, first, parseStatus(params.status), params.withState))[0] ?? null;
  });
}

export function findOne(call: OperationCall, params: FindOneParams): Promise<Document | null> {
  const { engine, model } = call;
  return withReadHooks(call, 'FindOne', params, async (query) => {
    const visibility = parseStatus(params.status);
    const documentId = documentIdOf(params);
    const one = narrow(query, fieldIs(model, 'documentId', documentId), await localeCondition(call, params));
    const rows = (await lookUpRows(engine.db, { documentId, ...one }, visibility)).sort((a, b) => a.id - b.id);
    return (
      (await presentSelected(engine, { query, visibility, withState: params.withState }, rows.slice(0, 1)))[0] ?? null
    );
  });
}

/** Reads more of the rows with these ids, which may be of either status. It runs no hooks. */
export async function populateRows(call: OperationCall, ids: number[], params: FindParams): Promise<Document[]> {
  const query = queryOf(call, params);
  const rows = await lookUpRows(call.engine.db, narrow(query, fieldIs(call.model, 'id', ids)), 'any');
  return presentSelected(call.engine, { query, visibility: parseStatus(params.status) }, rows);
}

export function count(call: OperationCall, params: FindParams): Promise<number> {
  return withReadHooks(call, 'Count', params, async (query) =>
    countRows(
      call.engine.db,
      narrow(query, await localeCondition(call, params)),
      parseStatus(params.status),
      refinementOf(params)?.countUpTo,
    ),
  );
}

export const hasListHooks = ({ engine, model }: Call): boolean =>
  engine.lifecycles.hasHooks(model, 'FindMany') || engine.lifecycles.hasHooks(model, 'Count');

/** Does `findMany` and `count` with one parse of the query. It runs no hooks, so callers check `hasListHooks` first. */
export async function findAndCount(call: OperationCall, params: FindParams): Promise<[Document[], number]> {
  const query = narrow(queryOf(call, params), await localeCondition(call, params));
  const status = parseStatus(params.status);
  return Promise.all([readDocuments(call, query, status, params.withState), countRows(call.engine.db, query, status)]);
}

export const pageOf = (params: FindParams, [results, total]: [Document[], number]): Page => ({
  results,
  pagination: describeWindow(parseWindow(params), true, total) as Page['pagination'],
});

export function aggregate(call: OperationCall, params: AggregateParams): Promise<Row[]> {
  return withReadHooks(call, 'Count', { ...params, sort: undefined }, async (query) => {
    const aggregation = parseAggregation(new View(query.access), params);
    return aggregateRows(
      call.engine.db,
      narrow(query, await localeCondition(call, params)),
      aggregation,
      parseStatus(params.status),
    );
  });
}
