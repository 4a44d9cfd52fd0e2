import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { errors, type Content } from 'mortise-cms/internal';
import type { GuardedType } from '../content-manager/services/guarded-type.ts';
import { CHECKSUMS, columnFinder, columnsOf, selectionOf, type Column } from './columns.ts';
import { writeCsv, writeXlsx, type OutputCell } from './files/write.ts';
import { unknownField } from './import/header.ts';
import { invalid, LIMITS, quoted } from './limits.ts';
import type { ExportOptions } from './options.ts';
import type { Run } from './service.ts';
import { isNumeric } from './values/read-cell.ts';
import { cellText, checksumOf, isText, TOO_LONG } from './values/write-cell.ts';

const PAGE_SIZE = 250;
const ROWS_BEFORE_YIELD = 25;
/** Excel calls a workbook with a longer cell damaged. */
const LONGEST_CELL = 32_767;

export interface ExportReport {
  name: string;
  rows: number;
  columns: string[];
  note?: string;
}

function chooseColumns(type: GuardedType, fields: string[] | undefined): Column[] {
  const all = columnsOf(type, []);
  const find = columnFinder(all);
  const named = (name: string): Column[] => {
    const inside = all.filter((column) => column.isUsual && column.name.startsWith(`${name}.`));
    const found = inside.length > 0 ? inside : [find(name) ?? []].flat();
    if (found.length > 0) return found;

    throw invalid(`There is no field ${quoted(name)} to export. ${unknownField(name, all)}`);
  };
  const address = ['documentId', ...(type.model.localized ? ['locale'] : [])].flatMap(named);
  return [...new Set([...address, ...(fields?.length ? fields.flatMap(named) : all.filter(({ isUsual }) => isUsual))])];
}

/** A page starts after the last id of the one before, so late pages cost no more than early ones. */
async function* pagesOf(type: GuardedType, params: Content.FindParams): AsyncGenerator<Content.Document[]> {
  for (let after: number | undefined, limit = PAGE_SIZE; ;) {
    const filters = { $and: [params.filters ?? {}, after === undefined ? {} : { id: { $gt: after } }] };
    const page = await type.documents.findMany({ ...params, filters, sort: 'id', limit }).catch((error: unknown) => {
      // The page may be larger than one read may be.
      if (limit === 1 || !(error instanceof errors.ApplicationError)) throw error;
      limit = Math.ceil(limit / 4);
    });
    if (!page) continue;
    if (page.length === 0) return;
    yield page;
    after = page.at(-1)!.id;
    await setImmediate();
  }
}

function toCell(column: Column, text: string): OutputCell {
  if (text === '' || isText(column)) return text;
  if (isNumeric(column.field as Content.ScalarField)) return Number(text);
  // A spreadsheet would drop the fraction of a time.
  return /\.\d+$/.test(text) ? text : { plain: text };
}

/** Writes the documents that the caller may read to a file. */
export async function exportTable(
  type: GuardedType,
  path: string,
  options: ExportOptions,
  run: Run,
): Promise<ExportReport> {
  const { format = 'csv', filters, status } = options;
  const columns = chooseColumns(type, options.fields);
  const locale = options.locale === '*' ? '*' : await type.locale(['read'], options.locale || undefined);
  const total = await type.documents.count({ filters, locale, status });
  if (total > LIMITS.rows)
    throw invalid(`${total} documents match, and a table holds ${LIMITS.rows}. Narrow it with filters.`);
  const report: ExportReport = {
    name: `${type.slug}.${format}`,
    rows: 0,
    columns: [...columns.map(({ name }) => name), CHECKSUMS],
  };

  async function rowOf(document: Content.Document): Promise<OutputCell[]> {
    const cells: OutputCell[] = [];
    // The letter keeps a spreadsheet from taking the checksums for a formula.
    let checksums = 'c';
    for (const column of columns) {
      let text = await cellText(document, column);
      if (format === 'xlsx' && text.length > LONGEST_CELL) {
        text = TOO_LONG;
        report.note = `Values of more than ${LONGEST_CELL} characters do not fit a workbook, and read "${TOO_LONG}". CSV holds them.`;
      }
      cells.push(toCell(column, text));
      if (!column.field.system) checksums += checksumOf(document.documentId, document.locale, column, text);
    }
    return [...cells, checksums];
  }

  async function* rows(): AsyncGenerator<OutputCell[][]> {
    yield [report.columns];
    for await (const page of pagesOf(type, { filters, locale, status, ...selectionOf(type, columns) })) {
      const made: OutputCell[][] = [];
      for (const document of page) if (made.push(await rowOf(document)) % ROWS_BEFORE_YIELD === 0) await setImmediate();
      report.rows += page.length;
      await run.progress?.(report.rows, total, 'Exporting');
      yield made;
    }
  }

  const bytes = format === 'xlsx' ? writeXlsx(rows()) : writeCsv(rows(), options.decimal === 'comma');
  await pipeline(bytes, createWriteStream(path));
  return report;
}
