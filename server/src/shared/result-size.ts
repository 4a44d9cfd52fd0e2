import { ai, type Core, type McpToolSuccess } from 'mortise-cms/internal';
import { settingsOf } from './settings.ts';

export type Row = Record<string, unknown>;

/** This tells the caller which fields a result lacks. */
export interface Omitted {
  fields: string[];
  howToRead: string;
}

/** Without these, the rest of a row could not be asked for. */
const IDENTIFYING = new Set(['id', 'documentId', 'locale', 'status', '_partial']);
/** This much is reserved for `howToRead`. */
const ADVICE_BYTES = 1500;

/** Gives the most bytes that a tool's result may have. A script's calls have no limit, since no model reads them. */
export const resultLimit = (strapi: Core.Strapi): number =>
  strapi.ai.mcp.currentCall()?.isInScript ? Infinity : settingsOf(strapi).maxResultBytes;

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? '');

/** Counts the bytes that these fields of these rows add to a result. */
export function weightOf(rows: readonly Row[], fields: readonly string[]): number {
  let bytes = 0;
  for (const row of rows) for (const name of fields) if (name in row) bytes += name.length + 4 + bytesOf(row[name]);
  return bytes;
}

/** Picks the largest fields, as many as it takes to save `excess` bytes. */
function heaviestFields(rows: readonly Row[], excess: number): string[] {
  const names = [...new Set(rows.flatMap(Object.keys))].filter((name) => !IDENTIFYING.has(name));
  const weighed = names.map((name) => ({ name, bytes: weightOf(rows, [name]) })).sort((a, b) => b.bytes - a.bytes);
  const chosen: string[] = [];
  for (const { name, bytes } of weighed) {
    if (excess < 0) break;
    chosen.push(name);
    // The name is then listed, and repeated in the advice.
    excess -= bytes - 3 * (name.length + 5);
  }
  return chosen;
}

/**
 * Makes the result for `value` within the limit. `rows` are objects inside `value`; their largest fields are removed until it
 * fits, and `omitted` says so. Every row stays, so paging skips nothing, and no value is cut short.
 * `howToRead` runs while the rows are still whole.
 */
export function resultWithinLimit<Value extends object>(
  strapi: Core.Strapi,
  value: Value & { omitted?: Omitted },
  rows: readonly Row[],
  howToRead: (fields: string[]) => string,
): McpToolSuccess<Value> {
  const json = JSON.stringify(value);
  const excess = Buffer.byteLength(json) - resultLimit(strapi);
  const fields = excess < 0 ? [] : heaviestFields(rows, excess + ADVICE_BYTES);
  if (fields.length === 0) return ai.mcp.jsonResult(value, json);

  const advice = `Left out to keep the result small: ${fields.join(', ')}. ${howToRead(fields)}`;
  for (const row of rows) for (const name of fields) delete row[name];
  const earlier = value.omitted;
  return ai.mcp.jsonResult({
    ...value,
    omitted: {
      fields: [...new Set([...(earlier?.fields ?? []), ...fields])],
      howToRead: earlier ? `${earlier.howToRead} ${advice}` : advice,
    },
  });
}
