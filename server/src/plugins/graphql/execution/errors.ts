// Gives errors the shapes and codes that Strapi's clients know.
import { GraphQLError, type GraphQLFormattedError } from 'graphql';
import snakeCase from 'lodash/snakeCase.js';
import { errors, isExposed, withStrapiWording, type Core } from 'mortise-cms/internal';

/** The request is refused as a whole, before any of it runs. */
export class RequestError extends Error {
  readonly errors: readonly GraphQLError[];
  readonly status: number;

  constructor(code: string, problems: string | readonly GraphQLError[], status: number = 400) {
    super(code);
    this.status = status;
    this.errors = typeof problems === 'string' ? [new GraphQLError(problems)] : problems;
    for (const { extensions } of this.errors) extensions.code ??= code;
  }
}

function codeOf(error: Error): string {
  if (error instanceof errors.ForbiddenError || error instanceof errors.UnauthorizedError) return 'FORBIDDEN';
  return error instanceof errors.ValidationError ? 'BAD_USER_INPUT' : `STRAPI_${snakeCase(error.name).toUpperCase()}`;
}

/** Apps throw these for their callers to read. An error from a driver or a client has more properties, or another class. */
const isForCallers = (error: Error): boolean =>
  error instanceof GraphQLError ||
  error.name === 'GraphQLError' ||
  (error.constructor === Error && Object.keys(error).length === 0);

export function formatError(strapi: Core.Strapi, error: GraphQLError): GraphQLFormattedError {
  const code = 'INTERNAL_SERVER_ERROR';
  const { path } = error;
  const cause = path && (withStrapiWording(error.originalError) as Error | undefined);
  if (cause && isExposed(cause)) {
    const { name, message, details } = cause as Error & { details?: unknown };
    return { message, path, extensions: { code: codeOf(cause), error: { name, message, details } } };
  }
  if (!cause || isForCallers(cause)) return { ...error.toJSON(), extensions: { code, ...error.extensions } };
  strapi.log.error(`GraphQL failed at ${path.join('.')}`, cause);
  return { message: 'Internal Server Error', path, extensions: { code } };
}
