import { createRequire } from 'node:module';
import { format, styleText } from 'node:util';
import { isRecord, redact, redactText, type Logger, type LogMethod } from '../utils/index.ts';

const LEVELS = { silly: 5, debug: 10, verbose: 15, http: 20, info: 30, warn: 40, error: 50 };
const THRESHOLDS = { ...LEVELS, silent: Infinity };
type Level = keyof typeof LEVELS;
const COLOURS = { error: 'red', warn: 'yellow', info: 'green' } as const;

export interface Log extends Logger {
  verbose: LogMethod;
  silly: LogMethod;
  log(level: Level, message: unknown, ...details: unknown[]): void;
  /** This is the lowest level that is written, or "silent". */
  level: string;
}

interface Fields {
  requestId?: string;
  msg: string;
  err: Record<string, unknown> | undefined;
}

type Writer = (level: Level, fields: Fields) => void;

const LONGEST_TEXT = 20_000;
const DEEPEST_CAUSE = 3;
const RESERVED_FIELDS = ['level', 'time', 'msg', 'err', 'requestId'];

/** Leaves out an error's other properties, where HTTP clients and drivers keep whole requests with their credentials. */
function errorFields(error: Error, depth: number = 0): Record<string, unknown> {
  const { name, message, stack, code, cause } = error as NodeJS.ErrnoException;
  return {
    type: name,
    message: redactText(String(message), LONGEST_TEXT),
    code: redact(code),
    stack: redactText(String(stack), LONGEST_TEXT),
    cause: cause instanceof Error && depth < DEEPEST_CAUSE ? errorFields(cause, depth + 1) : undefined,
  };
}

/** Splits Strapi's `(message, ...details)` into fields and text, without secrets. */
function fieldsOf(parts: unknown[]): Fields {
  const fields: Record<string, unknown> = {};
  const words: unknown[] = [];
  let error: Error | undefined;
  const interpolates = typeof parts[0] === 'string' && /%[sdijoO]/.test(parts[0]);
  for (const part of parts) {
    if (part instanceof Error) error = part;
    else if (!isRecord(part) || interpolates) words.push(typeof part === 'object' ? redact(part) : part);
    else
      for (const [key, value] of Object.entries(part)) {
        if (value instanceof Error) error = value;
        else fields[RESERVED_FIELDS.includes(key) || key in Object.prototype ? `_${key}` : key] = value;
      }
  }
  const text = words.length > 0 ? format(...words) : String(error?.message ?? '');
  return { msg: redactText(text, LONGEST_TEXT), ...(redact(fields) as object), err: error && errorFields(error) };
}

const readableWriter =
  (stream: NodeJS.WriteStream): Writer =>
  (level, { msg, err, ...fields }) => {
    const time = new Date().toISOString().replace('T', ' ').slice(0, 19);
    const label = stream.isTTY ? styleText(COLOURS[level as keyof typeof COLOURS] ?? 'gray', level) : level;
    const extra = JSON.stringify(fields).replace(/^\{\}$/, '');
    stream.write(`[${time}] ${label}: ${msg}${extra && ` ${extra}`}${err ? `\n${String(err.stack)}` : ''}\n`);
  };

function jsonWriter(stream: NodeJS.WriteStream): Writer {
  const { pino, stdTimeFunctions } = createRequire(import.meta.url)('pino') as typeof import('pino');
  const logger = pino(
    {
      level: 'silly',
      customLevels: LEVELS,
      useOnlyCustomLevels: true,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      // `errorFields` has already serialized the error.
      serializers: { err: (fields: unknown) => fields },
    },
    stream,
  );
  return (level, fields) => (logger[level] ?? logger.info).call(logger, fields);
}

/** Writes JSON lines in production, unless the stream is a terminal, and readable lines otherwise. */
export function createLog(stream: NodeJS.WriteStream, requestId: () => string | undefined): Log {
  let least: keyof typeof THRESHOLDS = 'info';
  let writeJson: Writer | undefined;
  const writeReadable = readableWriter(stream);
  const log = (level: Level, ...parts: unknown[]): void => {
    if (LEVELS[level] < THRESHOLDS[least]) return;
    const isJson = process.env.NODE_ENV === 'production' && !stream.isTTY;
    const write = isJson ? (writeJson ??= jsonWriter(stream)) : writeReadable;
    write(level, { requestId: requestId(), ...fieldsOf(parts) });
  };
  const methods = Object.keys(LEVELS).map((level) => [level, log.bind(undefined, level as Level)]);
  return {
    ...(Object.fromEntries(methods) as Record<Level, LogMethod>),
    log,
    get level(): string {
      return least;
    },
    set level(level) {
      if (!Object.hasOwn(THRESHOLDS, level))
        throw new Error(`The level "${level}" does not exist. Use one of ${Object.keys(THRESHOLDS).join(', ')}.`);
      least = level as typeof least;
    },
  };
}
