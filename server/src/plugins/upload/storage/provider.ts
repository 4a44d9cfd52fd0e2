import type { Readable } from 'node:stream';
import { errors } from 'mortise-cms/internal';

/** A file, and each of its `formats`, is stored as one object under `hash` and `ext`. */
export interface StoredObject {
  name: string;
  hash: string;
  ext?: string | null;
  mime: string;
  /** The unit is kilobytes. */
  size?: number;
  sizeInBytes?: number;
  width?: number | null;
  height?: number | null;
  path?: string | null;
  url?: string;
  previewUrl?: string | null;
  /** This defaults to the configured provider. */
  provider?: string;
  provider_metadata?: Record<string, unknown> | null;
  /** The object is not served. Give it a hash that nobody can guess, since a provider's package has no private place. */
  retained?: boolean;
}

/** A Strapi upload provider's `init` returns this. An upload sets `url` on the object that it is given. */
export interface Provider {
  uploadStream?(object: StoredObject & { stream: Readable }, options?: unknown): Promise<unknown>;
  upload?(object: StoredObject & { buffer: Buffer }, options?: unknown): Promise<unknown>;
  delete(object: StoredObject, options?: unknown): Promise<unknown>;
  checkFileSize?(object: StoredObject, options: { sizeLimit: number }): unknown;
  isPrivate?(): boolean | Promise<boolean>;
  getSignedUrl?(object: StoredObject, options?: unknown): { url: string } | Promise<{ url: string }>;
  /** Strapi has no such method. Without it, bytes are read from their URL. */
  readStream?(object: StoredObject): Promise<Readable>;
  /** Strapi has no such method. Without it, bytes are read and uploaded again. */
  copyObject?(from: StoredObject, to: StoredObject): Promise<void>;
}

export const RETAINED_FOLDER = '.retained';

/** An imported archive chooses these names, so they must not lead out of their folder. */
export function keyOf({ hash, ext }: StoredObject): string {
  const key = `${hash}${ext ?? ''}`;
  if (!/^[^./\\\p{Cc}][^/\\\p{Cc}]*$/u.test(key))
    throw new errors.ValidationError(`${JSON.stringify(key)} cannot name a stored file. Correct its hash and ext.`);
  return key;
}

export const missingBytes = (object: StoredObject): Error =>
  new errors.NotFoundError(`The storage holds no bytes for "${object.name}" (${keyOf(object)}).`);
