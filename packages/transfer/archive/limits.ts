import { errors, MEGABYTE } from '../../utils/index.ts';

export const LIMITS = {
  /** A line holds one entity, link, schema or setting. */
  lineBytes: 32 * MEGABYTE,
  /** All schemas are held in memory together. */
  schemaBytes: 32 * MEGABYTE,
  types: 10_000,
  /** A compressed archive may expand to this many times its size, plus `expansionBytes`. */
  expansionRatio: 200,
  expansionBytes: 64 * MEGABYTE,
} as const;

export const damaged = (detail: string): Error =>
  new errors.ValidationError(`The archive is damaged or incomplete: ${detail}. Export or copy it again.`);

/** Quotes and shortens text from an archive for a message. */
export const quoted = (value: unknown): string => String(JSON.stringify(value)).replace(/(?<=^.{120}).+/s, '…');
