export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
/** A timer with a longer delay fires at once. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const MEGABYTE = 2 ** 20;
