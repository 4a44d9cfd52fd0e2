import type { Condition } from './tree.ts';

export type { Condition };
export type Filters = Record<string, unknown>;
export type Status = 'draft' | 'published';
export type Sort = string | Record<string, unknown> | readonly (string | Record<string, unknown>)[];
export type Populate = string | readonly string[] | Record<string, unknown>;

/**
 * Given in `populate` as a field's options, it reads the field once for each key, with that key's options, and puts the
 * results under the keys. It is a class so that no request can spell it.
 */
export class Aliases {
  readonly byKey: Readonly<Record<string, object>>;
  /** It applies to the documents that a relation leads to. */
  readonly publicationFilter: string | undefined;

  constructor(byKey: Record<string, object>, publicationFilter?: string) {
    this.publicationFilter = publicationFilter;
    this.byKey = Object.freeze(byKey);
    Object.freeze(this);
  }
}

export interface SelectParams {
  fields?: string | readonly string[];
  populate?: Populate;
  /** Adds `_state`: the version, the status, and the document's other versions. */
  withState?: boolean;
}

export interface PageParams {
  page?: number | string;
  pageSize?: number | string;
  start?: number | string;
  limit?: number | string;
}

export interface FindParams extends SelectParams, PageParams {
  filters?: Filters | readonly Filters[];
  sort?: Sort;
  /** Matches any text field. */
  _q?: string;
  /** A code, several, or "*" for all. The default locale when left out. */
  locale?: string | readonly string[] | null;
  /** A document that lacks `locale` is read in the first of these that it has. */
  fallbackLocale?: string | readonly string[] | null;
  /** The default is "draft". */
  status?: Status;
  /** Such as "never-published" or "modified". */
  publicationFilter?: string;
  /** Keeps documents that have, or have no, published version in any locale. */
  hasPublishedVersion?: boolean | string;
  /** @internal Built-in plugins add a condition, or stop a count early. It is a function so that no request can spell it. */
  _refine?: () => { where: Condition; countUpTo?: number };
}

export interface Document {
  id: number;
  documentId: string;
  _state?: DocumentState;
  // oxlint-disable-next-line typescript/no-explicit-any -- fields depend on the app's schema, as in Strapi's types
  [field: string]: any;
}

export interface VersionSummary {
  id: number;
  documentId: string;
  locale: string | null;
  status: Status | 'modified';
  createdAt: string;
  updatedAt: string;
  /** A draft has null. */
  publishedAt: string | null;
}

export interface DocumentState {
  /** What `expectedVersion` is compared with. */
  version: number;
  /** A draft is "published" while it equals its published version, and "modified" once it differs. */
  status: Status | 'modified';
  /** The document's other locales and statuses, as far as the caller may read them. */
  others: VersionSummary[];
  /** After a write, the links that it should have made live and could not. */
  unpublishedLinks?: UnpublishedLink[];
}

/** A link that was changed from its inverse side, and whose owner does not have the change in what is live. */
export interface UnpublishedLink {
  /** The inverse side. */
  field: string;
  /** The owner's type. */
  type: string;
  /** It is left out if the caller may not read the owner. */
  documentId?: string;
  locale?: string;
  change: 'added' | 'removed';
  reason: string;
}
