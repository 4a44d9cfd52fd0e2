import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { withApp } from '../../with-app.ts';

export interface DescribeOptions {
  token?: string;
  role?: string;
  output?: string;
}

export const addDescribeOptions = (command: Command): Command =>
  command
    .option('--token <token>', 'only what this Content API token may call, by its id, name or secret')
    .option('--role <role>', 'only what this role of members may call, or "public" for callers without a token')
    .option('-o, --output <file>', 'write to this file');

/** Prints or writes the OpenAPI document, or the types for another project. */
export async function describeApi(kind: 'document' | 'types', { output, ...choice }: DescribeOptions): Promise<void> {
  // What the app's own code prints while it loads must not end up in a redirected document.
  const { log, info } = console;
  Object.assign(console, { log: console.error, info: console.error });
  const result: unknown = await withApp((strapi) => strapi.service('plugin::openapi.openapi')[kind](choice)).finally(
    () => Object.assign(console, { log, info }),
  );
  const text = typeof result === 'string' ? result : `${JSON.stringify(result, null, 2)}\n`;
  if (output === undefined) return void process.stdout.write(text);
  mkdirSync(dirname(output), { recursive: true });
  writeFileSync(output, text);
  console.log(`Wrote ${output}.`);
}

export function addOpenApiCommands(program: Command): void {
  const openapi = program.command('openapi').description('Print the OpenAPI document of the Content API');
  addDescribeOptions(openapi).action((options: DescribeOptions) => describeApi('document', options));
  openapi
    .command('generate')
    .description('Write it to specification.json, as Strapi does. It takes the same options')
    .action(() => describeApi('document', { output: 'specification.json', ...openapi.opts<DescribeOptions>() }));
}
