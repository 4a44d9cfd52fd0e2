import { existsSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { printable, printJson } from '../../output.ts';
import { withApp } from '../../with-app.ts';

interface Options {
  strict?: boolean;
  json?: boolean;
  bootstrap?: boolean;
}

const isStrapiApp = (): boolean =>
  existsSync('package.json') && /"@strapi\/strapi"\s*:/.test(readFileSync('package.json', 'utf8'));

async function check({ strict, json, bootstrap = false }: Options): Promise<void> {
  const findings = isStrapiApp()
    ? await (await import('../../strapi-compat/check-app.ts')).checkStrapiApp(bootstrap)
    : await withApp((strapi) => strapi.ai.mcp.check());
  const errors = findings.filter(({ level }) => level === 'error').length;
  if (strict ? findings.length > 0 : errors > 0) process.exitCode = 1;
  if (json) return printJson(findings);
  for (const { level, about, problem } of findings) console.log(printable(`${level}: ${about}: ${problem}`));
  console.log(findings.length > 0 ? `Errors: ${errors}. Warnings: ${findings.length - errors}.` : 'No problems found.');
}

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('Look for faults in the tools, or in a Strapi app for all that stops it or differs here')
    .option('--bootstrap', 'in a Strapi app, also run bootstrap on the scratch database, and check the tools')
    .option('--strict', 'fail on warnings too')
    .option('--json', 'print JSON')
    .action(check);
}
