import type { Readable } from 'node:stream';
import type { Core } from 'mortise-cms/internal';
import type { CallOptions } from '../access.ts';
import { isPrivateId, type NewPrivateFile, type PrivateFile } from '../private/private-files.ts';
import { serviceOf } from '../services.ts';
import { createSignedUrl, type SignedUrl } from '../signed/signed-urls.ts';
import { noSuchFile, objectsOf, ORIGINAL, type FileId, type MediaFile } from './media-file.ts';

export interface OpenedFile {
  name: string;
  mime: string;
  /** The size of a library's file is rounded to ten bytes. */
  bytes: number;
  /** Each call gives a new stream from the start. */
  read(): Promise<Readable>;
}

/** Gives plugins the bytes of files, whether they are in the library or private. */
export interface ContentsService {
  /** With a guard, a private file also needs its owner as `user`. */
  open(id: FileId, options?: CallOptions): Promise<OpenedFile>;
  storePrivate(file: NewPrivateFile): Promise<PrivateFile>;
  /** Anyone who has the URL can download the private file, until the URL expires. */
  downloadUrl(id: string, options?: CallOptions): Promise<SignedUrl>;
}

/** No admin has the id 0, so a guard without a user finds nothing. */
const readerOf = ({ user, guard }: CallOptions): number | undefined => (user ? Number(user.id) : guard && 0);

/** A row's bytes are served only once storage has followed it, but their retained copy is right at any time. */
export async function readBytes(strapi: Core.Strapi, file: MediaFile, format: string = ORIGINAL): Promise<Readable> {
  const copy = await serviceOf(strapi, 'retention').copyOf(file, format);
  return serviceOf(strapi, 'storage').read(copy ?? objectsOf(file)[format]!);
}

export function contentsService({ strapi }: { strapi: Core.Strapi }): ContentsService {
  return {
    async open(id, options = {}) {
      if (isPrivateId(id)) return serviceOf(strapi, 'privateFiles').find(id, readerOf(options));
      const file = await serviceOf(strapi, 'upload').findOne(id, undefined, options);
      if (!file) throw noSuchFile(id);
      const { name, mime, size = 0 } = file;
      return { name, mime, bytes: Math.round(size * 1000), read: () => readBytes(strapi, file) };
    },
    storePrivate: (file) => serviceOf(strapi, 'privateFiles').store(file),
    async downloadUrl(id, options = {}) {
      await serviceOf(strapi, 'privateFiles').find(id, readerOf(options));
      return createSignedUrl(strapi, 'download', { id });
    },
  };
}
