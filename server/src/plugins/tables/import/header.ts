import { suggest } from 'mortise-cms/internal';
import { columnFinder, type Column } from '../columns.ts';
import { isEmpty, type Row, type Sheet } from '../files/sheet.ts';
import { columnName } from '../files/write.ts';
import { invalid, LIMITS, quoted } from '../limits.ts';
import type { ImportOptions } from '../options.ts';

export interface Header {
  sheet: Sheet;
  row: number;
  titles: string[];
  /** This has an entry for each title, which is undefined where the column is ignored. */
  columns: (Column | undefined)[];
}

const isSame = (a: string, b: string): boolean =>
  a.trim().normalize().toLowerCase() === b.trim().normalize().toLowerCase();

const titlesOf = ({ cells }: Row): string[] =>
  cells
    .slice(0, cells.findLastIndex((cell) => !isEmpty(cell)) + 1)
    .map((cell) => (typeof cell === 'string' ? cell.trim() : 'number' in cell ? String(cell.number) : ''));

export const unknownField = (name: string, columns: Column[]): string =>
  suggest(
    name,
    columns.flatMap((column) => (column.isUsual ? column.name : [])),
  );

/** Finds the sheet, or the delimiter, and the row in which the most cells name a field. */
export async function findHeader(
  sheets: Sheet[],
  all: Column[],
  locales: readonly string[],
  options: ImportOptions,
): Promise<Header> {
  const find = columnFinder(all, locales);
  const overrides = Object.entries(options.columns ?? {}).map(([title, name]) => {
    const column = name === '' ? undefined : find(name);
    if (name && !column)
      throw invalid(`The option columns names ${quoted(name)}, which is no field. ${unknownField(name, all)}`);
    return { title, column };
  });
  function match(title: string): Column | undefined {
    const override =
      overrides.find((each) => each.title === title) ?? overrides.find((each) => isSame(each.title, title));
    if (override) return override.column;
    const found = find(title);
    // A field that an override fills is no longer filled by the column of its own name.
    return overrides.some(({ column }) => column?.name === found?.name && column?.locale === found?.locale)
      ? undefined
      : found;
  }

  const best: (Header & { score: number })[] = [];
  let [widest, failure]: [string[], unknown] = [[], undefined];
  for (const sheet of sheets) {
    let [seen, found]: [number, (typeof best)[number] | undefined] = [0, undefined];
    try {
      for await (const row of sheet.rows()) {
        if (options.headerRow ? row.number > options.headerRow : ++seen > LIMITS.rowsAboveHeader) break;
        if (row.number < (options.headerRow ?? 0)) continue;
        const titles = titlesOf(row);
        if (titles.length > LIMITS.columns) throw invalid(`Row ${row.number} has more than ${LIMITS.columns} columns.`);
        if (titles.length > widest.length) widest = titles;
        const columns = titles.map(match);
        // A title above the header may be a field's name too, but it stands alone.
        const score = new Set(columns.filter(Boolean)).size * 2 - (titles.filter(Boolean).length === 1 ? 1 : 0);
        if (score > (found?.score ?? 0)) found = { sheet, row: row.number, titles, columns, score };
      }
    } catch (error) {
      // Another delimiter or sheet may be the right one. If this one is, reading it in full fails in the same way.
      failure ??= error;
    }
    if (found) best.push(found);
  }

  const [header, rival] = best.sort((a, b) => b.score - a.score);
  if (!header && failure) throw failure;
  if (!header && widest.length === 0)
    throw invalid(options.headerRow ? `Row ${options.headerRow} is empty, so it is no header.` : 'The table is empty.');
  if (!header)
    throw invalid(
      `No header names a field: the table has ${widest.slice(0, 10).map(quoted).join(', ')}. Match them with the option columns. ${unknownField('', all)}`,
    );
  if (header.sheet.readAs.sheet !== undefined && rival?.score === header.score) {
    const names = best.flatMap(({ score, sheet }) => (score === header.score ? quoted(sheet.readAs.sheet!) : []));
    throw invalid(`The sheets ${names.join(' and ')} fit equally well. Choose one with the option sheet.`);
  }
  const missing = overrides.find(({ title }) => !header.titles.some((each) => isSame(each, title)));
  if (missing)
    throw invalid(
      `The option columns names ${quoted(missing.title)}, which is no header. ${suggest(missing.title, header.titles)}`,
    );
  refuseTwins(header);
  return header;
}

function refuseTwins({ columns, titles }: Header): void {
  const seen = new Map<string, number>();
  const label = (index: number): string => `${columnName(index)} (${quoted(titles[index]!)})`;
  for (const [index, column] of columns.entries()) {
    if (!column) continue;
    const name = column.path.map((field) => field.name).join('.');
    const twin = seen.get(`${name} ${column.locale}`);
    if (twin !== undefined)
      throw invalid(
        `The columns ${label(twin)} and ${label(index)} both fill ${name}. Remove one, or ignore it with the option columns.`,
      );
    seen.set(`${name} ${column.locale}`, index);
  }
}
