import { Writable, type Readable, type WritableOptions } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { SCALARS } from '../../../content/index.ts';
import { lodash, slugify } from './libraries.ts';

export const strings = {
  nameToSlug: (name: string, options: object = { separator: '-' }): string => slugify(name, options),
  nameToCollectionName: (name: string): string => slugify(name, { separator: '_' }),
  toRegressedEnumValue: (value: string): string =>
    slugify(value, { separator: '_', lowercase: false, decamelize: false }),
  toKebabCase: (value: string): string => lodash().kebabCase(value),
  isCamelCase: (value: string): boolean => /^[a-z][a-zA-Z\d]+$/.test(value),
  isKebabCase: (value: string): boolean => /^[a-z][a-z\d]*(-[a-z\d]+)*$/.test(value),
  startsWithANumber: (value: string): boolean => /^\d/.test(value),
  isEqual: (a: unknown, b: unknown): boolean => String(a) === String(b),
  getCommonPath(...paths: string[]): string {
    const [first = [], ...others] = paths.map((path) => path.split('/'));
    const end = first.findIndex((segment, index) => others.some((other) => other[index] !== segment));
    return (end < 0 ? first : first.slice(0, end)).join('/');
  },
  joinBy: (joint: string, ...parts: string[]): string =>
    parts
      .map((part, index) => (index > 0 ? lodash().trimStart(part, joint) : part))
      .map((part, index) => (index < parts.length - 1 ? lodash().trimEnd(part, joint) : part))
      .join(joint),
};

export const arrays = {
  includesString: (list: unknown[], value: unknown): boolean => list.some((item) => strings.isEqual(item, value)),
};

const keysDeep = (value: unknown, path: string[] = []): string[] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => keysDeep(inner, [...path, key]))
    : [path.join('.')];

export const objects = {
  keysDeep,
  /** Gives a copy with the value at the path. */
  set: (object: object, path: string | string[], value: unknown): object =>
    lodash().setWith({ ...object }, path, value, (inner) =>
      typeof inner === 'object' && inner ? lodash().clone(inner) : undefined,
    ),
};

export const dates = { timestampCode: (date: Date = new Date()): string => date.getTime().toString(36) };

export const template = {
  createStrictInterpolationRegExp: (names: string[], flags?: string): RegExp =>
    new RegExp(String.raw`<%=\s*(${names.join('|')})\s*%>`, flags),
  createLooseInterpolationRegExp: (flags?: string): RegExp => new RegExp('<%=([^]+?)%>', flags),
};

const SIZE_UNITS = ['Bytes', 'KB', 'MB', 'GB', 'TB', 'PB'];

export const file = {
  kbytesToBytes: (kbytes: number): number => kbytes * 1000,
  bytesToKbytes: (bytes: number): number => Math.round(bytes / 10) / 100,
  bytesToHumanReadable(bytes: number): string {
    const power = Math.max(
      0,
      SIZE_UNITS.findLastIndex((_, index) => bytes >= 1000 ** index),
    );
    return `${Math.round(bytes / 1000 ** power)} ${SIZE_UNITS[power]}`;
  },
  streamToBuffer: (stream: Readable): Promise<Buffer> => buffer(stream),
  async getStreamSize(stream: Readable): Promise<number> {
    let size = 0;
    for await (const chunk of stream) size += Buffer.byteLength(chunk);
    return size;
  },
  writableDiscardStream: (options?: WritableOptions): Writable =>
    new Writable({ ...options, write: (_chunk, _encoding, done) => void setImmediate(done) }),
};

interface TypedValue {
  type: string;
  value: unknown;
  /** A boolean that cannot be read is judged by its truthiness. */
  forceCast?: boolean;
}

export function parseType({ type, value, forceCast = false }: TypedValue): unknown {
  if (['integer', 'biginteger', 'float', 'decimal'].includes(type)) return Number(value);
  const scalar = type === 'timestamp' ? 'datetime' : type;
  if (scalar !== 'boolean' && scalar !== 'date' && scalar !== 'time' && scalar !== 'datetime') return value;
  const parsed = SCALARS[scalar].read(value) ?? (forceCast && scalar === 'boolean' ? Boolean(value) : undefined);
  if (parsed === undefined) throw new Error(`Invalid ${type}. It must be ${SCALARS[scalar].expected}.`);
  return scalar === 'datetime' ? new Date(parsed as string) : parsed;
}
