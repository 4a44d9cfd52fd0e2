import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { File, Options } from 'formidable';
import createHttpError from 'http-errors';
import type { Context } from 'koa';
import { errors, MEGABYTE } from '../../../utils/index.ts';

export type MultipartOptions = Options;

const LIMITS: Options = { maxFileSize: 200 * MEGABYTE, maxFiles: 100, maxFields: 1000, maxFieldsSize: 2 * MEGABYTE };

/** A field that was sent once becomes a value, and a repeated one a list. */
const unwrap = <Value>(lists: Record<string, Value[] | undefined>): Record<string, Value | Value[]> =>
  Object.fromEntries(Object.entries(lists).map(([name, list = []]) => [name, list.length === 1 ? list[0]! : list]));

/** Sets `ctx.request.body` and `ctx.request.files`. The files exist until `next` ends. */
export async function withMultipart(
  ctx: Context,
  options: Options | undefined,
  next: () => Promise<unknown>,
): Promise<void> {
  const { formidable, multipart } = await import('formidable');
  const uploadDir = await mkdtemp(join(options?.uploadDir ?? tmpdir(), 'mortise-upload-'));
  // Left to itself, the library also picks its JSON parser for any boundary that contains "json".
  const fixed = { uploadDir, enabledPlugins: [multipart] };
  const form = formidable({ ...LIMITS, allowEmptyFiles: true, minFileSize: 0, ...options, ...fixed });
  // The library lists files as they finish, but a form's other fields refer to them in the order sent.
  const files: Record<string, File[]> = Object.create(null);
  form.on('fileBegin', (name, file) => (files[name] ??= []).push(file));
  try {
    const [fields] = await form.parse(ctx.req).catch((error: Error & { httpCode?: number }) => {
      ctx.req.resume();
      if (error.httpCode === 413) throw new errors.PayloadTooLargeError(`The upload is past a limit: ${error.message}`);
      throw error.httpCode ? createHttpError(400, `The multipart body is not valid: ${error.message}`) : error;
    });
    ctx.request.body = unwrap(fields);
    ctx.request.files = unwrap(files);
    await next();
  } finally {
    await rm(uploadDir, { recursive: true, force: true, maxRetries: 3 });
  }
}
