import { open } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import type { Content } from 'mortise-cms/internal';
import type { GuardedType } from '../../content-manager/services/guarded-type.ts';
import { CHECKSUMS, columnFinder, columnsOf, type Column } from '../columns.ts';
import { openCsv } from '../files/read-csv.ts';
import { openXlsx } from '../files/read-xlsx.ts';
import { isEmpty, type Cell, type Row, type Sheet } from '../files/sheet.ts';
import { WorkbookParts } from '../files/workbook-parts.ts';
import { invalid, LIMITS, megabytes, quoted } from '../limits.ts';
import type { ImportOptions } from '../options.ts';
import type { Run } from '../service.ts';
import { orderShownBy, type DateOrder } from '../values/dates.ts';
import { numberReadings, type Decimal } from '../values/numbers.ts';
import { isDate, isNumeric, textOf, type Spelling } from '../values/read-cell.ts';
import { findHeader, unknownField, type Header } from './header.ts';
import { claimOf, namesIn } from './links.ts';
import type { Scratch } from './scratch.ts';

const ROWS_BEFORE_YIELD = 200;
const TOTAL = /^(grand )?(totals?|totale|totaal|sum|summe|suma|gesamt|gesamtergebnis|итого):?$/i;

export interface TableColumn extends Column {
  index: number;
  title: string;
  spelling: Spelling;
}

/** A table whose rows are in the scratch database, and whose columns are matched to fields. */
export interface Table {
  type: GuardedType;
  options: ImportOptions;
  scratch: Scratch;
  header: Header;
  rows: number;
  /** These are the columns whose values are written. */
  columns: TableColumn[];
  key: TableColumn | undefined;
  localeAt: number;
  checksumsAt: number;
  locales: Content.Locales;
  notes: Set<string>;
  /** These are the positions of the columns that have values and no header. */
  untitled: Set<number>;
  /** This is the number of the last row, if that seems to add up the others. */
  totalRow?: number;
}

/** Gives a cell's text for matching. A cell that has none is reported when its row is read. */
export function looseText(cell: Cell | undefined): string {
  try {
    return textOf(cell).trim();
  } catch {
    return '';
  }
}

function zoneOf({ timeZone }: ImportOptions, notes: Set<string>): () => string {
  if (!timeZone)
    return () => {
      notes.add('Times without an offset were read as UTC. For another zone, set the option timeZone.');
      return 'UTC';
    };
  try {
    const name = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    return () => name;
  } catch {
    throw invalid(`The option timeZone takes a name such as Europe/Paris, not ${quoted(timeZone)}.`);
  }
}

function chooseKey(matched: TableColumn[], all: Column[], { key }: ImportOptions): TableColumn | undefined {
  if (!key) return matched.find(({ name }) => name === 'documentId');
  const named = columnFinder(all)(key);
  const found =
    matched.find(({ name }) => name === named?.name) ??
    matched.find(({ title }) => title.toLowerCase() === key.trim().toLowerCase());
  if (!found)
    throw invalid(
      `The key ${quoted(key)} is ${named ? 'not among the columns of the table.' : `no field. ${unknownField(key, all)}`}`,
    );
  const { field, isReadable } = found;
  if (field.kind !== 'scalar' || ['json', 'blocks', 'boolean'].includes(field.type) || !isReadable)
    throw invalid(`${found.name} cannot be the key. Choose a text, number or date that you may read.`);
  return found;
}

/** Collects what the cells that leave no doubt say of the others: of those in their column, or else of the whole table. */
class Evidence<Choice> {
  readonly #byColumn = new Map<TableColumn | undefined, Set<Choice>>();

  add(column: TableColumn, choice: Choice | undefined): void {
    if (choice)
      for (const key of [column, undefined])
        this.#byColumn.set(key, (this.#byColumn.get(key) ?? new Set<Choice>()).add(choice));
  }

  of(column: TableColumn): Choice | undefined {
    const [choice, other] = this.#byColumn.get(column) ?? this.#byColumn.get(undefined) ?? [];
    return other ? undefined : choice;
  }
}

/** Notes which rows link to others of the same table, such as a category to its parent. */
function noteInnerLinks({ columns, key, scratch, type }: Table, { cells }: Row, first: number): void {
  for (const link of columns) {
    if (link.field.kind !== 'relation' || link.field.target !== type.model) continue;
    for (const name of namesIn(link, looseText(cells[link.index])).flat()) scratch.addNeed(first, claimOf(link, name));
    for (const { field, path, index } of key ? [key, ...columns] : columns)
      if (
        path.length === 1 &&
        link.by.includes(field as Content.ScalarField) &&
        !field.system &&
        !isEmpty(cells[index])
      )
        scratch.claim(claimOf(link, looseText(cells[index])), first);
  }
}

function isTotal({ cells }: Row): boolean {
  const at = cells.findIndex((cell) => !isEmpty(cell));
  if (!TOTAL.test(looseText(cells[at]))) return false;
  const sums = cells
    .slice(at + 1)
    .map(looseText)
    .filter(Boolean);
  return sums.length > 0 && sums.every((text) => Object.keys(numberReadings(text)).length > 0);
}

