export type LogMethod = (message: unknown, ...details: unknown[]) => void;

/** Each method takes a message first, then an error or an object of fields. */
export interface Logger {
  error: LogMethod;
  warn: LogMethod;
  info: LogMethod;
  http: LogMethod;
  debug: LogMethod;
}
