import { Option, type Command } from 'commander';
import { countUpTo, parseTime } from '../../options.ts';
import { withApp } from '../../with-app.ts';
import type { AuditOptions } from './print.ts';

const past = (text: string): Date => parseTime(text, -1);

export function addAuditCommands(program: Command): void {
  program
    .command('audit')
    .description('Show, follow or export what was called and changed')
    .option('--tool <name>', 'calls of this tool, prompt or resource')
    .option('--outcome <outcome>', 'ok, error, forbidden, invalid, not_found or unfinished')
    .option('--token <token>', 'by id or name')
    .option('--user <user>', 'by id or email address')
    .option('--via <interface>', 'mcp, rest, admin, cli or code')
    .option('--type <type>', 'entries that changed a document of this content type')
    .option('--document <documentId>', 'entries that changed this document')
    .option('--since <when>', 'such as 15m, 2d or 2030-01-31T09:00 (UTC)', past)
    .option('--until <when>', 'before this time', past)
    .option('-n, --limit <count>', 'the newest so many (default: 50 as text, all as jsonl or csv)', countUpTo(1000))
    .addOption(new Option('--all', 'every entry that matches').conflicts('limit'))
    .addOption(new Option('-f, --follow', 'keep printing new entries').conflicts(['until', 'all']))
    .addOption(new Option('--format <format>').choices(['text', 'jsonl', 'csv']).default('text'))
    .action(async (options: AuditOptions) => {
      const { printAudit } = await import('./print.ts');
      await withApp((strapi) => printAudit(strapi, options), { bootstrap: false });
    });
}
