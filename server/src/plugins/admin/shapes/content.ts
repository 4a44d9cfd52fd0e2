import type { SetName } from './activity.ts';
import type { FieldChange } from './difference.ts';

export type Values = Record<string, unknown>;
export type Status = 'draft' | 'modified' | 'published';

export interface ContentType {
  uid: string;
  name: string;
  description?: string;
  isSingle: boolean;
  hasDrafts: boolean;
  /** These are the locales that the admin may read, the default first. A type that is not localized has none. */
  locales: { code: string; name: string }[];
  canCreate: boolean;
}

/** Describes a field of the form, for one admin and one document. */
export interface FieldSpec {
  name: string;
  type: string;
  editable: boolean;
  many: boolean;
  /** The field has one value for all locales. */
  shared: boolean;
  required?: boolean;
  description?: string;
  min?: number | string;
  max?: number | string;
  maxLength?: number;
  enum?: string[];
  targetField?: string;
  allowedTypes?: string[];
  /** The field is shown while this JSON Logic rule holds for the values beside it. */
  visibleIf?: unknown;
  customField?: string;
  link?: {
    uid: string;
    localized: boolean;
    /** A target can be linked from one document only. */
    exclusive: boolean;
    /** On the inverse side, this names the target's field that holds the links, and how many links are loaded. */
    inverse?: { name: string; limit: number };
  };
  components?: ComponentSpec[];
  /** Items have fields that the admin may not read or change, so none can be removed. */
  keepsItems?: boolean;
}

export interface ComponentSpec {
  uid: string;
  name: string;
  fields: FieldSpec[];
  defaults: Values;
}

export interface DocumentLink {
  documentId: string;
  locale: string | null;
  title: string;
  /** The target is not published, so readers do not see the link. */
  isDraft?: boolean;
}

export interface OpenDocument {
  documentId: string | null;
  locale: string | null;
  titleField: string;
  fields: FieldSpec[];
  values: Values;
  /** This is null until the document is first saved in this locale. */
  saved: { version: number; status: Status; updatedAt: string; updatedBy?: string; publishedAt?: string } | null;
  /** This has the document's status in each of its locales. */
  locales: Record<string, Status>;
  can: Record<'save' | 'publish' | 'delete', boolean>;
  /** Links were changed from this document's side, and publishing it would make them live. */
  hasLinksToPublish: boolean;
  /** The app has a handler that may give the document's address on its site. */
  hasPreview: boolean;
  /** After a write, this has a sentence for each link that could not be published. */
  unpublishedLinks?: string[];
}

export interface ListField {
  /** The path has dots where it leads into a relation or a component. */
  path: string;
  type: string;
  enum?: string[];
}

export interface ListFilter {
  path: string;
  operator: string;
  value: string;
}

export interface ListRow extends DocumentLink {
  id: number;
  status: Status;
  updatedAt: string;
  /** A column that leads through a list has the first few of its values. */
  cells: Values;
  translations?: { missing: string[]; outdated: string[] };
}

export interface DocumentList {
  titleField: string;
  columns: ListField[];
  /** These fields can be filtered by, and shown as columns. */
  filterable: ListField[];
  rows: ListRow[];
  total: number;
  /** Counting stopped at `total`, and more documents match. */
  hasMore: boolean;
  pageCount: number;
  can: Record<'publish' | 'delete', boolean>;
}

export type BulkAction = 'publish' | 'unpublish' | 'delete';

/** Describes one action on many documents, while it runs and afterwards. */
export interface BulkRun {
  id: number;
  action: BulkAction;
  changeSet?: SetName;
  state: 'waiting' | 'running' | 'done' | 'failed' | 'cancelled';
  /** This says why the whole run failed. */
  error: string | null;
  total: number;
  handled: number;
  outcome?: {
    changed: number;
    unchanged: number;
    failed: number;
    pageCount: number;
    /** This is one page. A document that is gone, or hidden from the admin, has no link. */
    failures: { id: number; link?: DocumentLink; reason: string }[];
  };
}

export interface HistoryEntry {
  id: number;
  previousId: number | null;
  documentId: string;
  locale: string | null;
  action: string;
  at: string;
  /** This names a person, a token, or else the API that made the change. */
  by: string;
  /** The merge or the revert of a change set made it. */
  merge?: { set: SetName; by: string; isRevert: boolean };
  changedFields: string[];
}

export interface HistoryPage<Entry = HistoryEntry> {
  entries: Entry[];
  /** The next page takes this as its `before`. */
  next?: number;
}

export interface Comparison {
  fields: FieldChange[];
}

export interface Deletion extends HistoryEntry {
  title: string;
}
