// These types have a file without imports, because the admin panel compiles against them too.
export interface UsingDocument {
  type: string;
  /** The admin panel gets these two, to name the type and link to the document. */
  uid?: string;
  typeName?: string;
  documentId: string;
  locale?: string;
  title?: string;
  fields: string[];
  /** The published version has the use, and not only the draft. */
  live: boolean;
}

export interface UsedBy {
  documents: UsingDocument[];
  /** There are more than `documents` lists. */
  andMore?: true;
}
