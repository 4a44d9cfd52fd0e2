import type { Command } from 'commander';
import { printable, printJson } from '../../output.ts';
import { withApp } from '../../with-app.ts';

interface Options {
  strict?: boolean;
  json?: boolean;
}

async function check({ strict, json }: Options): Promise<void> {
  const findings = await withApp((strapi) => strapi.ai.mcp.check());
  const errors = findings.filter(({ level }) => level === 'error').length;
  if (strict ? findings.length > 0 : errors > 0) process.exitCode = 1;
  if (json) return printJson(findings);
  for (const { level, about, problem } of findings) console.log(printable(`${level}: ${about}: ${problem}`));
  console.log(findings.length > 0 ? `Errors: ${errors}. Warnings: ${findings.length - errors}.` : 'No problems found.');
}

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('Load the app, and look for faults in its tools and in their schemas and permissions')
    .option('--strict', 'fail on warnings too')
    .option('--json', 'print JSON')
    .action(check);
}
