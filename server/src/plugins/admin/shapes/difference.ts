/** An entry that is `kept` stands where it stood, relative to the others. */
export type EntryState = 'added' | 'removed' | 'moved' | 'kept';

/** Positions count from 1. An added entry has no `from`, and a removed one has no `to`. */
export interface ListEntry {
  state: EntryState;
  from?: number;
  to?: number;
}

export interface LinkChange extends ListEntry {
  uid: string;
  documentId: string;
  locale?: string;
  /** This is missing if the target is deleted, or the admin may not read it. */
  title?: string;
  /** The target is to be opened in this change set. */
  changeSet?: number;
  /** Only a file has these. The URL is that of its thumbnail, if it has one. */
  file?: { url: string; mime: string };
}

export interface ItemChange extends ListEntry {
  /** This names the item's component. */
  component: string;
  title?: string;
  fields: FieldChange[];
}

/** `unchanged` counts the entries that are left out since they stayed as they were. */
export type FieldChange = { name: string } & (
  | { kind: 'value'; type: string; before: unknown; after: unknown }
  | { kind: 'links'; isList: boolean; links: LinkChange[]; unchanged: number; notShown: number }
  | { kind: 'items'; isList: boolean; items: ItemChange[]; unchanged: number }
  | { kind: 'hidden' }
);
