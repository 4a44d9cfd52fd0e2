import { errors, MEGABYTE } from '../../utils/index.ts';

export const LIMITS = {
  /** One entity, link, schema or setting. */
  lineBytes: 32 * MEGABYTE,
  /** All schemas together, which are held in memory. */
  schemaBytes: 32 * MEGABYTE,
  types: 10_000,
  /** A compressed archive may expand to this many times its size, plus `expansionBytes`. */
  expansionRatio: 200,
  expansionBytes: 64 * MEGABYTE,
  /** Tar headers and padding between two files, which the tar parser holds in memory. */
  gapBytes: 4 * MEGABYTE,
} as const;

export const damaged = (detail: string): Error =>
  new errors.ValidationError(`The archive is damaged or incomplete: ${detail}. Export or copy it again.`);

/** Text from an archive, as a message can hold it. */
export const quoted = (value: unknown): string => String(JSON.stringify(value)).replace(/(?<=^.{120}).+/s, '…');
