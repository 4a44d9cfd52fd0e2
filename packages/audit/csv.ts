import type { AuditEntry } from './entry.ts';

const COLUMNS: (keyof AuditEntry)[] = [
  'id',
  'at',
  'via',
  'kind',
  'name',
  'outcome',
  'durationMs',
  'userId',
  'tokenId',
  'tokenName',
  'client',
  'endpoint',
  'documents',
  'args',
  'step',
  'message',
  'error',
  'errorId',
  'detail',
  'named',
  'callId',
  'parentCallId',
  'notApplied',
];

/** A spreadsheet runs a cell that starts so as a formula. Some split at a semicolon or tab, whatever the quotes say. */
const FORMULA_START = /(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g;

function cell(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value === 'number') return String(value);
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return `"${text.replace(FORMULA_START, "$1'").replaceAll('"', '""')}"`;
}

/** The byte order mark tells Excel that the file is UTF-8. */
export const CSV_HEADER = `\uFEFF${COLUMNS.join()}\r\n`;

export const csvLine = (entry: AuditEntry): string => `${COLUMNS.map((column) => cell(entry[column])).join()}\r\n`;
