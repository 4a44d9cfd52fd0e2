import { InvalidArgumentError } from 'commander';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../utils/index.ts';

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(\d{1,6}) ?(s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|d|days?|w|weeks?)$/i;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/i;

/** Reads "30d" as that far from now in `direction`, or a date with an optional time, which is UTC unless it says. */
export function parseMoment(text: string, direction: 1 | -1): Date {
  const [, count, unit] = DURATION.exec(text.trim()) ?? [];
  if (unit) return new Date(Date.now() + direction * Number(count) * UNIT_MS[unit[0]!.toLowerCase()]!);
  const [, day, time = '00:00', zone = 'Z'] = MOMENT.exec(text.trim()) ?? [];
  const moment = new Date(`${day}T${time}${zone.toUpperCase()}`);
  // Date takes 30 February for a day in March.
  if (day && moment.toJSON() && new Date(day).toJSON().startsWith(day)) return moment;
  throw new InvalidArgumentError(
    'Give a span such as 15m, 12h or 30d, or a date such as 2030-01-31 or 2030-01-31T09:00.',
  );
}

/** To the minute, in UTC. */
export const shortTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)}Z`;
