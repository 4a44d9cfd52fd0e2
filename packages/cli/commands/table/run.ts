import { createWriteStream } from 'node:fs';
import { mkdtemp, rename, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, extname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Core } from '../../../host/index.ts';
import { printable, printJson } from '../../output.ts';
import { withApp } from '../../with-app.ts';

export interface ExportFlags {
  changeSet?: number;
}

export interface ImportFlags extends ExportFlags {
  skipBadRows?: boolean;
  merge?: boolean;
  publish?: boolean;
  json?: boolean;
}

interface Report extends Record<'rows' | 'created' | 'updated' | 'unchanged' | 'bad', number> {
  summary: string;
  changeSet?: number;
  badRows: { row: number; cause: string }[];
  allBadRows?: string;
  notes: string[];
}

/** This is the part of the built-in plugin `tables` that the commands use. */
interface Tables {
  importFile(path: string, options: object, run: ExportFlags & { keepBadRows: typeof keepBadRows }): Promise<Report>;
  exportFile(path: string, options: object, changeSet: number | undefined): Promise<{ rows: number; note?: string }>;
}

interface Sets {
  mergeUnchecked(id: number, publish: boolean | undefined): Promise<void>;
}

const withFlags = (text: string): string =>
  printable(text).replace(/(?<=he option )\w+/g, (name) => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`);

const withTables = <Result>(work: (tables: Tables, strapi: Core.Strapi) => Promise<Result>): Promise<Result> =>
  withApp(async (strapi) =>
    work(await strapi.service<{ load(): Promise<Tables> }>('plugin::tables.tables').load(), strapi),
  ).catch((error: Error) => {
    if (error.name === 'ValidationError') error.message = withFlags(error.message);
    throw error;
  });

async function keepBadRows(csv: AsyncIterable<string>): Promise<string> {
  const path = join(await mkdtemp(join(tmpdir(), 'mortise-table-')), 'bad-rows.csv');
  await pipeline(csv, createWriteStream(path));
  return path;
}

function print({ rows, created, updated, unchanged, bad, badRows, allBadRows, notes, summary }: Report): void {
  console.log(`Rows: ${rows}. New: ${created}. Changed: ${updated}. Unchanged: ${unchanged}. Bad: ${bad}.`);
  for (const { row, cause } of badRows) console.log(`Row ${row}: ${withFlags(cause)}`);
  if (allBadRows) console.log(`All bad rows are listed in ${allBadRows}.`);
  for (const line of [...notes, summary]) console.log(withFlags(line));
}

export async function runImport(type: string, file: string, flags: ImportFlags): Promise<void> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) throw new Error(`There is no file ${file}.`);
  const report = await withTables(async (tables, strapi) => {
    const { changeSet, merge, publish } = flags;
    const done = await tables.importFile(resolve(file), { ...flags, type }, { changeSet, keepBadRows });
    if (done.changeSet === undefined || !(merge || publish) || (done.bad > 0 && !flags.skipBadRows)) return done;
    await strapi
      .service<Sets>('plugin::change-sets.sets')
      .mergeUnchecked(done.changeSet, publish)
      .catch((error: Error) => {
        throw new Error(
          `The rows are in the change set ${done.changeSet}, which could not be merged. ${error.message}`,
        );
      });
    return { ...done, summary: `The rows were merged as the change set ${done.changeSet}.` };
  });
  (flags.json ? printJson : print)(report);
  if (report.bad > 0 && !flags.skipBadRows) process.exitCode = 1;
}

export async function runExport(type: string, file: string, flags: ExportFlags): Promise<void> {
  const format = extname(file).slice(1).toLowerCase();
  if (format !== 'csv' && format !== 'xlsx')
    throw new Error(`The file's name must end in .csv or .xlsx, and "${file}" does not.`);
  if (!(await stat(dirname(file)).catch(() => undefined))?.isDirectory())
    throw new Error(`There is no folder ${dirname(file)}.`);
  // An export that fails must not replace an earlier file with half of one.
  const partial = resolve(`${file}.${process.pid}.part`);
  try {
    const { rows, note } = await withTables((tables) =>
      tables.exportFile(partial, { ...flags, type, format }, flags.changeSet),
    );
    await rename(partial, file);
    console.log(`Rows: ${rows}. They are in ${resolve(file)}.${note ? ` ${note}` : ''}`);
  } finally {
    await rm(partial, { force: true });
  }
}
