import type { Column } from '../columns.ts';
import type { Sheet } from '../files/sheet.ts';
import { columnName, writeCsv, type OutputCell } from '../files/write.ts';
import type { ImportRun } from '../service.ts';
import type { BadRow, Scratch } from './scratch.ts';
import type { Table } from './table.ts';

const LISTED_BAD_ROWS = 50;

export type Counts = Record<'created' | 'updated' | 'unchanged' | 'bad', number>;

export interface Outcome {
  counts: Counts;
  /** These are the first rows that change something, with their values as they were understood. */
  examples: { row: number; result: 'created' | 'updated'; values: Record<string, string> }[];
  /** This is undefined if nothing was written. */
  changeSet?: number;
}

export interface ImportReport extends Counts, Omit<Outcome, 'counts'> {
  summary: string;
  rows: number;
  badRows: BadRow[];
  /** This says where a CSV file of all bad rows is, if they are more than are listed. */
  allBadRows?: string;
  /** This gives each header's field, or null for one that is ignored. */
  columns: Record<string, string | null>;
  key: string | null;
  readAs: Sheet['readAs'] & { headerRow: number };
  notes: string[];
}

function* badRowPages(scratch: Scratch): Generator<OutputCell[][]> {
  yield [['Row', 'Cause']];
  for (let page = scratch.badRows(0, 500); page.length > 0; page = scratch.badRows(page.at(-1)!.row, 500))
    yield page.map(({ row, cause }) => [row, cause]);
}

function summaryOf({ options }: Table, { counts: { created, updated, bad }, changeSet }: Outcome): string {
  if (changeSet !== undefined)
    return `The rows${bad > 0 ? ' that are not bad' : ''} are in the change set ${changeSet}. Nothing is live until it is merged.`;
  if (bad > 0 && !options.skipBadRows)
    return 'Nothing was written. Fix the bad rows, or import the others with the option skipBadRows.';
  return created + updated > 0 ? 'This is a preview, and nothing was written.' : 'The table changes nothing.';
}

/** A schema gives the unit of a whole number in its description, and "129,00" would otherwise pass for 129 cents. */
function unitNote({ name, field }: Column): string[] {
  const { type, description } = field.attribute;
  return description && (type === 'integer' || type === 'biginteger')
    ? [`Numbers for "${name}" are taken as they are. The field says: ${description}`]
    : [];
}

export async function reportOn(table: Table, outcome: Outcome, run: ImportRun): Promise<ImportReport> {
  const { header, scratch, key, rows } = table;
  const { counts, examples, changeSet } = outcome;
  const columns = header.titles.flatMap((title, index): [string, string | null][] => {
    const column = header.columns[index];
    const isUsed = column && (!column.field.system || index === key?.index || index === table.localeAt);
    if (index === table.checksumsAt || !title) return [];
    return [[title.slice(0, 500), isUsed ? `${column.name}${column.locale ? ` (${column.locale})` : ''}` : null]];
  });
  const ignored = columns.flatMap(([title, name]) =>
    name === null && table.options.columns?.[title] !== '' ? title : [],
  );
  const notes = [...table.notes];
  if (ignored.length > 0)
    notes.unshift(
      `These columns fill no field, and were ignored: ${ignored.join(', ')}. Match them with the option columns.`,
    );
  if (table.untitled.size > 0)
    notes.push(`These columns have no header, and were ignored: ${[...table.untitled].map(columnName).join(', ')}.`);
  if (table.checksumsAt < 0) notes.push(...header.columns.flatMap((column) => (column ? unitNote(column) : [])));
  if (!key) notes.push('There is no key, so each row is a new document. To update documents, set the option key.');
  return {
    summary: summaryOf(table, outcome),
    changeSet,
    rows,
    ...counts,
    badRows: scratch.badRows(0, LISTED_BAD_ROWS),
    allBadRows: counts.bad > LISTED_BAD_ROWS ? await run.keepBadRows(writeCsv(badRowPages(scratch))) : undefined,
    examples,
    columns: Object.fromEntries(columns),
    key: key?.name ?? null,
    readAs: { ...header.sheet.readAs, headerRow: header.row },
    notes,
  };
}
