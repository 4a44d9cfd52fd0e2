import type { Document, FindParams, SelectParams, Status, UnpublishedLink } from '../query/params.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import type { Call } from '../write/call.ts';
import type { WriteOptions } from '../write/edit-row.ts';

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
  /** A code, several, or "*" for all. The default locale when left out. */
  locale?: string | readonly string[] | null;
  /** Only versions that match are acted on. */
  filters?: FindParams['filters'];
  /** Refuses the write unless the draft is still at this version. */
  expectedVersion?: number;
}

export interface PublishParams extends DocumentParams {
  /** A revision that was live once. It goes live again as it was, and the draft stays as it is. */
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

/** The rows that an operation wrote or removed. */
export interface Written {
  documentId: string;
  rows: StoredRow[];
  /** The document is new, and has no other row. */
  isSole?: boolean;
  /** By the locale of the row that was written. */
  unpublishedLinks?: Map<string, UnpublishedLink[]>;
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
  /** The parameters as a guarded caller gave them, if the app has middlewares that may have changed them since. */
  original?: FindParams & { data?: Values };
}
