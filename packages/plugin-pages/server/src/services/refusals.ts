import { errors } from 'mortise-cms';

/** In the shape of the engine's own refusals, so that a form shows it at the field. */
export function refuse(field: string, message: string): never {
  throw new errors.ValidationError(message, { errors: [{ path: [field], message, name: 'ValidationError' }] });
}

/** The message of an error that the caller can act on. Any other is thrown again. */
export function reasonOf(error: unknown): string {
  if (error instanceof errors.ApplicationError && error.status < 500) return error.message;
  throw error;
}
