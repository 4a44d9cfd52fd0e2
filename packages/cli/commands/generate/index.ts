import type { Command } from 'commander';
import { withApp } from '../../with-app.ts';
import { addDescribeOptions, describeApi, type DescribeOptions } from '../openapi/index.ts';
import type { CapabilityOptions } from './capability.ts';
import type { ContentTypeOptions } from './content-type.ts';

export function addGenerateCommands(program: Command): void {
  const generate = program.command('generate').alias('g').description('Write code, wired in and with a test');

  generate
    .command('plugin <name>')
    .description('A local plugin with a permission, a service and a tool')
    .action((name: string) => withApp(async (strapi) => (await import('./plugin.ts')).generatePlugin(strapi, name)));

  for (const kind of ['tool', 'prompt', 'resource'] as const) {
    const command = generate
      .command(`${kind} <name>`)
      .description(`An MCP ${kind}, in the app or in a local plugin`)
      .option('--plugin <name>', 'the plugin to add it to')
      .option('--permission <action>', "what a caller needs (default: the plugin's or the app's read permission)")
      .action((name: string, options: CapabilityOptions) =>
        withApp(async (strapi) => (await import('./capability.ts')).generateCapability(strapi, kind, name, options)),
      );
    if (kind === 'tool') command.option('--view', 'also write an HTML view that shows its result');
  }

  generate
    .command('component <name> [attributes...]')
    .description('A component such as shared.seo, from attributes as for a content type')
    .action((name: string, attributes: string[]) =>
      withApp(async (strapi) => (await import('./component.ts')).generateComponent(strapi, name, attributes)),
    );

  generate
    .command('content-type <name> [attributes...]')
    .description('A content type, from attributes such as title:string:required and level:enumeration:low,high')
    .option('--plugin <name>', 'the plugin to add it to')
    .option('--plural <name>', 'its plural name (default: the English plural)')
    .option('--single', 'there is only one document', false)
    .option('--localized', 'every field has a value for each locale, unless some are marked :localized', false)
    .option('--no-drafts', 'every change is live at once')
    .action((name: string, attributes: string[], options: ContentTypeOptions) =>
      withApp(async (strapi) =>
        (await import('./content-type.ts')).generateContentType(strapi, name, attributes, options),
      ),
    );

  const types = generate
    .command('types')
    .description('The declarations that type strapi.documents(uid) by the schemas')
    .option(
      '--standalone',
      "print types for another project's calls to the Content API, which any other option implies",
    );
  addDescribeOptions(types).action((options: DescribeOptions) =>
    Object.keys(options).length > 0
      ? describeApi('types', options)
      : withApp(async (strapi) => (await import('./content-type.ts')).generateTypes(strapi), { prepare: false }),
  );
}
