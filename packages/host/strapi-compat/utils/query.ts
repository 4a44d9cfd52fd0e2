import {
  FILTER_OPERATORS,
  parseWindow,
  PUBLICATION_FILTERS,
  type PageParams,
  type Values,
} from '../../../content/index.ts';
import type { SchemaDefinition, Unchecked } from '../../../kernel/index.ts';
import { errors, isRecord, toArray } from '../../../utils/index.ts';
import { contentTypes } from './content-types.ts';

const OPERATORS: Record<string, readonly string[]> = {
  group: ['$and', '$or'],
  array: ['$in', '$notIn', '$between'],
  cast: ['$not', '$in', '$notIn', '$between', '$eq', '$ne', '$gt', '$gte', '$lt', '$lte'],
  where: ['$not', ...FILTER_OPERATORS],
};

export const isOperatorOfType = (type: string, key: string, ignoreCase: boolean = false): boolean =>
  OPERATORS[type]?.some((name) => (ignoreCase ? name.toLowerCase() === key.toLowerCase() : name === key)) ?? false;

export const isOperator = (key: string, ignoreCase?: boolean): boolean =>
  Object.keys(OPERATORS).some((type) => isOperatorOfType(type, key, ignoreCase));

export const SHARED_QUERY_PARAM_KEYS: string[] =
  'filters sort fields populate status locale page pageSize start limit _q publicationFilter hasPublishedVersion'.split(
    ' ',
  );
export const ALLOWED_QUERY_PARAM_KEYS: string[] = [...SHARED_QUERY_PARAM_KEYS, 'pagination', 'count', 'ordering'];
export const RESERVED_INPUT_PARAM_KEYS: string[] = ['id', 'documentId'];

export const hasSort = (sort: unknown): boolean =>
  typeof sort === 'string' ? /(^|,)\s*[^\s:,]/.test(sort) : Object.values(sort ?? {}).some(hasSort);

export function parsePublicationFilter(value: unknown): string | undefined {
  if (value == null || PUBLICATION_FILTERS.includes(value as string)) return (value as string | null) ?? undefined;
  throw new errors.ValidationError(`Invalid publicationFilter. Use one of: ${PUBLICATION_FILTERS.join(', ')}.`);
}

export function parseHasPublishedVersionQueryParam(value: unknown): boolean | undefined {
  if (value == null) return undefined;
  if ([true, 'true', false, 'false'].includes(value as string)) return value === true || value === 'true';
  throw new errors.ValidationError('Invalid hasPublishedVersion. Use true or false.');
}

type Paging = Partial<Record<keyof PageParams, number>>;

interface PagingOptions {
  defaults?: { offset?: Paging; page?: Paging };
  /** -1 means that there is no limit. */
  maxLimit?: number;
}

const DEFAULT_LIMIT = 10;

export const pagination = {
  /** Gives the arguments with `start` and `limit` in place of any other way to page. */
  withDefaultPagination(args: Paging, { defaults = {}, maxLimit = -1 }: PagingOptions = {}): object {
    const { page, pageSize, start, limit, ...rest } = args;
    const clamp = (size: number = DEFAULT_LIMIT): number =>
      size === -1 ? maxLimit : Math.min(Math.max(size, 1), maxLimit === -1 ? Infinity : maxLimit);
    if ((page ?? pageSize) == null) {
      const first = Math.max(start ?? defaults.offset?.start ?? 0, 0);
      return { start: first, limit: clamp(limit ?? defaults.offset?.limit), ...rest };
    }
    if ((start ?? limit) != null)
      throw new errors.PaginationError('Cannot use both page & offset pagination in the same query');
    const size = clamp(pageSize == null ? defaults.page?.pageSize : Math.max(pageSize, 1));
    return { start: Math.max(((page ?? defaults.page?.page ?? 1) - 1) * size, 0), limit: size, ...rest };
  },

  transformPagedPaginationInfo(info: Paging, total: number): object {
    if ((info.page ?? info.start) == null) return { ...info, page: 1, pageSize: DEFAULT_LIMIT, pageCount: 1, total };
    const pageSize = (info.page == null ? info.limit : info.pageSize) ?? total;
    const page = info.page ?? Math.floor(info.start! / pageSize) + 1;
    return { page, pageSize, pageCount: pageSize > 0 ? Math.ceil(total / pageSize) : 0, total };
  },

  transformOffsetPaginationInfo(info: Paging, total: number): object {
    if ((info.page ?? info.start) == null) return { ...info, start: 0, limit: DEFAULT_LIMIT, total };
    const limit = (info.page == null ? info.limit : info.pageSize) ?? total;
    return { start: info.page == null ? info.start : (info.page - 1) * limit, limit, total };
  },
};

const namesIn = (value: Unchecked): Unchecked[] =>
  toArray(value).flatMap((entry) => (typeof entry === 'string' ? entry.split(',').map((name) => name.trim()) : entry));

function toOrder(sort: unknown): unknown {
  if (isRecord(sort)) return sort;
  return namesIn(sort).map((entry) => {
    if (typeof entry !== 'string') return entry;
    const [path = '', order = 'asc'] = entry.split(':');
    return path.split('.').reduceRight((inner: unknown, name) => ({ [name]: inner }), order);
  });
}

function toSelect(fields: unknown): string[] | undefined {
  const names = namesIn(fields);
  return names.includes('*') ? undefined : [...new Set(['id', 'documentId', ...names])];
}

function toPopulate(populate: unknown): unknown {
  if (populate === '*' || populate === true) return true;
  if (!isRecord(populate)) return namesIn(populate);
  return Object.fromEntries(
    Object.entries(populate).map(([name, options]) => [name, isRecord(options) ? toQuery(options) : options]),
  );
}

/** Renames the Content API's parameters to those of `strapi.db.query`, which checks them against the schema. */
function toQuery({ filters, sort, fields, populate, on, page, pageSize, start, limit, ...rest }: Values): Values {
  const window = parseWindow({ page, pageSize, start, limit } as PageParams);
  return {
    ...rest,
    ...(filters != null && { where: filters }),
    ...(sort != null && { orderBy: toOrder(sort) }),
    ...(fields != null && { select: toSelect(fields) }),
    ...(populate != null && { populate: toPopulate(populate) }),
    ...(on != null && { on: toPopulate(on) }),
    ...(page != null && { page: Number(page) }),
    ...(pageSize != null && { pageSize: Number(pageSize) }),
    ...(start != null && { offset: window.offset }),
    ...(limit != null && { limit: window.limit }),
  };
}

export const queryParams = {
  createTransformer: ({ getModel }: { getModel: (uid: string) => SchemaDefinition | undefined }) => ({
    transformQueryParams(uid: string, { status, ...params }: Values = {}): Values {
      const hasStatus = status != null && contentTypes.hasDraftAndPublish(getModel(uid));
      return { ...toQuery(params), ...(hasStatus && { filters: { publishedAt: { $null: status === 'draft' } } }) };
    },
    private_convertSortQueryParams: toOrder,
    private_convertFieldsQueryParams: toSelect,
    private_convertPopulateQueryParams: toPopulate,
    private_convertFiltersQueryParams: (filters: unknown) => filters,
    private_convertStartQueryParams: (start: number | string) => parseWindow({ start }).offset,
    private_convertLimitQueryParams: (limit: number | string) => parseWindow({ limit }).limit,
  }),
};
