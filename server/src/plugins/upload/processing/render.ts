import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { errors, type Core } from 'mortise-cms/internal';
import type { Sharp } from 'sharp';
import { configOf } from '../config.ts';
import { withTempDir } from './prepare.ts';

const MOST_WAITING = 500;
const TIMEOUT_SECONDS = 30;

/** Transforms stored images for requests, a few at a time, so that they cannot take all of the processor or the memory. */
export class Renderer {
  readonly #strapi: Core.Strapi;
  readonly #waiting: (() => void)[] = [];
  #running = 0;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  /** `work` gets a function that opens the image, upright, with its first frame or with all of them. */
  async render<Result>(
    source: { name: string; read(): Promise<Readable> },
    work: (open: (animated?: boolean) => Sharp) => Promise<Result>,
  ): Promise<Result> {
    const config = configOf(this.#strapi);
    if (this.#waiting.length >= MOST_WAITING)
      throw new errors.UnavailableError('Too many images are being resized. Try again shortly.');
    if (this.#running < config.images.concurrency) this.#running++;
    else await new Promise<void>((start) => this.#waiting.push(start));
    try {
      return await withTempDir(async (dir) => {
        const { default: sharp } = await import('sharp');
        sharp.cache(false);
        const filepath = join(dir, 'source');
        await pipeline(await source.read(), createWriteStream(filepath));
        const options = { autoOrient: true, limitInputPixels: config.sharp.limitInputPixels, failOn: 'error' } as const;
        const open = (animated: boolean = false): Sharp =>
          sharp(filepath, { ...options, animated }).timeout({ seconds: TIMEOUT_SECONDS });
        return work(open).catch((error: NodeJS.ErrnoException) => {
          if (error instanceof errors.ApplicationError || error.code) throw error;
          throw new errors.ValidationError(`"${source.name}" cannot be read as an image, or is too large to resize.`);
        });
      });
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }
}
