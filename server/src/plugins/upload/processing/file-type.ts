import { extname } from 'node:path';
import { extension, lookup } from 'mime-types';
import { errors, type UploadedFile } from 'mortise-cms/internal';
import type { UploadConfig } from '../config.ts';
import { RAW_TYPES } from '../metadata/raw.ts';

export const UNKNOWN_TYPE = 'application/octet-stream';
export const WEB_IMAGES = new Set(['image/jpeg', 'image/png', 'image/gif', 'image/webp', 'image/avif']);
/** Other formats are built on these, so the name says more than the first bytes. */
const CONTAINERS = new Set(['application/zip', 'application/xml', 'application/x-cfb', 'image/tiff']);
/** Text has no signature, and can start like anything: a UTF-16 byte order mark looks like MP3. */
const TEXT = /^text\/|[/+](json|xml)$/;

export interface FileType {
  mime: string;
  ext: string;
}

function matches(mime: string, pattern: string): boolean {
  const parts = pattern.toLowerCase().split('*');
  return new RegExp(`^${parts.map((part) => part.replace(/\W/g, '\\$&')).join('.*')}$`).test(mime);
}

function checkAllowed(name: string, mime: string, claims: string[], security: UploadConfig['security']): void {
  const { allowedTypes, deniedTypes } = security;
  const denied = [mime, ...claims].find((type) => deniedTypes.some((pattern) => matches(type, pattern)));
  if (denied) throw new errors.ValidationError(`"${name}": the file type '${denied}' is not allowed.`);
  if (allowedTypes && !allowedTypes.some((pattern) => matches(mime, pattern)))
    throw new errors.ValidationError(
      `"${name}": the file type '${mime}' is not allowed. Allowed: ${allowedTypes.join(', ') || 'none'}.`,
    );
}

function decide(name: string, ext: string, claimed: string | undefined, found: FileType | undefined): FileType {
  const claimsImage = claimed !== undefined && WEB_IMAGES.has(claimed);
  if (found && (claimsImage || WEB_IMAGES.has(found.mime)))
    return ext && lookup(ext) === found.mime ? { mime: found.mime, ext } : found;
  if (claimsImage)
    throw new errors.ValidationError(
      `"${name}" is said to be ${claimed}, but its content is no image. Check the file.`,
    );
  if (found && !(claimed && (TEXT.test(claimed) || CONTAINERS.has(found.mime))))
    return { mime: found.mime, ext: ext || found.ext };
  const mime = claimed ?? UNKNOWN_TYPE;
  return { mime, ext: ext || `.${extension(mime) || 'bin'}` };
}

/** The content decides where it can, then the name, and last what the sender declared. */
export async function typeOf(file: UploadedFile, name: string, security: UploadConfig['security']): Promise<FileType> {
  const { fileTypeFromFile } = await import('file-type');
  const detected = await fileTypeFromFile(file.filepath);
  const found = detected && { mime: detected.mime.split(';')[0]!, ext: `.${detected.ext}` };
  const ext = /^\.[\w-]{1,20}$/.test(extname(name)) ? extname(name) : '';
  const header = /^\s*([\w.+-]{1,100}\/[\w.+-]{1,100})\s*(;|$)/.exec(file.mimetype ?? '')?.[1]?.toLowerCase();
  const declared = header === UNKNOWN_TYPE ? undefined : header;
  // Many raw files differ from a TIFF only by their name.
  const raw = found?.mime === 'image/tiff' && RAW_TYPES.find((mime) => mime.endsWith(`-${ext.slice(1).toLowerCase()}`));
  const claimed = raw || lookup(ext) || declared;
  const type = decide(name, ext, claimed, found?.mime === 'image/apng' ? { mime: 'image/png', ext: '.png' } : found);
  const claims = [claimed, declared, found?.mime].filter((claim) => claim !== undefined);
  checkAllowed(name, type.mime, claims, security);
  return type;
}
