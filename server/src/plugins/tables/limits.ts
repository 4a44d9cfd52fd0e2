import { errors } from 'mortise-cms/internal';

const MB = 1024 * 1024;

export const LIMITS = {
  fileBytes: 200 * MB,
  /** This holds for one unpacked part of a workbook, and for the text of all cells together. */
  unpackedBytes: 1024 * MB,
  /** A part of a workbook may unpack to this many times its size, or to `rowBytes`. */
  packingRatio: 200,
  partsInWorkbook: 10_000,
  rows: 500_000,
  columns: 1000,
  rowBytes: 10 * MB,
  /** The header is looked for in this many rows that are not empty. */
  rowsAboveHeader: 50,
} as const;

export const megabytes = (bytes: number): string => `${bytes / MB} MB`;

export const invalid = (message: string): Error => new errors.ValidationError(message);

export const quoted = (text: string): string => `"${text.length > 60 ? `${text.slice(0, 60).toWellFormed()}…` : text}"`;
