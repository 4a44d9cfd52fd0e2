export { currentActor, newCallId, runAs, type Actor } from './actor.ts';
export { Ambient } from './ambient.ts';
export { bullets } from './bullets.ts';
export * as errors from './errors.ts';
export type { Logger, LogMethod } from './logger.ts';
export { repeat, type Repeating } from './repeat.ts';
export { blankRecord, isRecord, merged, remember, suggest, toArray } from './values.ts';
export { redact, redactText } from './redact.ts';
export { DAY_MS, HOUR_MS, LONGEST_TIMEOUT_MS, MEGABYTE, MINUTE_MS, SECOND_MS } from './units.ts';
