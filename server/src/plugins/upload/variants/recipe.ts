import { errors } from 'mortise-cms/internal';
import type { Sharp } from 'sharp';

const FORMATS = ['webp', 'avif', 'jpeg', 'png'] as const;
/** AVIF takes many times longer to encode at its usual effort, and looks as good as the others at a lower quality. */
const AVIF = { effort: 2, qualityShare: 0.7 };

export interface Point {
  x: number;
  y: number;
}

/** A recipe says how a variant is made from its original. */
export interface Recipe {
  width?: number;
  height?: number;
  /** With a focal point, the image is cropped around it to the proportions of `width` and `height`. */
  focalPoint?: Point;
  format: (typeof FORMATS)[number] | 'gif';
  quality: number;
}

export const asksForVariant = (query: URLSearchParams): boolean => ['w', 'h', 'format'].some((name) => query.has(name));

function oneOf<Value>(query: URLSearchParams, name: string, allowed: readonly Value[]): Value | undefined {
  const given = query.get(name)?.replace(/^jpg$/, 'jpeg');
  const value = allowed.find((one) => String(one) === given);
  if (given !== undefined && value === undefined)
    throw new errors.ValidationError(`${name} must be one of: ${allowed.join(', ')}.`);
  return value;
}

/** The stored value is JSON that any code may have written. */
function focalPointOf(value: unknown): Point {
  const within = (given: unknown): number => (typeof given === 'number' ? Math.min(Math.max(given, 0), 100) : 50);
  const { x, y } = (value ?? {}) as Partial<Point>;
  return { x: within(x), y: within(y) };
}

export function parseRecipe(
  query: URLSearchParams,
  file: { mime: string; focalPoint?: unknown },
  { sizes, quality }: { sizes: number[]; quality: number },
): Recipe {
  const [width, height] = [oneOf(query, 'w', sizes), oneOf(query, 'h', sizes)];
  const crops = oneOf(query, 'fit', ['cover', 'inside']) !== 'inside' && width && height;
  // Browsers do not show a TIFF.
  const own = file.mime.replace('image/', '').replace('tiff', 'png') as Recipe['format'];
  const format = oneOf(query, 'format', FORMATS) ?? own;
  return { width, height, focalPoint: crops ? focalPointOf(file.focalPoint) : undefined, format, quality };
}

/** Gives the start and length of the part of a side that has the focal point as near to its middle as can be. */
function partOf(side: number, wanted: number, percent: number): [number, number] {
  const length = Math.min(Math.max(Math.round(wanted), 1), side);
  return [Math.min(Math.max(Math.round((side * percent) / 100 - length / 2), 0), side - length), length];
}

/** An image is never enlarged. */
export async function applyRecipe(open: (animated?: boolean) => Sharp, recipe: Recipe): Promise<Buffer> {
  const { width, height, focalPoint, format, quality } = recipe;
  const { autoOrient: size, format: given } = await open().metadata();
  const image = open([format, given].every((one) => one === 'gif' || one === 'webp'));
  if (focalPoint) {
    const scale = Math.min(size.width / width!, size.height / height!);
    const [left, across] = partOf(size.width, width! * scale, focalPoint.x);
    const [top, down] = partOf(size.height, height! * scale, focalPoint.y);
    image.extract({ left, top, width: across, height: down });
    if (scale > 1) image.resize(width, height, { fit: 'fill' });
  } else if (width ?? height) image.resize(width, height, { fit: 'inside', withoutEnlargement: true });
  if (format === 'jpeg') image.flatten({ background: 'white' });
  if (format === 'avif')
    return image.avif({ effort: AVIF.effort, quality: Math.ceil(quality * AVIF.qualityShare) }).toBuffer();
  // A quality would reduce a PNG to a palette.
  return image.toFormat(format, format === 'png' ? {} : { quality }).toBuffer();
}
