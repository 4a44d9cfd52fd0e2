import type { Readable } from 'node:stream';
import type { Content, Values } from '../content/index.ts';
import type { Database } from '../database/index.ts';

export const LOCALE_UID = 'plugin::i18n.locale';

/** A file, or one of its `formats`. Its bytes are stored under `hash` and `ext`. */
export interface FileObject {
  hash: string;
  ext?: string | null;
  url?: string;
  provider?: string;
  [detail: string]: unknown;
}

export interface FileStorage {
  readonly providerName: string;
  /** Whether `read` finds bytes by `hash` and `ext` alone. Otherwise it fetches the object's `url`. */
  readonly readsByName: boolean;
  /** Throws `NotFoundError` when the bytes are missing. */
  read(object: FileObject): Promise<Readable>;
  /** Gives the object with its new `url`. */
  write(object: FileObject, bytes: Readable): Promise<FileObject>;
}

/** The media library keeps the bytes of deleted and replaced files. */
export interface FileRetention {
  /** Finds the copy of this row's bytes, which is made before those at its address change. */
  copyOf(file: Values, format?: string): Promise<FileObject | undefined>;
  /** Lists deleted and replaced files whose bytes have no copy yet. */
  uncopied(): Promise<Values[]>;
}

/** These bytes are stored ahead of their file's row. */
export interface PendingUpload {
  fileHash: string;
  object: FileObject;
}

export interface PendingUploads {
  /** Call it outside the transaction, so that the record survives a crash. */
  register(pendingUploads: PendingUpload[]): Promise<void>;
  /** Keeps every sweep waiting until the transaction ends. */
  lock(): void;
  /** Removes those whose file has no row. A running server does this too. */
  sweep(): Promise<void>;
}

/** The media library takes in the files and folders of an imported change set. Call both inside that set. */
export interface SetImport {
  /** Gives the fields that describe the stored bytes. `pathOf` gives the path of a format, and "" is the original. */
  storeFile(file: Values, pathOf: (format: string) => string | undefined): Promise<Values>;
  /** Gives staged folders and files, by documentId, their places in this site's tree. */
  place(staged: { folders: string[]; files: string[] }): Promise<void>;
}

export interface Setting {
  key: string;
  environment: string;
  tag: string;
  value: unknown;
}

export interface Webhook {
  name: string;
  url: string;
  headers: Record<string, string>;
  events: string[];
  contentTypeEvents?: Record<string, string[]>;
  isEnabled: boolean;
}

export interface WebhookStore {
  findWebhooks(): Promise<(Webhook & { id: string })[]>;
  /** Throws `ValidationError` for one that it cannot keep. */
  createWebhook(webhook: Webhook): Promise<unknown>;
  updateWebhook(id: string, webhook: Webhook): Promise<unknown>;
  deleteWebhook(id: string): Promise<unknown>;
}

/** This gives what each of Strapi's ids has become. */
export type AdminIds = ReadonlyMap<number, { id: number; documentId: string }>;

export interface Site {
  db: Database;
  content: Content;
  files: FileStorage;
  retention: FileRetention;
  pendingUploads: PendingUploads;
  setImport: SetImport;
  settings: { entries(): Promise<Setting[]>; set(setting: Setting): Promise<void> };
  webhooks: WebhookStore | undefined;
  setDefaultLocale(code: string): Promise<void>;
  importAdmins(source: {
    entries: ReadonlyMap<string, Values[]>;
    count(what: string): void;
    note(text: string): void;
  }): Promise<{ users: AdminIds; roles: AdminIds }>;
}
