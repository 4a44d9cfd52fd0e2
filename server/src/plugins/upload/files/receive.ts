import { createReadStream } from 'node:fs';
import { errors, type Content, type Core, type UploadedFile } from 'mortise-cms/internal';
import type { CallOptions } from '../access.ts';
import { findFolder } from '../folders/tree.ts';
import type { FileInfo } from '../processing/input.ts';
import { serviceOf } from '../services.ts';
import { toAsset } from '../tools/shapes.ts';

interface Received {
  file: UploadedFile;
  info: FileInfo;
  isPrivate: boolean;
}

/** Stores what `media_upload` got, in its call or at its signed URL, and describes it as the tools do. */
export async function storeReceived(
  strapi: Core.Strapi,
  { file, info, isPrivate }: Received,
  options: CallOptions,
): Promise<Content.Values> {
  if (isPrivate) {
    const name = info.name || file.originalFilename!;
    if (file.size === 0) throw new errors.ValidationError(`"${name}" is empty.`);
    const stream = createReadStream(file.filepath);
    const stored = serviceOf(strapi, 'contents').storePrivate({ name, stream, userId: Number(options.user!.id) });
    return { ...(await stored.finally(() => stream.destroy())), private: true };
  }
  const folder = info.folder && (await findFolder(strapi, Number(info.folder), options));
  const [stored] = await serviceOf(strapi, 'upload').upload({ data: { fileInfo: info }, files: file }, options);
  return toAsset({ ...stored!, folder });
}
