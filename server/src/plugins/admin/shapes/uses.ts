export interface UsingDocument {
  type: string;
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

/** What is about to be deleted: a media folder, or documents or files of one type. */
export type UsesQuestion = { folderId: number } | { uid: string; documentIds: string[]; locale?: string | null };
