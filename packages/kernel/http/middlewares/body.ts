import createHttpError from 'http-errors';
import type { Context } from 'koa';
import getRawBody from 'raw-body';
import parseJson from 'secure-json-parse';
import { errors, messageOf } from '../../../utils/index.ts';
import type { MiddlewareFactory } from '../types.ts';
import { withMultipart, type MultipartOptions } from './multipart.ts';
import { parseQuery } from './query.ts';

const DEEPEST_JSON = 100;
const UNPARSED = Symbol.for('unparsedBody');

interface BodyConfig {
  jsonLimit?: string | number;
  formLimit?: string | number;
  textLimit?: string | number;
  multipart?: boolean;
  formidable?: MultipartOptions;
  includeUnparsed?: boolean;
  parsedMethods?: string[];
}

async function readText(ctx: Context, limit: string | number): Promise<string> {
  if (!['', 'identity'].includes(ctx.get('Content-Encoding').toLowerCase()))
    throw createHttpError(415, 'A compressed body is not supported. Send it without Content-Encoding.');
  const bytes = await getRawBody(ctx.req, { limit, length: ctx.request.length }).catch(
    (error: getRawBody.RawBodyError) => {
      // Discarding the rest lets a client that is still sending read the answer.
      ctx.req.resume();
      if (error.status !== 413) throw error;
      throw new errors.PayloadTooLargeError(`The body is larger than the limit of ${limit}.`);
    },
  );
  const charset = ctx.request.charset || 'utf-8';
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw createHttpError(400, `The body is not valid ${charset} text. Send it as UTF-8.`);
  }
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const isDeeperThan = (value: unknown, depth: number): boolean =>
  isObject(value) && (depth === 0 || Object.values(value).some((child) => isDeeperThan(child, depth - 1)));

function jsonOf(text: string): unknown {
  let value: unknown;
  try {
    value = text.trim() === '' ? {} : parseJson(text);
  } catch (error) {
    throw createHttpError(400, `The body is not valid JSON: ${messageOf(error)}`);
  }
  if (!isObject(value)) throw createHttpError(400, 'A JSON body must be an object or a list.');
  if (isDeeperThan(value, DEEPEST_JSON))
    throw createHttpError(400, `The body is nested deeper than the limit of ${DEEPEST_JSON} levels.`);
  return value;
}

export const body: MiddlewareFactory = (config: BodyConfig) => {
  const { jsonLimit = '1mb', formLimit = '1mb', textLimit = '1mb', multipart = true } = config;
  const methods = (config.parsedMethods ?? ['POST', 'PUT', 'PATCH']).map((method) => method.toUpperCase());
  const formats = [
    { types: ['json', '+json', 'application/csp-report'], limit: jsonLimit, parse: jsonOf },
    { types: ['urlencoded'], limit: formLimit, parse: parseQuery },
    { types: ['text/*'], limit: textLimit, parse: String },
  ];
  const read = async (ctx: Context, next: () => Promise<unknown>): Promise<unknown> => {
    if (multipart && ctx.is('multipart')) return withMultipart(ctx, config.formidable, next);
    const format = formats.find(({ types }) => ctx.is(types));
    if (!format) return next();
    const text = await readText(ctx, format.limit);
    const parsed = format.parse(text);
    if (config.includeUnparsed) ctx.request.rawBody = text;
    if (config.includeUnparsed && isObject(parsed)) Object.defineProperty(parsed, UNPARSED, { value: text });
    ctx.request.body = parsed;
    return next();
  };
  return (ctx, next) => (methods.includes(ctx.method) ? read(ctx as Context, next) : next());
};
