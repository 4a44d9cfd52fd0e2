import { parseDate, parseDateTime, parseTime, parseTimestamp } from './temporal.ts';

export type Storage =
  'text' | 'integer' | 'biginteger' | 'decimal' | 'float' | 'boolean' | 'date' | 'time' | 'datetime' | 'json';

interface Scalar {
  storage: Storage;
  /** Completes "must be …". */
  expected: string;
  /** The value in its one stored spelling, or undefined if it is not of this type. */
  read: (value: unknown) => unknown;
}

const INT64_LIMIT = 2n ** 63n;
const MAX_JSON_DEPTH = 100;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const BOOLEANS = new Map<string, boolean>([
  ...['true', 't', '1'].map((word) => [word, true] as const),
  ...['false', 'f', '0'].map((word) => [word, false] as const),
]);

/** PostgreSQL can store neither NUL nor half a surrogate pair, so neither database does. */
const isStorable = (text: string): boolean => !text.includes('\0') && text.isWellFormed();

function readText(value: unknown): string | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return typeof value === 'string' && isStorable(value) ? value : undefined;
}

function readNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && NUMBER.test(value.trim()) ? Number(value) : value;
  // Adding zero turns -0, which only one of the databases keeps, into 0.
  return Number.isFinite(number) ? (number as number) + 0 : undefined;
}

function readBigInteger(value: unknown): string | undefined {
  const exact = typeof value === 'bigint' || Number.isSafeInteger(value);
  if (!exact && !(typeof value === 'string' && /^[+-]?\d{1,30}$/.test(value.trim()))) return undefined;
  const number = BigInt(value as string);
  return number >= -INT64_LIMIT && number < INT64_LIMIT ? String(number) : undefined;
}

function isStorableJson(value: unknown, depth: number): boolean {
  if (typeof value === 'string') return isStorable(value);
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint' && typeof value !== 'function';
  if (depth >= MAX_JSON_DEPTH) return false;
  if (Array.isArray(value)) return value.every((child) => isStorableJson(child, depth + 1));
  return Object.keys(value).every((key) => isStorable(key) && isStorableJson(Reflect.get(value, key), depth + 1));
}

const readJson = (value: unknown): unknown =>
  isStorableJson(value, 0) ? JSON.parse(JSON.stringify(value)) : undefined;

const text: Scalar = { storage: 'text', expected: 'text, without NUL or broken surrogate characters', read: readText };

export const SCALARS = {
  string: text,
  text,
  richtext: text,
  email: text,
  password: text,
  uid: text,
  enumeration: text,
  integer: {
    storage: 'integer',
    expected: 'a whole number',
    read: (value) => (Number.isSafeInteger(readNumber(value)) ? readNumber(value) : undefined),
  },
  biginteger: {
    storage: 'biginteger',
    expected: 'a 64-bit whole number, best given as a string',
    read: readBigInteger,
  },
  decimal: { storage: 'decimal', expected: 'a number such as 12.5', read: readNumber },
  float: { storage: 'float', expected: 'a number such as 12.5', read: readNumber },
  boolean: {
    storage: 'boolean',
    expected: 'true or false',
    read: (value) => BOOLEANS.get(readText(value)?.trim().toLowerCase() ?? ''),
  },
  date: { storage: 'date', expected: 'a date such as 2025-01-31', read: parseDate },
  time: { storage: 'time', expected: 'a time such as 14:30:00', read: parseTime },
  datetime: {
    storage: 'datetime',
    expected:
      'a date and time such as 2025-01-31T14:30:00Z, or milliseconds since 1970 that cannot be taken for seconds or for a date',
    read: parseDateTime,
  },
  timestamp: {
    storage: 'biginteger',
    expected: 'milliseconds since 1970, or a date and time such as 2025-01-31T14:30:00Z',
    read: parseTimestamp,
  },
  json: {
    storage: 'json',
    expected: `JSON at most ${MAX_JSON_DEPTH} levels deep, without NUL characters`,
    read: readJson,
  },
  blocks: {
    storage: 'json',
    expected: 'a list of rich text blocks',
    read: (value) => (Array.isArray(value) ? readJson(value) : undefined),
  },
} satisfies Record<string, Scalar>;

export type ScalarType = keyof typeof SCALARS;

export const NUMBER_TYPES: ReadonlySet<string> = new Set(['integer', 'biginteger', 'decimal', 'float']);

export const isScalarType = (type: string): type is ScalarType => Object.hasOwn(SCALARS, type);

export const storageOf = (field: { type: ScalarType }): Storage => SCALARS[field.type].storage;