async function storeRows(table: Table, matched: TableColumn[], run: Run): Promise<void> {
  const { header, scratch, key, options } = table;
  const [decimals, orders] = [new Evidence<Decimal>(), new Evidence<DateOrder>()];
  let bytes = 0;
  for await (const row of header.sheet.rows()) {
    const { number, cells } = row;
    if (number <= header.row) continue;
    // A model may send its table inside a Markdown code block.
    if (cells.length === 1 && cells[0] === '```') continue;
    // A table that was put together from pages repeats its header.
    if (header.titles.length > 1 && header.titles.every((title, index) => title === looseText(cells[index]))) continue;
    if (++table.rows > LIMITS.rows)
      throw invalid(`The table has more than ${LIMITS.rows} rows. Split it into several files.`);
    const keyText = key && looseText(cells[key.index]);
    const first = keyText ? scratch.claim(`key ${keyText}`, number) : number;
    const beyond = cells.slice(header.titles.length).find((cell) => !isEmpty(cell));
    bytes += scratch.addRow({ number, cells: cells.slice(0, header.titles.length).concat(beyond ?? []) }, first);
    if (bytes > LIMITS.unpackedBytes)
      throw invalid(`The cells hold more than ${megabytes(LIMITS.unpackedBytes)}. Split the table.`);
    for (const [index, title] of header.titles.entries())
      if (!title && !isEmpty(cells[index])) table.untitled.add(index);
    table.totalRow = table.rows > 1 && isTotal(row) ? number : undefined;
    noteInnerLinks(table, row, first);
    for (const column of matched) {
      const [{ field }, cell] = [column, cells[column.index]];
      if (field.kind !== 'scalar' || typeof cell !== 'string') continue;
      if (isDate(field)) orders.add(column, orderShownBy(cell));
      const [decimal, other] = isNumeric(field) ? Object.keys(numberReadings(cell)) : [];
      if (!other) decimals.add(column, decimal as Decimal | undefined);
    }
    if (table.rows % ROWS_BEFORE_YIELD > 0) continue;
    await run.progress?.(table.rows, undefined, 'Reading');
    await setImmediate();
  }
  for (const column of matched)
    Object.assign(column.spelling, {
      decimal: options.decimal ?? decimals.of(column),
      dateOrder: options.dateOrder ?? orders.of(column),
    });
  for (const { index } of matched) {
    // Only the first of them holds the value, so the others would erase their fields.
    const { range, firstRow = 0 } = header.sheet.mergedByColumn?.get(index) ?? {};
    if (firstRow > header.row)
      throw invalid(`The cells ${range} are merged. Unmerge them, and give each row its value.`);
  }
  await scratch.orderWaves();
}

async function withSheets<Result>(
  path: string,
  scratch: Scratch,
  options: ImportOptions,
  work: (sheets: Sheet[]) => Promise<Result>,
): Promise<Result> {
  const file = await open(path);
  const { size } = await file.stat();
  const { buffer, bytesRead } = await file.read(Buffer.alloc(64)).finally(() => file.close());
  if (size > LIMITS.fileBytes)
    throw invalid(`The file is larger than ${megabytes(LIMITS.fileBytes)}. Split it into several.`);
  const mark = buffer.toString('hex', 0, 4);
  if (mark === 'd0cf11e0')
    throw invalid('The file is an old XLS workbook, or has a password. Save it as XLSX without one.');
  if (mark !== '504b0304') return work(openCsv(path, buffer.subarray(0, bytesRead), options));
  const parts = await WorkbookParts.open(path);
  try {
    return await work(await openXlsx(parts, scratch, options.sheet));
  } finally {
    parts.close();
  }
}

/** Reads a file once, whatever its name says that it is. */
export function loadTable(
  type: GuardedType,
  path: string,
  scratch: Scratch,
  options: ImportOptions,
  run: Run,
): Promise<Table> {
  return withSheets(path, scratch, options, async (sheets) => {
    const all = columnsOf(type, ['create', 'update']);
    const locales = await type.strapi.content.locales();
    const header = await findHeader(sheets, all, type.model.localized ? locales.codes : [], options);
    const notes = new Set<string>();
    const checksumsAt = header.titles.findIndex(
      (title) => title.toLowerCase() === CHECKSUMS && options.columns?.[title] !== '',
    );
    const spelling = { is1904: header.sheet.is1904, isExact: checksumsAt >= 0, zone: zoneOf(options, notes) };
    const matched = header.columns.flatMap((column, index) =>
      column ? { ...column, index, title: header.titles[index]!, spelling: { ...spelling } } : [],
    );
    const key = chooseKey(matched, all, options);
    const localeAt = type.model.localized ? (matched.find(({ name }) => name === 'locale')?.index ?? -1) : -1;
    const columns = matched.filter(({ field }) => !field.system);
    if (columns.length === 0)
      throw invalid(`No column has a field to write. Match them with the option columns. ${unknownField('', all)}`);
    const table = {
      type,
      options,
      scratch,
      header,
      rows: 0,
      columns,
      key,
      localeAt,
      checksumsAt,
      locales,
      notes,
      untitled: new Set<number>(),
    };
    await storeRows(table, matched, run);
    return table;
  });
}
