// Only year-first spellings are read, since 01/02/2024 means two different days. Date.parse would guess, and would use
// the server's time zone where none is given; here that means UTC.
const DATE = /^(\d{4})[-/](\d{1,2})[-/](\d{1,2})(?:[T ](.+))?$/i;
const TIME = /^(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,](\d{1,9}))?)?$/;
const ZONE = /(?:Z|UTC|([+-])([01]\d|2[0-3]):?([0-5]\d)?)$/i;
/** Without separators: 20240131, 20240131143000, or ISO 8601's 20240131T1430 with any seconds and offset. */
const COMPACT = /^([12]\d{3})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)|[T ](\d\d)(\d\d)(\d\d)?((?:[.,+Z-].*)?))?$/i;
const MILLISECONDS = /^-?\d{9,15}$/;
/** A smaller number is far more likely to count seconds, or to be a year, than to mean the first months of 1970. */
const LEAST_MILLISECONDS = 1e10;

const pad = (digits: string): string => digits.padStart(2, '0');

function toIso(milliseconds: number): string | undefined {
  const moment = new Date(milliseconds);
  const year = moment.getUTCFullYear();
  return year >= 1 && year <= 9999 ? moment.toISOString() : undefined;
}

function withSeparators(text: string): string {
  const [, year, month, day, ...time] = COMPACT.exec(text) ?? [];
  if (!year) return text;
  const [hour = '00', minute = '00', second = '00'] = time[0] ? time : time.slice(3);
  return `${year}-${month}-${day}T${hour}:${minute}:${second}${time[6] ?? ''}`;
}

function splitDate(text: string): { day: string; rest: string | undefined } | undefined {
  const [, year, month, dayOfMonth, rest] = DATE.exec(withSeparators(text.trim())) ?? [];
  if (!year || !month || !dayOfMonth) return undefined;
  const day = `${year}-${pad(month)}-${pad(dayOfMonth)}`;
  // Date rolls 30 February over into March.
  return toIso(Date.parse(day))?.startsWith(day) ? { day, rest } : undefined;
}

export function parseTime(value: unknown): string | undefined {
  if (value instanceof Date) return toIso(value.getTime())?.slice(11, 23);
  const [, hour, minute, second = '00', fraction = ''] = (typeof value === 'string' && TIME.exec(value.trim())) || [];
  if (!hour || Number(hour) > 23 || Number(minute) > 59 || Number(second) > 59) return undefined;
  return `${pad(hour)}:${minute}:${second}.${fraction.padEnd(3, '0').slice(0, 3)}`;
}

function parseWritten(value: unknown): string | undefined {
  const date = (typeof value === 'string' || typeof value === 'number') && splitDate(String(value));
  if (!date) return undefined;
  const { day, rest = '00:00' } = date;
  const [, sign = '+', hours = '00', minutes = '00'] = ZONE.exec(rest) ?? [];
  const time = parseTime(rest.replace(ZONE, ''));
  return time && toIso(Date.parse(`${day}T${time}${sign}${hours}:${minutes}`));
}

function millisecondsIn(value: unknown): number {
  const isNumeric = typeof value === 'string' ? MILLISECONDS.test(value) : typeof value === 'number';
  return isNumeric || value instanceof Date ? Number(value) : NaN;
}

/** Digits that may be seconds, a mistyped 20240231143000, or 202401311430, which as milliseconds is a day in 1976. */
function isAmbiguous(number: number): boolean {
  if (number !== 0 && Math.abs(number) < LEAST_MILLISECONDS) return true;
  return COMPACT.test(String(number)) || (/^(19|20)\d{10}$/.test(String(number)) && !!parseWritten(`${number}00`));
}

export function parseDateTime(value: unknown): string | undefined {
  if (value instanceof Date) return toIso(Number(value));
  const milliseconds = millisecondsIn(value);
  return parseWritten(value) ?? (isAmbiguous(milliseconds) ? undefined : toIso(milliseconds));
}

/** Milliseconds are this type's own spelling and come back as they were given, so small ones are no mistake. */
export function parseTimestamp(value: unknown): string | undefined {
  const moment = parseWritten(value) ?? toIso(millisecondsIn(value));
  return moment && String(Date.parse(moment));
}

/** A date with a time keeps the day as it is written, whatever its offset. */
export function parseDate(value: unknown): string | undefined {
  if (value instanceof Date) return toIso(value.getTime())?.slice(0, 10);
  return parseWritten(value) && splitDate(String(value))?.day;
}
