import type { Request } from 'koa';
import qs from 'qs';
import { errors, messageOf } from '../../../utils/index.ts';
import type { MiddlewareFactory } from '../types.ts';

const LIMITS = { depth: 20, arrayLimit: 1000, parameterLimit: 2000 };

/** Throws past a limit rather than truncate, because a query that lost a filter would match too much. */
export function parseQuery(text: string, options?: qs.IParseOptions): object {
  try {
    return qs.parse(text, {
      strictNullHandling: true,
      ...LIMITS,
      ...options,
      strictDepth: true,
      throwOnLimitExceeded: true,
    });
  } catch (error) {
    throw new errors.ValidationError(`The parameters are past a limit. ${messageOf(error)}`);
  }
}

type RequestWithQuery = Request & { parsedQuery?: { text: string; query: object } };

export const query: MiddlewareFactory = (config: qs.IParseOptions, { strapi }) => {
  Object.defineProperty(strapi.server.app.request, 'query', {
    configurable: true,
    get(this: RequestWithQuery): object {
      const text = this.querystring;
      if (this.parsedQuery?.text !== text) this.parsedQuery = { text, query: parseQuery(text, config) };
      return this.parsedQuery.query;
    },
    set(this: RequestWithQuery, query: object): void {
      this.querystring = qs.stringify(query, { strictNullHandling: true });
      this.parsedQuery = { text: this.querystring, query };
    },
  });
};
