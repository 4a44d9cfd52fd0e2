import type { Format, SqlValue, TableShape } from '../../database/index.ts';
import type { Site } from '../site.ts';

export const MANIFEST = 'mortise-backup.json';
export const BACKUP_VERSION = 1;
export const UPLOADS = 'uploads';
/** Of the folder, among the uploads, where a restore unpacks them. */
export const STAGING_PREFIX = '.restoring-';

/** The first file of a backup. The rows of its nth table follow as JSON Lines in the folder `table<n>`, then the uploads. */
export interface Manifest {
  version: number;
  createdAt: string;
  formats: Format[];
  /** How the content tables are laid out, which only the content engine can read. */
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
