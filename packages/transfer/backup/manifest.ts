import type { Format, SqlValue, TableShape } from '../../database/index.ts';
import type { Site } from '../site.ts';

export const MANIFEST = 'mortise-backup.json';
export const BACKUP_VERSION = 1;
export const UPLOADS = 'uploads';
/** A restore unpacks uploads into a folder with this prefix. */
export const STAGING_PREFIX = '.restoring-';

/** A backup starts with this. Its nth table follows as JSON Lines in the folder `table<n>`, and then the uploads. */
export interface Manifest {
  version: number;
  createdAt: string;
  formats: Format[];
  /** Only the content engine can read these table layouts. */
  layouts: unknown[];
  tables: TableShape[];
}

export interface Installation extends Pick<Site, 'db' | 'content' | 'files' | 'retention'> {
  uploadsDir: string;
}

export type Portable = Exclude<SqlValue, Buffer> | { base64: string };

export const toPortable = (value: SqlValue): Portable =>
  Buffer.isBuffer(value) ? { base64: value.toString('base64') } : value;

export const fromPortable = (value: Portable): SqlValue =>
  typeof value === 'object' && value !== null ? Buffer.from(value.base64, 'base64') : value;
