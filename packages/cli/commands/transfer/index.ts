import { InvalidArgumentError, Option, type Command } from 'commander';
import { collect } from '../../options.ts';
import type { ExportOptions } from './export.ts';
import type { ImportOptions } from './import.ts';

const PARTS = ['content', 'files', 'config'];

const listOf =
  (choices: string[]) =>
  (text: string, earlier?: string[]): string[] => {
    const items = collect(text.toLowerCase(), earlier);
    if (items.every((item) => choices.includes(item))) return items;
    throw new InvalidArgumentError(`Choose from ${choices.join(', ')}, with commas between.`);
  };

const withSharedOptions = (command: Command, parts: string[] = PARTS): Command =>
  command
    .option('-k, --key <key>', 'the encryption key, which is otherwise asked for')
    .option('--only <parts>', parts.join(', '), listOf(parts))
    .option('--exclude <parts>', `${parts.join(', ')}, media-library`, listOf([...parts, 'media-library']))
    .option('--only-content-types <uids>', 'such as api::article.article,api::tag.tag', collect)
    .option('--exclude-content-types <uids>', 'leave these types out', collect)
    .option('--verbose', 'show progress every second, also outside a terminal')
    // Strapi's scripts pass it to spare a server. It has no effect here.
    .addOption(new Option('--throttle <milliseconds>').hideHelp());

export function addTransferCommands(program: Command): void {
  withSharedOptions(
    program
      .command('import')
      .description("Replace this site's content, files and settings with an export, or with Strapi's database")
      .option('-f, --file <file>', 'a .tar, .tar.gz, .tar.enc or .tar.gz.enc file, or an unpacked export')
      .addOption(
        new Option('--from-strapi <database>', "Strapi's SQLite file or PostgreSQL URL, which is only read").conflicts([
          'file',
          'key',
          'merge',
        ]),
      )
      .option('--merge', 'add and update documents by their document id, and delete nothing')
      .option('--dry-run', 'report what the import would do, and change nothing')
      .option('--force', 'do not ask first'),
    [...PARTS, 'admins'],
  ).action(async (options: ImportOptions) => (await import('./import.ts')).runImport(options));

  withSharedOptions(
    program
      .command('export')
      .description('Write content, files and settings to an archive that Mortise and Strapi can import')
      .option('-f, --file <name>', 'the name without extensions (default: export_ and the time)')
      .option('--no-encrypt', 'do not encrypt')
      .option('--no-compress', 'do not compress')
      .addOption(new Option('--format <format>', 'one file, or a folder').choices(['tar', 'dir']).default('tar')),
  ).action(async (options: ExportOptions) => (await import('./export.ts')).runExport(options));

  const changeSet = program.command('change-set').description('Carry a change set from one site to another');
  changeSet
    .command('export <id>')
    .description('Write a change set and its files to a .tar.gz file')
    .option('-f, --file <file>', 'the file to write (default: change-set-ID.tar.gz)')
    .action(async (id: string, options: { file?: string }) =>
      (await import('./change-set.ts')).runSetExport(id, options),
    );
  changeSet
    .command('import <file>')
    .description('Open an exported change set here, to be reviewed and merged')
    .action(async (file: string) => (await import('./change-set.ts')).runSetImport(file));

  program
    .command('backup <file>')
    .description('Save everything, users, tokens, revisions, audit trail and uploads included, to a .tar.gz file')
    .action(async (file: string) => (await import('./backup.ts')).runBackup(file));

  program
    .command('restore <file>')
    .description('Replace the database, of either kind, with a backup')
    .option('--force', 'do not ask before replacing a database that is in use')
    .action(async (file: string, options: { force?: boolean }) =>
      (await import('./backup.ts')).runRestore(file, options),
    );
}
