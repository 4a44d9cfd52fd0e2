import { DAY_MS, errors, MINUTE_MS, remember } from 'mortise-cms/internal';

const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/i;

export interface ScheduleTime {
  /** This is an ISO 8601 time. Without an offset, it is the local time in `timeZone`. */
  at: string;
  timeZone?: string;
}

const invalid = (message: string): Error => new errors.ValidationError(`Nothing was scheduled: ${message}`);

/** A format is slow to make, and an imported table needs one for each time in it. */
const formats = new Map<string, Intl.DateTimeFormat>();

/** Gives the function that tells a zone's offset at an instant, such as "+02:00". */
function offsetsIn(timeZone: string): (instant: number) => string {
  try {
    const format = remember(
      formats,
      timeZone.toLowerCase(),
      () => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
    );
    return (instant) => /[+-]\d\d:\d\d/.exec(format.format(instant))?.[0] ?? '+00:00';
  } catch {
    throw invalid(`"timeZone" must be a name such as "Europe/Paris", and "${timeZone.slice(0, 60)}" is none.`);
  }
}

/** Lists the offsets that a local time has in a zone. When the clocks change there may be two, or none. */
export function offsetsOf(local: string, timeZone: string): string[] {
  const offsetAt = offsetsIn(timeZone);
  const near = new Set([-DAY_MS, DAY_MS].map((shift) => offsetAt(Date.parse(`${local}Z`) + shift)));
  return [...near].filter((offset) => offsetAt(Date.parse(local + offset)) === offset);
}

function instantOf({ at, timeZone }: ScheduleTime): Date {
  const [, day, minute, second = ':00', given] = TIME.exec(at.trim()) ?? [];
  const local = `${day}T${minute}${second}`;
  // A date such as 30 February parses, as a day in March.
  if (
    !new Date(`${local}Z`).toJSON()?.startsWith(`${day}T${minute}`) ||
    Number.isNaN(Date.parse(local + (given ?? 'Z')))
  )
    throw invalid('"at" must be a time such as "2030-01-31T09:00" with a "timeZone", or "2030-01-31T09:00+01:00".');
  const offset = given?.toUpperCase();
  if (timeZone === undefined) {
    if (offset) return new Date(local + offset);
    throw invalid(`"at" has no offset, so give a "timeZone" such as "Europe/Paris".`);
  }
  const offsets = offsetsOf(local, timeZone);
  // A time in UTC is an instant in any zone.
  if (offset && (offset === 'Z' || offsets.includes(offset))) return new Date(local + offset);
  const named = `${day} ${minute}`;
  if (offsets.length === 0)
    throw invalid(`${named} does not exist in ${timeZone}, because the clocks go forward then. Choose another time.`);
  const choices = offsets.map((each) => `"${day}T${minute}${each}"`).join(' or ');
  if (offset) throw invalid(`${timeZone} is not at ${offset} on ${named}. Give ${choices}.`);
  if (offsets.length > 1)
    throw invalid(`${named} happens twice in ${timeZone}, because the clocks go back then. Give ${choices}.`);
  return new Date(local + offsets[0]);
}

/** Gives the instant that a schedule means. Clocks differ a little, so the last minute counts as now. */
export function futureInstant(time: ScheduleTime): Date {
  const instant = instantOf(time);
  if (instant.getTime() > Date.now() - MINUTE_MS) return instant;
  throw invalid(`"at" is in the past. It is now ${new Date().toISOString()}.`);
}
