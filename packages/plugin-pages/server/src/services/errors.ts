import { errors } from 'mortise-cms';

/** Throws in the shape of the engine's validation errors, so that a form shows the message at the field. */
export function rejectField(field: string, message: string): never {
  throw new errors.ValidationError(message, { errors: [{ path: [field], message, name: 'ValidationError' }] });
}

/** Gives the message of an error that the caller can act on, and throws any other again. */
export function messageForCaller(error: unknown): string {
  if (error instanceof errors.ApplicationError && error.status < 500) return error.message;
  throw error;
}
