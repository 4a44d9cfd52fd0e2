import { InvalidArgumentError, type Command } from 'commander';
import { collect } from '../../options.ts';
import type { ExportFlags, ImportFlags } from './run.ts';

function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

function addColumn(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.lastIndexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as "Header=field", or as "Header=" to ignore the column.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Give JSON, such as {"price":{"$gt":10}}.');
  }
}

export function addTableCommands(program: Command): void {
  const table = program.command('table').description("Import and export a content type's documents as CSV or XLSX");
  table
    .command('import <type> <file>')
    .description('Check the rows of a CSV or XLSX file, and write them into a change set')
    .option('--key <field>', 'update the document that has the same value (default: a documentId column)')
    .option('--columns <header=field>', 'match a column to a field, or with no field ignore it; repeatable', addColumn)
    .option('--locale <code>', 'for rows that name none')
    .option('--dry-run', 'report what the import would do, and change nothing')
    .option('--skip-bad-rows', 'import the other rows if some are bad')
    .option('--keep-if-empty', 'let empty cells erase nothing')
    .option('--date-order <order>', 'dmy, mdy or ymd')
    .option('--decimal <mark>', 'point or comma')
    .option('--time-zone <name>', 'for times without an offset (default: UTC)')
    .option('--encoding <name>', 'such as windows-1252')
    .option('--delimiter <character>', 'or comma, semicolon or tab')
    .option('--sheet <name>', 'the sheet of a workbook')
    .option('--header-row <number>', 'the row that names the columns', wholeNumber)
    .option('--change-set <id>', 'write into this set, and not into a new one', wholeNumber)
    .option('--merge', 'merge the set at once')
    .option('--publish', 'merge the set at once, and publish its drafts')
    .option('--json', 'print the report as JSON')
    .action(async (type: string, file: string, flags: ImportFlags) =>
      (await import('./run.ts')).runImport(type, file, flags),
    );
  table
    .command('export <type> <file>')
    .description('Write documents to a file that ends in .csv or .xlsx')
    .option('--fields <names>', 'such as name,price,category.name', collect)
    .option('--filters <json>', 'as in the Content API', json)
    .option('--locale <code>', 'or * for all')
    .option('--status <status>', 'draft or published')
    .option('--decimal <mark>', 'with comma, a CSV file also has semicolons between its cells')
    .option('--change-set <id>', 'export the documents as this set has them', wholeNumber)
    .action(async (type: string, file: string, flags: ExportFlags) =>
      (await import('./run.ts')).runExport(type, file, flags),
    );
}
