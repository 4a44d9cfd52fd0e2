import type { Readable } from 'node:stream';
import type { Values } from '../content/index.ts';
import { errors, isRecord } from '../utils/index.ts';
import type { FileObject, FileStorage, Site } from './site.ts';

export const fileNameOf = ({ hash, ext }: FileObject): string => `${hash}${ext ?? ''}`;

/** Lists a file's row and then its formats, which the caller may change in place. */
export function objectsOf(row: Values): { format?: string; object: FileObject }[] {
  const formats = Object.entries(isRecord(row.formats) ? row.formats : {}).filter(([, object]) => isRecord(object));
  return [
    { object: row as FileObject },
    ...formats.map(([format, object]) => ({ format, object: object as FileObject })),
  ];
}

export async function readIfPresent(files: FileStorage, object: FileObject): Promise<Readable | undefined> {
  try {
    return await files.read(object);
  } catch (error) {
    if (error instanceof errors.NotFoundError) return undefined;
    throw error;
  }
}

/**
 * Call it after opening the bytes at an object's address. If the file was deleted or replaced since its row was read,
 * those are missing or another's, and this gives the right ones.
 */
export async function readRetained(
  { files, retention }: Pick<Site, 'files' | 'retention'>,
  file: Values,
  format: string | undefined,
): Promise<Readable | undefined> {
  const copy = await retention.copyOf(file, format);
  return copy && readIfPresent(files, copy);
}
