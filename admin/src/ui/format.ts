const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const UNITS = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

const midnightOf = (time: string | number): number => new Date(time).setHours(0, 0, 0, 0);

export function fromNow(time: string | number): string {
  const seconds = (new Date(time).getTime() - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  // "Yesterday" is a day of the viewer's calendar, not a number of hours.
  if (unit === 'day')
    return relative.format(Math.round((midnightOf(time) - midnightOf(Date.now())) / 1000 / size), unit);
  return unit ? relative.format(Math.round(seconds / size), unit) : 'just now';
}

export const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const timeZones = (): string[] => [...new Set([OWN_ZONE, 'UTC', ...Intl.supportedValuesOf('timeZone')])];

export const exactTime = (time: string | number): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** Formats a time for a datetime-local input, to the millisecond. An invalid date gives an empty string. */
export function localTime(moment: Date): string {
  const shifted = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? '' : shifted.toISOString().slice(0, -1);
}

/** Turns labels by value into the options of a select. */
export const optionsOf = (labels: Record<string, string>): { value: string; label: string }[] =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

export const nameOf = (user: { firstname: string | null; lastname: string | null; email: string }): string =>
  [user.firstname, user.lastname].filter(Boolean).join(' ') || user.email;

export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(1)} s`;
  return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
}
