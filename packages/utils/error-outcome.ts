import { ApplicationError } from './errors.ts';

export interface ExposedError extends Error {
  status: number;
  details?: unknown;
  headers?: Record<string, string>;
}

/**
 * Tells whether the caller may read an error: one of `errors`, or one that `ctx.throw` marks with `expose`. A status
 * alone is not enough, because an HTTP client's error has one too, and may hold an address and credentials.
 */
export function isExposed(error: unknown): error is ExposedError {
  if (error instanceof ApplicationError) return true;
  const { status, expose } = (error ?? {}) as { status?: unknown; expose?: unknown };
  return error instanceof Error && expose === true && typeof status === 'number' && status >= 400;
}

/** Gives the audit trail's outcome for an error, or undefined if its class says nothing about the cause. */
export function outcomeOf({ name, status }: ExposedError): 'forbidden' | 'not_found' | 'invalid' | undefined {
  if (status === 401 || status === 403 || status === 429) return 'forbidden';
  if (status === 404) return 'not_found';
  return status === 413 || name === 'ValidationError' || name === 'PaginationError' ? 'invalid' : undefined;
}
