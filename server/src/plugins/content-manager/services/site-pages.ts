// The tools that look at the whole site go through one type after another, each in the order of its documentIds.
import { setImmediate } from 'node:timers/promises';
import { errors, type McpCallContext } from 'mortise-cms/internal';
import { bytesOf, resultLimit, type Row } from '../../../shared/result-size.ts';
import { readTitle } from '../../../shared/titles.ts';
import { findTypeByName, permittedTypes, type GuardedType } from './guarded-type.ts';

export const DEFAULT_PAGE_SIZE = 50;
/** This much of a result is reserved for everything but its rows. */
export const FRAME_BYTES = 6000;
/** A page ends after this long with what it has, well before the call would time out. */
export const PAGE_MS = 30_000;

export interface PageArgs {
  cursor?: string;
  pageSize?: number;
}

export interface SitePage {
  results: Row[];
  nextCursor?: string;
}

/** These are the rows of one document. */
export interface DocumentRows {
  documentId: string;
  rows: (Row & { locale?: string | null })[];
}

export const typesToSearch = (call: McpCallContext, name: string | undefined): GuardedType[] => {
  const types = permittedTypes(call, ['read']);
  const named = name === undefined ? undefined : findTypeByName(call, name, ['read']);
  if (named && !types.includes(named))
    throw new errors.ValidationError('This does not look into files. Leave out "type".');
  return named ? [named] : types;
};

/** A cursor names a type and the last document that is done. It may add the next one, and how many of its rows are done. */
export function typesFrom(
  types: readonly GuardedType[],
  cursor?: string,
): { type: GuardedType; after?: string; split?: string; skip?: number }[] {
  const [, slug, after, split, skip] = /^([^/]+)\/([\w.~-]*)(?:\/([\w.~-]+)\/(\d+))?$/.exec(cursor ?? '') ?? [];
  const first = cursor === undefined ? 0 : types.findIndex((type) => type.slug === slug);
  if (first < 0)
    throw new errors.ValidationError(
      '"cursor" must be the nextCursor of the last page, with the same other arguments.',
    );
  return types
    .slice(first)
    .map((type, index) => (index === 0 ? { type, after, split, skip: Number(skip ?? 0) } : { type }));
}

async function nameOf(type: GuardedType, documentId: string, locale?: string | null): Promise<Row | undefined> {
  const found = await readTitle(type.documents, type.view(), { documentId, locale: locale ?? undefined });
  return found && { type: type.slug, documentId, title: found.title };
}

async function namedRows(type: GuardedType, { documentId, rows }: DocumentRows): Promise<Row[]> {
  const names = new Map<unknown, Row | undefined>();
  for (const { locale } of rows) if (!names.has(locale)) names.set(locale, await nameOf(type, documentId, locale));
  return rows.flatMap((row) => {
    const name = names.get(row.locale);
    return name ? { ...name, ...row, locale: row.locale ?? undefined } : [];
  });
}

/**
 * Fills one page, by count and by size, from what `search` yields for each type. It splits only a document that is too
 * large for a page, so a caller who fixes each page before asking for the next misses nothing.
 */
export async function sitePage(
  call: McpCallContext,
  types: readonly GuardedType[],
  { cursor, pageSize = DEFAULT_PAGE_SIZE }: PageArgs,
  search: (
    type: GuardedType,
    options: { after?: string; signal: AbortSignal; stopsAt(id: string): boolean },
  ) => AsyncIterable<DocumentRows>,
): Promise<SitePage> {
  const results: Row[] = [];
  const deadline = Date.now() + PAGE_MS;
  let room = resultLimit(call.strapi) - FRAME_BYTES;
  for (let { type, after = '', split, skip = 0 } of typesFrom(types, cursor)) {
    let nextCursor: string | undefined;
    const stopsAt = (documentId: string): boolean => {
      if (Date.now() > deadline) nextCursor = `${type.slug}/${documentId}`;
      return nextCursor !== undefined;
    };
    for await (const document of search(type, { after, signal: call.signal, stopsAt })) {
      const done = document.documentId === split ? skip : 0;
      const rows = (await namedRows(type, document)).slice(done);
      const fitting = rows.slice(0, pageSize - results.length).filter((row) => (room -= bytesOf(row) + 1) >= 0).length;
      if (fitting < rows.length) {
        if (results.length > 0) return { results, nextCursor: `${type.slug}/${after}` };
        const count = Math.max(fitting, 1);
        return {
          results: rows.slice(0, count),
          nextCursor: `${type.slug}/${after}/${document.documentId}/${done + count}`,
        };
      }
      if (rows.length === 0) continue;
      results.push(...rows);
      after = document.documentId;
      await setImmediate();
    }
    if (nextCursor) return { results, nextCursor };
  }
  return { results };
}
