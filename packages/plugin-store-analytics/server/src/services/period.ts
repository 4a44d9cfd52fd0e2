import { TZDate } from '@date-fns/tz';
import { errors } from 'mortise-cms';

const DEFAULT_DAYS = 30;

/** A period runs between two days of the store's calendar, such as "2025-01-31", and includes both. */
export interface Days {
  from?: string;
  to?: string;
}

export interface Period extends Required<Days> {
  timeZone: string;
}

const DAY_MS = 86_400_000;
const addDays = (day: string, count: number): Date => new Date(Date.parse(day) + count * DAY_MS);

export const today = (timeZone: string): string => TZDate.tz(timeZone).toISOString().slice(0, 10);

export function periodOf(days: Days, timeZone: string): Period {
  const { to = today(timeZone) } = days;
  const {
    from = addDays(to, 1 - DEFAULT_DAYS)
      .toISOString()
      .slice(0, 10),
  } = days;
  if (from > to) throw new errors.ValidationError(`"from" (${from}) is after "to" (${to}).`);
  return { from, to, timeZone };
}

/** Each end is a midnight of its own, since a day has 23 or 25 hours when the clocks change. */
export function instantsOf({ from, to, timeZone }: Period): { $gte: number; $lt: number } {
  const midnight = (day: Date): number =>
    new TZDate(day.getUTCFullYear(), day.getUTCMonth(), day.getUTCDate(), timeZone).getTime();
  return { $gte: midnight(addDays(from, 0)), $lt: midnight(addDays(to, 1)) };
}
