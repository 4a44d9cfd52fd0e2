import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errors } from 'mortise-cms/internal';
import type { Metadata, Sharp } from 'sharp';
import type { UploadConfig } from '../config.ts';
import { ORIGINAL, type ByFormat } from '../files/media-file.ts';
import type { Settings } from '../files/settings.ts';
import { canStrip, isPlainPng, stripMetadata, stripperFor } from '../metadata/strip.ts';
import { stripSvg } from '../metadata/svg.ts';
import { WEB_IMAGES } from './file-type.ts';

const SVG = 'image/svg+xml';
/** An SVG is held in memory while its metadata is removed. */
const LARGEST_SVG = 50_000_000;
const THUMBNAIL = { width: 245, height: 156 };
/** sharp uses this for `limitInputPixels: true`. */
const SHARP_PIXEL_LIMIT = 16_383 ** 2;

export interface Rendition {
  filepath: string;
  bytes: number;
  width?: number;
  height?: number;
}

export interface ImageJob {
  name: string;
  mime: string;
  source: Rendition;
  workDir: string;
  config: UploadConfig;
  settings: Settings;
}

export const isResizable = (mime: string): boolean => WEB_IMAGES.has(mime) || mime === 'image/tiff';

export const isDecodable = (mime: string): boolean => isResizable(mime) || mime === SVG;

export const isImage = (mime: string): boolean => isDecodable(mime) || canStrip(mime);

function checkPixels({ name, config }: ImageJob, { width, height }: Metadata): void {
  const configured = config.sharp.limitInputPixels;
  const limit = configured === true ? SHARP_PIXEL_LIMIT : configured;
  if (limit && width * height > limit)
    throw new errors.PayloadTooLargeError(
      `"${name}" has ${width * height} pixels in all, and the limit is ${limit}. Scale it down first.`,
    );
}

async function render(image: Sharp, filepath: string): Promise<Rendition> {
  const { size, width, height, pageHeight } = await image.toFile(filepath);
  return { filepath, bytes: size, width, height: pageHeight ?? height };
}

/** Metadata may say where a photo was taken. Only the orientation stays, where the pixels are not upright. */
async function stripped({ source, mime, workDir }: ImageJob, orientation: number = 1): Promise<Rendition> {
  const filepath = join(workDir, 'stripped');
  if (!(await stripMetadata(source.filepath, filepath, mime, orientation))) return source;
  return { ...source, filepath, bytes: (await stat(filepath)).size };
}

async function strippedSvg(job: ImageJob): Promise<Rendition> {
  if (job.source.bytes > LARGEST_SVG)
    throw new errors.PayloadTooLargeError(
      `"${job.name}" exceeds the limit for an SVG, ${LARGEST_SVG} bytes. Link to its images, or save it as PNG.`,
    );
  const { default: sharp } = await import('sharp');
  const filepath = join(job.workDir, 'svg');
  async function stripPhoto(photo: Buffer): Promise<Buffer | undefined> {
    if (!stripperFor(photo.toString('latin1', 0, 12))) return undefined;
    // Some formats can be stripped although sharp cannot read them.
    const { orientation } = await sharp(photo)
      .metadata()
      .catch(() => ({ orientation: 1 }));
    await writeFile(filepath, photo);
    const result = await stripped({ ...job, source: { filepath, bytes: photo.length } }, orientation);
    return result.filepath === filepath ? undefined : readFile(result.filepath);
  }
  const svg = await stripSvg(await readFile(job.source.filepath), stripPhoto).catch((error: unknown) => {
    if (!(error instanceof RangeError)) throw error;
    throw new errors.ValidationError(
      `"${job.name}" holds a damaged image, whose metadata cannot be removed. Embed it again.`,
    );
  });
  await writeFile(filepath, svg);
  return { filepath, bytes: svg.length };
}

/** Removes the metadata. Detail is lost only where the settings ask for a JPEG or WebP to be encoded. */
async function original(job: ImageJob, image: Sharp, metadata: Metadata): Promise<Rendition> {
  const { sizeOptimization, autoOrientation } = job.settings;
  const { format, space, orientation = 1 } = metadata;
  const filepath = join(job.workDir, 'original');
  const isTurned = orientation > 1;
  // Not every viewer reads the orientation of a PNG.
  if (format === 'png' && isTurned && (await isPlainPng(job.source.filepath)))
    return render(image.keepIccProfile().toColourspace(space).png({ palette: false }), filepath);
  if ((format === 'jpeg' || format === 'webp') && (sizeOptimization || (autoOrientation && isTurned))) {
    if (space === 'srgb') image.keepIccProfile();
    const encoded = await render(image.toFormat(format, { quality: sizeOptimization ? 80 : 100 }), filepath);
    if (isTurned || encoded.bytes < job.source.bytes) return encoded;
  }
  return stripped(job, orientation);
}

async function renderAll(job: ImageJob): Promise<ByFormat<Rendition>> {
  if (!isDecodable(job.mime)) return { [ORIGINAL]: await stripped(job) };
  const { default: sharp } = await import('sharp');
  // The cache would hold on to temporary files that are never read again.
  sharp.cache(false);
  const animated = job.mime === 'image/gif' || job.mime === 'image/webp';
  const open = (): Sharp =>
    sharp(job.source.filepath, { animated, autoOrient: true, failOn: 'error', limitInputPixels: false });
  const metadata = await open().metadata();
  const width = metadata.autoOrient.width;
  const height = (metadata.pages ?? 1) > 1 && metadata.pageHeight ? metadata.pageHeight : metadata.autoOrient.height;
  const source = { ...job.source, width, height };
  if (metadata.format === 'svg' || job.mime === SVG) return { [ORIGINAL]: source };
  checkPixels(job, metadata);

  const breakpoints = Object.entries(job.settings.responsiveDimensions ? job.config.breakpoints : {});
  const boxes = [
    ['thumbnail', THUMBNAIL] as const,
    ...breakpoints.map(([key, side]) => [key, { width: side, height: side }] as const),
  ].filter(([, box]) => width > box.width || height > box.height);
  const renditions: ByFormat<Rendition> = { [ORIGINAL]: await original({ ...job, source }, open(), metadata) };
  for (const [key, box] of boxes)
    renditions[key] = await render(open().resize({ ...box, fit: 'inside' }), join(job.workDir, `format-${key}`));
  // Only decoding shows that an image is whole. Thousands of small frames must not all be held for that.
  if (boxes.length === 0) await open().resize(1, 1).raw().toBuffer();
  return renditions;
}

/** Gives the image and its smaller formats. */
export async function renditionsOf(given: ImageJob): Promise<ByFormat<Rendition>> {
  const job = given.mime === SVG ? { ...given, source: await strippedSvg(given) } : given;
  return renderAll(job).catch((error: NodeJS.ErrnoException) => {
    // A sheet of symbols, for one, is a valid SVG that has no size.
    if (job.mime === SVG) return { [ORIGINAL]: job.source };
    const isSystemFailure =
      !(error instanceof RangeError) && (error.code || /write error|no space/i.test(error.message));
    if (error instanceof errors.ApplicationError || isSystemFailure) throw error;
    throw new errors.ValidationError(`"${job.name}" is not a valid image. Save it again, and upload the whole file.`);
  });
}
