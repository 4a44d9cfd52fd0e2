import httpErrors from 'http-errors';

/** `ctx.throw` throws these. */
export const { HttpError } = httpErrors;

export type ErrorDetails = Record<string, unknown>;

/** The caller is shown this error's message and details, over HTTP and MCP alike. */
export class ApplicationError extends Error {
  override name: string = 'ApplicationError';
  status: number = 400;
  details: ErrorDetails;

  constructor(message: string = 'An application error occurred', details: ErrorDetails = {}) {
    super(message);
    this.details = details;
  }
}

function defineError(name: string, status: number, defaultMessage: string): typeof ApplicationError {
  return class extends ApplicationError {
    override name: string = name;
    override status: number = status;

    constructor(message: string = defaultMessage, details?: ErrorDetails) {
      super(message, details);
    }
  };
}

export class ValidationError extends defineError('ValidationError', 400, 'Invalid input') {}
export class PaginationError extends defineError('PaginationError', 400, 'Invalid pagination') {}
export class UnauthorizedError extends defineError('UnauthorizedError', 401, 'Unauthorized') {}
export class ForbiddenError extends defineError('ForbiddenError', 403, 'Forbidden access') {}
export class NotFoundError extends defineError('NotFoundError', 404, 'Entity not found') {}
export class ConflictError extends defineError('ConflictError', 409, 'Conflict') {}
export class PayloadTooLargeError extends defineError('PayloadTooLargeError', 413, 'Entity too large') {}
export class RateLimitError extends defineError('RateLimitError', 429, 'Too many requests, try again later') {}
export class NotImplementedError extends defineError('NotImplementedError', 501, 'Not implemented') {}
export class UnavailableError extends defineError('UnavailableError', 503, 'The server is busy, try again shortly') {}

interface YupError {
  name: string;
  message: string;
  path?: string;
  value?: unknown;
  inner?: YupError[];
}

export class YupValidationError extends ValidationError {
  constructor(error: YupError, message?: string) {
    const problems = (error.inner?.length ? error.inner : [error]).map((problem) => ({
      path: problem.path?.match(/[^.[\]"]+/g) ?? [],
      message: problem.message,
      name: problem.name,
      value: problem.value,
    }));
    super(message || error.message, { errors: problems });
  }
}

export class PolicyError extends ForbiddenError {
  override name: string = 'PolicyError';

  constructor(message: string = 'Policy Failed', details?: ErrorDetails) {
    super(message, details);
  }
}
