import { errors } from '../utils/index.ts';
import type { Dialect } from './dialect.ts';
import type { SqlValue } from './driver.ts';

const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

export const isDeadlock = (error: unknown): boolean => codeOf(error) === '40P01';

const UNIQUE_CODES: unknown[] = ['23505', 'SQLITE_CONSTRAINT_UNIQUE', 'SQLITE_CONSTRAINT_PRIMARYKEY'];

export const isUniqueViolation = (error: unknown): error is Error => UNIQUE_CODES.includes(codeOf(error));

export const isIndexOverflow = (error: unknown): boolean =>
  codeOf(error) === '54000' && (error as Error).message.includes('index');

/** PostgreSQL takes no NUL in text. The caller is told before the statement can fail the batch that it would join. */
export function nulError(dialect: Dialect, params: readonly SqlValue[]): Error | undefined {
  if (dialect.name !== 'postgres') return undefined;
  if (!params.some((value) => typeof value === 'string' && value.includes('\0'))) return undefined;
  return new errors.ValidationError('A text holds a NUL character, which the database cannot take. Remove it.');
}
