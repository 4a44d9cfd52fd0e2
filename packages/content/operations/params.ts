import type { Document, FindParams, Populate, SelectParams, Status, UnpublishedLink } from '../query/params.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import type { HookResult } from '../strapi-compat/write-hooks.ts';
import type { Call } from '../write/call.ts';

export interface WriteOptions {
  data?: Values;
  /** Merge a single component even when it is given without its id. */
  merge?: boolean;
  /** Fill a uid field that has no value from its target field. */
  generateSlugs?: boolean;
  /** Limits the inverse sides whose changes go live in their owners to these fields, or with false to none. */
  relinksLive?: boolean | readonly string[];
  populate?: Populate;
}

export interface FindOneParams extends FindParams {
  documentId: string;
}

export interface CreateParams extends SelectParams, WriteOptions {
  locale?: string | null;
  /** "published" also publishes the result. */
  status?: Status;
}

export interface DocumentParams extends SelectParams {
  documentId: string;
  /** This is a code, several, or "*" for all. The default locale is used when it is left out. */
  locale?: string | readonly string[] | null;
  /** Only versions that match are acted on. */
  filters?: FindParams['filters'];
  /** Refuses the write unless the draft is still at this version. */
  expectedVersion?: number;
}

export interface PublishParams extends DocumentParams {
  /** This revision, which was published once, goes live again as it was. The draft stays as it is. */
  revisionId?: number;
}

export interface UpdateParams extends CreateParams {
  documentId: string;
  expectedVersion?: number;
}

export interface CloneParams extends DocumentParams, WriteOptions {}

export interface RestoreParams extends SelectParams {
  documentId: string;
  revisionId: number;
  expectedVersion?: number;
}

/** A row that an operation wrote or removed, with what the reply needs to know about it. */
export interface WrittenRow {
  row: StoredRow;
  hookResult?: HookResult;
  unpublishedLinks?: UnpublishedLink[];
}

export interface Written {
  documentId: string;
  rows: WrittenRow[];
  /** These are all the document's rows as the operation locked them. A written row may be missing or out of date here. */
  versions?: readonly StoredRow[];
}

export interface Entries {
  documentId: string;
  entries: Document[];
}

export interface Page {
  results: Document[];
  pagination: { page: number; pageSize: number; pageCount: number; total: number };
}

export interface OperationCall extends Call {
  /** These are a guarded caller's own parameters, from before the app's middlewares could change them. */
  original?: FindParams & { data?: Values };
}
