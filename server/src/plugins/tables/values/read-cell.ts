import { DAY_MS, HOUR_MS, roundedNumberIn, SCALARS, storageOf, type Content } from 'mortise-cms/internal';
import type { Cell, NumberCell } from '../files/sheet.ts';
import { invalid, quoted } from '../limits.ts';
import { fromSerial, readDate, readDateTime, readTime, type DateOrder } from './dates.ts';
import { readNumber, type Decimal } from './numbers.ts';

/** Says how one column spells its values. */
export interface Spelling {
  decimal?: Decimal;
  dateOrder?: DateOrder;
  is1904?: boolean;
  /** The table is an export, so the spaces around a text and its kind of line break are meant. */
  isExact: boolean;
  zone: () => string;
}

/** A spreadsheet keeps this many digits of a number. */
const PRECISION = 15;
/** Spreadsheets save a boolean in their own language. */
const TRUE = /^(true|t|1|yes|y|x|on|✓|wahr|ja|vrai|oui|verdadero|s[ií]|vero|verdadeiro|sim|waar|sant|prawda|истина)$/i;
const FALSE = /^(false|f|0|no|n|off|falsch|nein|faux|non|falso|não|onwaar|nee|falskt|fałsz|ложь)$/i;

export const isNumeric = (field: Content.ScalarField): boolean =>
  ['integer', 'biginteger', 'decimal', 'float'].includes(field.type);
export const isDate = (field: Content.ScalarField): boolean => ['date', 'datetime', 'timestamp'].includes(field.type);

const lostDigits = (text: string): Error =>
  invalid(`${text} has lost digits in the spreadsheet. Format the column as text, and enter it again`);

function durationOf(days: number): string {
  const hours = Math.floor(Math.round(Math.abs(days) * DAY_MS) / HOUR_MS);
  return `${days < 0 ? '-' : ''}${String(hours).padStart(2, '0')}${fromSerial(Math.abs(days), false).slice(13)}`;
}

/** Gives a cell as the spreadsheet would show it. */
export function textOf(cell: Cell | undefined, is1904?: boolean): string {
  if (typeof cell !== 'object') return cell ?? '';
  if ('error' in cell) throw invalid(`the cell ${cell.error}`);
  const { number, format, digits = 0 } = cell;
  if (format === 'duration') return durationOf(number);
  if (format === 'time') return fromSerial(number, is1904).slice(11);
  if (format === 'date') return fromSerial(number, is1904).replace('T00:00:00', '');
  if (Math.abs(number) >= 10 ** PRECISION) throw lostDigits(String(number));
  return String(Number(number.toPrecision(PRECISION))).padStart(number < 0 ? 0 : digits, '0');
}

function fromNumber(field: Content.ScalarField, cell: NumberCell, spelling: Spelling): unknown {
  const { number, format } = cell;
  if (isNumeric(field) && format)
    throw invalid(`the spreadsheet holds the ${format} ${textOf(cell, spelling.is1904)} here, and not a number`);
  if (field.type === 'decimal' || field.type === 'float') return number;
  if (isNumeric(field)) return textOf(cell);
  if (field.type === 'time' && (format ? format !== 'duration' : number >= 0 && number < 1))
    return fromSerial(number, false).slice(11);
  return fromText(field, textOf(cell, spelling.is1904), spelling);
}

export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw invalid(`${quoted(text)} is not JSON`);
  }
  const rounded = roundedNumberIn(text);
  if (rounded) throw invalid(`the number ${quoted(rounded)} is too long to be stored exactly. Put it in quotes`);
  return value;
}

function fromText(field: Content.ScalarField, given: string, spelling: Spelling): unknown {
  const { decimal, dateOrder, zone, isExact } = spelling;
  const { type, attribute } = field;
  const text = given.trim();
  if (type === 'biginteger' && /\de\+?\d/i.test(text)) throw lostDigits(quoted(text));
  if (isNumeric(field)) return readNumber(text, decimal).replace(/\.0+$/, '');
  if (type === 'boolean') return TRUE.test(text) || (FALSE.test(text) ? false : text);
  // A cell that has lost its date format is saved as its count of days. Five digits are no year, and not 20240131.
  if (isDate(field) && /^[1-9]\d{4}([.,]\d+)?$/.test(text))
    return fromText(field, fromSerial(Number(text.replace(',', '.')), spelling.is1904), spelling);
  if (type === 'date') return readDate(text, dateOrder);
  if (type === 'timestamp' && /^-?\d{9,}$/.test(text)) return text;
  if (isDate(field)) return readDateTime(text, dateOrder, zone);
  if (type === 'time') return readTime(text).time;
  if (type === 'json') return parseJson(text);
  if (type === 'enumeration') {
    const alike = attribute.enum?.filter((value) => value.toLowerCase() === text.toLowerCase()) ?? [];
    return alike.length === 1 ? alike[0] : text;
  }
  if (isExact) return given;
  return (type === 'text' || type === 'richtext' ? given : text).replace(/\r\n?/g, '\n');
}

/** Gives the value of a cell that is not empty, as it would be stored. Rich text blocks stay Markdown. */
export function readScalar(field: Content.ScalarField, cell: Cell, spelling: Spelling): unknown {
  const read =
    typeof cell === 'object' && 'number' in cell
      ? fromNumber(field, cell, spelling)
      : fromText(field, textOf(cell), spelling);
  if (storageOf(field) === 'json') return read;
  const value = SCALARS[field.type].read(read);
  if (value === undefined) throw invalid(`${quoted(textOf(cell))} must be ${SCALARS[field.type].expected}`);
  return value;
}
