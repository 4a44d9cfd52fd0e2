import { InvalidArgumentError } from 'commander';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../utils/index.ts';

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(\d{1,6}) ?(s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|d|days?|w|weeks?)$/i;
const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/i;

/** Reads "30d" as that far from now in `direction`, or a date with an optional time, which is UTC unless it says. */
export function parseTime(text: string, direction: 1 | -1): Date {
  const [, count, unit] = DURATION.exec(text.trim()) ?? [];
  if (unit) return new Date(Date.now() + direction * Number(count) * UNIT_MS[unit[0]!.toLowerCase()]!);
  const [, day, time = '00:00', zone = 'Z'] = DATE_TIME.exec(text.trim()) ?? [];
  const moment = new Date(`${day}T${time}${zone.toUpperCase()}`);
  // Date takes 30 February for a day in March.
  if (day && moment.toJSON() && new Date(day).toJSON().startsWith(day)) return moment;
  throw new InvalidArgumentError(
    'Give a span such as 15m, 12h or 30d, or a date such as 2030-01-31 or 2030-01-31T09:00.',
  );
}

/** Parses an option that may be repeated, or be given a list. */
export function collect(value: string, earlier: string[] = []): string[] {
  const items = value.split(/[\s,;]+/).filter(Boolean);
  // An unset shell variable must not turn into "no limit".
  if (items.length === 0) throw new InvalidArgumentError('It is empty.');
  return [...earlier, ...items];
}

export const countUpTo =
  (most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };

export function parseArguments(json: string, name: string): Record<string, unknown> {
  try {
    return JSON.parse(json) as Record<string, unknown>;
  } catch {
    throw new Error(`${name} must be JSON, such as '{"documentId":"abc"}'.`);
  }
}
