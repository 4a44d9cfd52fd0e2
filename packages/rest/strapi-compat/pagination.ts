import { SCALARS, type PageParams } from '../../content/index.ts';
import { errors, isRecord } from '../../utils/index.ts';
import type { Settings } from '../content-api.ts';

function readNumber(given: Record<string, unknown>, name: string): number | undefined {
  if (given[name] == null) return undefined;
  const number = SCALARS.integer.read(given[name]);
  if (number === undefined) throw new errors.ValidationError(`Invalid pagination[${name}]. Give a whole number.`);
  return number;
}

/** Applies the defaults to `pagination`. As in Strapi, it brings numbers into range, where the engine would refuse them. */
export function clampPagination(pagination: unknown, settings: Settings): PageParams & { withCount: boolean } {
  const given = isRecord(pagination) ? pagination : {};
  const [page, pageSize, start, limit] = ['page', 'pageSize', 'start', 'limit'].map((name) => readNumber(given, name));
  const withCount = given.withCount === undefined ? settings.withCount : SCALARS.boolean.read(given.withCount);
  if (withCount === undefined) throw new errors.ValidationError('Invalid pagination[withCount]. Use true or false.');
  const wanted = limit === -1 ? Infinity : Math.max(pageSize ?? limit ?? settings.defaultLimit, 1);
  const size = Math.min(wanted, settings.maxLimit);
  if (start === undefined && limit === undefined) return { page: Math.max(page ?? 1, 1), pageSize: size, withCount };
  // The engine refuses a page that comes with an offset.
  return { page, pageSize, start: Math.max(start ?? 0, 0), limit: size === Infinity ? -1 : size, withCount };
}
