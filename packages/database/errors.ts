import { errors, type Logger } from '../utils/index.ts';
import type { Dialect } from './dialect.ts';
import type { SqlValue } from './driver.ts';

const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

export const busyError = (): Error =>
  new errors.UnavailableError('The database is busy with other writes. Try again shortly.');

export const unsyncedError = (): Error =>
  new errors.UnavailableError(
    'The database takes no writes until an earlier one has reached its disk. Check that disk.',
  );

export const isDeadlock = (error: unknown): boolean => codeOf(error) === '40P01';
export const isLockTimeout = (error: unknown): boolean => codeOf(error) === '55P03';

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

const LOG_EVERY_MS = 5000;

const MESSAGES = {
  unreachable: 'The database is busy or out of reach. Try again.',
  lost: 'The connection to the database was lost. Check whether a write was saved before you send it again.',
  slow: 'The database did not answer in time (statementTimeout in config/database). Check whether a write was saved before you send it again.',
  full: 'The database cannot write, most likely because its disk is full. Try again later.',
};
export type OutageKind = keyof typeof MESSAGES;

/** The database failed, and not the statement. */
class Outage extends errors.UnavailableError {
  readonly kind: OutageKind;

  constructor(kind: OutageKind, cause: unknown) {
    super(MESSAGES[kind]);
    this.kind = kind;
    this.cause = cause;
  }
}

export const mayHaveCommitted = (error: unknown): boolean =>
  error instanceof Outage && (error.kind === 'lost' || error.kind === 'slow');

export function outageKindOf(error: unknown): OutageKind | undefined {
  const { code = '', syscall, message = '' } = error as Partial<NodeJS.ErrnoException>;
  if (/^(SQLITE_FULL|SQLITE_IOERR|53100)/.test(code)) return 'full';
  if (code === '57014') return 'slow';
  // The connection broke, or the server is shutting down or has ended an idle transaction.
  if (syscall || /^(08|57P|25P03)/.test(code)) return 'lost';
  return !code && /Connection terminated|is not queryable/.test(message) ? 'lost' : undefined;
}

/** Turns an outage into a 503 for each caller, and logs its cause at intervals. */
export class OutageReporter {
  /** Until a server listens, errors go to an operator, who needs them as they are. */
  isServing = false;
  readonly #log: Logger;
  #loggedAt = -Infinity;

  constructor(log: Logger) {
    this.#log = log;
  }

  explain(error: unknown, kind: OutageKind | undefined = outageKindOf(error)): unknown {
    if (!kind || !this.isServing) return error;
    if (performance.now() - this.#loggedAt > LOG_EVERY_MS) {
      this.#loggedAt = performance.now();
      this.#log.error(`The database is unavailable (${kind})`, error);
    }
    return new Outage(kind, error);
  }
}
