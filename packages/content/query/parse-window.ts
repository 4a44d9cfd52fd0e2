import { errors } from '../../utils/index.ts';
import { SCALARS } from '../schema/scalars.ts';
import type { PageParams } from './params.ts';
import type { Window } from './tree.ts';

export type Pagination = Partial<Record<keyof PageParams | 'pageCount' | 'total', number>>;

export const DEFAULT_PAGE_SIZE = 25;

function readNumber(params: PageParams, name: keyof PageParams, least: number): number | undefined {
  if (params[name] == null) return undefined;
  const number = SCALARS.integer.read(params[name]);
  if (number === undefined || number < least)
    throw new errors.PaginationError(`Invalid ${name}. Give a whole number of at least ${least}.`);
  return number;
}

/** Takes either `page` and `pageSize`, or `start` and `limit`. With neither, or a limit of -1, there is no limit. */
export function parseWindow(params: PageParams): Window {
  const [page, pageSize] = [readNumber(params, 'page', 1), readNumber(params, 'pageSize', 1)];
  const [start, limit] = [readNumber(params, 'start', 0), readNumber(params, 'limit', -1)];
  if (page === undefined && pageSize === undefined)
    return { offset: start ?? 0, limit: limit === -1 ? undefined : limit };
  if (start !== undefined || limit !== undefined)
    throw new errors.PaginationError(
      'Cannot use both page & offset pagination in the same query. Give page and pageSize, or start and limit.',
    );
  const size = pageSize ?? DEFAULT_PAGE_SIZE;
  return { offset: Math.min(((page ?? 1) - 1) * size, Number.MAX_SAFE_INTEGER), limit: size };
}

export function describeWindow({ offset, limit = -1 }: Window, inPages: boolean, total?: number): Pagination {
  if (!inPages) return total === undefined ? { start: offset, limit } : { start: offset, limit, total };
  const page = offset / limit + 1;
  if (total === undefined) return { page, pageSize: limit };
  return { page, pageSize: limit, pageCount: Math.ceil(total / limit), total };
}
