import { Ambient } from './ambient.ts';
import type { ContentReads } from './cache-tags.ts';

/** Packages that know nothing of HTTP can read this much of the current request. */
export interface RequestFacts {
  /** A controller passes the caller's query to the document service, so a caller's limits hold for what it reads. */
  hasCallersQuery?: boolean;
  /** Settles when the large reads that the request has begun are loaded. */
  largeReads?: Promise<unknown>;
  /** A Content API request collects here what it reads, to tell caches. */
  reads?: ContentReads;
}

/** The server keeps the current request's koa context here. */
export const currentRequest = new Ambient<RequestFacts>();
