import { join } from 'node:path';
import { errors, z, type Core } from 'mortise-cms/internal';
import type { CallOptions } from '../access.ts';
import { isResizable } from '../processing/images.ts';
import { parseInput } from '../processing/input.ts';
import { withTempDir } from '../processing/prepare.ts';
import { serviceOf } from '../services.ts';
import type { Point } from '../variants/recipe.ts';
import { readBytes } from './contents-service.ts';
import { fileToChange, type FileId, type MediaFile } from './media-file.ts';

export const areaSchema = z.object({
  left: z.int().min(0),
  top: z.int().min(0),
  width: z.int().min(1),
  height: z.int().min(1),
});

/** The unit is pixels of the upright image. */
export type Area = z.output<typeof areaSchema>;

/** Keeps the focal point on the same spot of the picture, or as near to it as the crop allows. */
function movedFocalPoint({ focalPoint, width, height }: MediaFile, area: Area): Point | undefined {
  const { x, y } = (focalPoint ?? {}) as Partial<Point>;
  if (typeof x !== 'number' || typeof y !== 'number' || !width || !height) return undefined;
  const moved = (position: number, start: number, length: number): number =>
    Math.round(Math.min(Math.max((position - start * 100) / length, 0), 100));
  return { x: moved(x * width, area.left, area.width), y: moved(y * height, area.top, area.height) };
}

/** Replaces an image with a part of itself, so a revision brings the whole back. */
export async function cropFile(strapi: Core.Strapi, id: FileId, given: Area, options: CallOptions): Promise<MediaFile> {
  const area = parseInput('crop', areaSchema, given);
  const file = await fileToChange(strapi, id, options);
  const { name, mime, ext } = file;
  if (!isResizable(mime)) throw new errors.ValidationError(`"${name}" is ${mime}, which cannot be cropped.`);
  return withTempDir(async (dir) => {
    const filepath = join(dir, 'cropped');
    const { size } = await serviceOf(strapi, 'renderer').render(
      { name, read: () => readBytes(strapi, file) },
      async (open) => {
        const { autoOrient: whole, format } = await open().metadata();
        if (area.left + area.width > whole.width || area.top + area.height > whole.height)
          throw new errors.ValidationError(
            `crop must lie within the image, which is ${whole.width} × ${whole.height}.`,
          );
        const image = open(format === 'gif' || format === 'webp')
          .extract(area)
          .keepIccProfile();
        return (format === 'jpeg' || format === 'webp' ? image.toFormat(format, { quality: 95 }) : image).toFile(
          filepath,
        );
      },
    );
    const data = { fileInfo: { name, focalPoint: movedFocalPoint(file, area) } };
    const cropped = { filepath, size, originalFilename: `cropped${ext ?? ''}`, mimetype: mime };
    return serviceOf(strapi, 'upload').replace(id, { data, file: cropped }, options);
  });
}
