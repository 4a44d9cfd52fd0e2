import pg from 'pg';
import type { SqlValue } from '../driver.ts';

export type Parser = (text: string) => unknown;

const { builtins } = pg.types;
const asText: Parser = (text) => text;
const PARSERS: Record<number, Parser> = {
  [builtins.INT8]: (text) => (Number.isSafeInteger(Number(text)) ? Number(text) : text),
  [builtins.NUMERIC]: Number,
  [builtins.DATE]: asText,
  [builtins.JSON]: asText,
  [builtins.JSONB]: asText,
  [builtins.TIMESTAMPTZ]: (text) =>
    text.endsWith('+00')
      ? `${text.slice(0, 10)}T${text.slice(11, 19)}.${text.slice(20, -3).padEnd(3, '0').slice(0, 3)}Z`
      : (pg.types.getTypeParser(builtins.TIMESTAMPTZ)(text) as Date).toISOString(),
};

/** Values come back as SQLite gives them: numbers as numbers; dates, times and JSON as text. */
export const parserFor = (oid: number): Parser => PARSERS[oid] ?? pg.types.getTypeParser(oid);

export const toWire = (value: SqlValue): string | Buffer | null =>
  value === null || typeof value === 'string' || Buffer.isBuffer(value) ? value : String(value);

export function numberParameters(sql: string): string {
  let count = 0;
  return sql.replace(/'[^']*'|"[^"]*"|\?/g, (token) => (token === '?' ? `$${++count}` : token));
}
