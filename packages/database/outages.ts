import { errors, type Logger } from '../utils/index.ts';

const LOG_EVERY_MS = 5000;

const MESSAGES = {
  unreachable: 'The database is busy or out of reach. Try again.',
  lost: 'The connection to the database was lost. Check whether a write was saved before you send it again.',
  slow: 'The database did not answer in time (statementTimeout in config/database). Check whether a write was saved before you send it again.',
  full: 'The database cannot write, most likely because its disk is full. Try again later.',
};
export type OutageKind = keyof typeof MESSAGES;

/** A failure of the database, and not of the statement. */
class Outage extends errors.UnavailableError {
  readonly kind: OutageKind;

  constructor(kind: OutageKind, cause: unknown) {
    super(MESSAGES[kind]);
    this.kind = kind;
    this.cause = cause;
  }
}

/** After these, a commit that was sent may have succeeded. */
export const leavesDoubt = (error: unknown): boolean =>
  error instanceof Outage && (error.kind === 'lost' || error.kind === 'slow');

export function outageKindOf(error: unknown): OutageKind | undefined {
  const { code = '', syscall, message = '' } = error as Partial<NodeJS.ErrnoException>;
  if (/^(SQLITE_FULL|SQLITE_IOERR|53100)/.test(code)) return 'full';
  if (code === '57014') return 'slow';
  // A broken connection, a server that is shutting down, or one that ended an idle transaction.
  if (syscall || /^(08|57P|25P03)/.test(code)) return 'lost';
  return !code && /Connection terminated|is not queryable/.test(message) ? 'lost' : undefined;
}

/** Tells callers of an outage with a 503, and the log of its cause, though not once for each caller. */
export class Outages {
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
