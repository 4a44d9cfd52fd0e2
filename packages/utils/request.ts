import { Ambient } from './ambient.ts';

/** What the packages that know nothing of HTTP may know of a request. */
export interface RequestFacts {
  /** A controller passes the caller's query to the document service, so a caller's limits hold for what it reads. */
  hasCallersQuery?: boolean;
  /** Settles when the large reads that the request has begun are loaded. */
  largeReads?: Promise<unknown>;
}

/** The request that is being answered, if any. The server keeps its koa context here. */
export const currentRequest = new Ambient<RequestFacts>();
