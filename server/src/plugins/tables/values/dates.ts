import { DAY_MS, SCALARS } from 'mortise-cms/internal';
import { offsetsOf } from '../../change-sets/time.ts';
import { invalid, quoted } from '../limits.ts';

export type DateOrder = 'dmy' | 'mdy' | 'ymd';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const DATE =
  /^(?:[a-z]+day,? |[a-z]{3}, )?(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]{1,2}(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]{1,2}(\d{1,4})\.?(?:(?:T|,? +(?:at )?)(.+))?$/i;
const TIME = /^(\d{1,2})(?::(\d\d)(:\d\d(?:[.,]\d+)?)?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
/** Spreadsheets read the years 00 to 29 as 2000 to 2029, and the others as 1930 to 1999. */
const PIVOT_YEAR = 30;

const tidy = (text: string): string => text.slice(0, 100).normalize('NFKC').trim();

function dayOf(year: string, month: string, day: string): string | undefined {
  if (!/^(\d\d){1,2}$/.test(year)) return undefined;
  const century = year.length === 4 ? '' : Number(year) < PIVOT_YEAR ? '20' : '19';
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return SCALARS.date.read(`${century}${year}-${number}-${day}`);
}

/** Gives each day that the text may mean, by the order of its parts. */
function dayReadings([first, second, third]: [string, string, string]): [DateOrder, string][] {
  const all: [DateOrder, string | undefined][] = [
    ['dmy', dayOf(third, second, first)],
    ['mdy', dayOf(third, first, second)],
    ['ymd', dayOf(first, second, third)],
  ];
  return all.filter((reading): reading is [DateOrder, string] => reading[1] !== undefined);
}

/** A year that comes first in full, or a month's name, says nothing of how other dates are written. */
const isSelfEvident = (parts: string[]): boolean =>
  parts[0]!.length === 4 || (parts[2]!.length === 4 && parts.some((part) => /\D/.test(part)));

/** Gives the order that this text proves, as 31/01/2024 does. */
export function orderShownBy(text: string): DateOrder | undefined {
  const parts = DATE.exec(tidy(text))?.slice(1, 4) as [string, string, string] | undefined;
  const readings = parts && !isSelfEvident(parts) ? dayReadings(parts) : [];
  return readings.length === 1 ? readings[0]![0] : undefined;
}

export function readTime(text: string): { time: string; offset: string | undefined } {
  const [, hours, minutes, seconds = '', half, offset] = TIME.exec(tidy(text)) ?? [];
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  const time = (half ? Number(hours) <= 12 : minutes) && SCALARS.time.read(`${hour}:${minutes ?? '00'}${seconds}`);
  if (!time) throw invalid(`${quoted(text)} is not a time such as 14:30`);
  return { time, offset };
}

function readDay(text: string, order: DateOrder | undefined): [day: string, time: string | undefined] {
  const match = DATE.exec(tidy(text).replace(/^([12]\d{3})(\d\d)(\d\d)$/, '$1-$2-$3'));
  const parts = match?.slice(1, 4) as [string, string, string] | undefined;
  const all = parts ? dayReadings(parts) : [];
  if (all.length === 0) throw invalid(`${quoted(text)} is not a date such as 2025-01-31`);
  const readings = order && !isSelfEvident(parts!) ? all.filter(([each]) => each === order) : all;
  if (readings.length === 0) throw invalid(`${quoted(text)} is not a date in the order ${order}`);
  if (readings.every(([, day]) => day === readings[0]![1])) return [readings[0]![1], match![4]];
  const choices = readings.map(([each, day]) => `${each} for ${day}`).join(' or ');
  throw invalid(`${quoted(text)} may mean more than one day. Set the option dateOrder to ${choices}`);
}

export function readDate(text: string, order: DateOrder | undefined): string {
  const [day, time] = readDay(text, order);
  if (time) readTime(time);
  return day;
}

/** A time without an offset is in the zone that `zone` gives. */
export function readDateTime(text: string, order: DateOrder | undefined, zone: () => string): string {
  const [day, written = '00:00'] = readDay(text, order);
  const { time, offset } = readTime(written);
  const local = `${day}T${time}`;
  const name = offset ? undefined : zone();
  const offsets = name && name !== 'UTC' ? offsetsOf(local, name) : [offset ?? 'Z'];
  if (offsets.length === 0)
    throw invalid(`${quoted(text)} does not exist in ${name}, because the clocks go forward then`);
  if (offsets.length > 1) throw invalid(`${quoted(text)} happens twice in ${name}. Add ${offsets.join(' or ')} to it`);
  return SCALARS.datetime.read(local + offsets[0]) ?? text;
}

/** Writes a workbook's count of days as a date and time. The usual count includes a 29 February 1900 that never was. */
export function fromSerial(serial: number, is1904: boolean | undefined): string {
  const start = is1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial >= 0 && serial < 60 ? 31 : 30);
  const text = new Date(start + Math.round(serial * DAY_MS)).toJSON() as string | null;
  if (text?.length !== 24) throw invalid(`${serial} is not a date`);
  return text.slice(0, -1).replace(/\.000$/, '');
}
