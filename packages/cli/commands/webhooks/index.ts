import type { Command } from 'commander';
import type { Core } from '../../../host/index.ts';
import { errors, suggest } from '../../../utils/index.ts';
import { collect } from '../../options.ts';
import { printJson, printTable } from '../../output.ts';
import { withApp } from '../../with-app.ts';

interface CreateOptions {
  url: string;
  event: string[];
  header?: string[];
  json?: boolean;
}

const storeOf = (strapi: Core.Strapi): Core.Service => strapi.service('plugin::webhooks.store');

function readHeader(line: string): [string, string] {
  const colon = line.indexOf(':');
  if (colon < 1) throw new errors.ValidationError('Write --header as "Name: value".');
  return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
}

function create(name: string, { url, event, header = [], json }: CreateOptions): Promise<void> {
  return withApp(async (strapi) => {
    const store = storeOf(strapi);
    const known: string[] = [...store.allowedEvents.values()];
    const events = event.map((given) => given.toLowerCase());
    const unknown = events.find((given) => !known.includes(given));
    if (unknown !== undefined)
      throw new errors.ValidationError(`There is no event "${unknown}". ${suggest(unknown, known)}`);
    const headers = Object.fromEntries(header.map(readHeader));
    const { id, secret } = await store.createWebhook({ name, url, events, headers });
    if (json) return printJson({ id, secret });
    console.log(`Created webhook ${id}. Its signing secret is shown only now:\n\n${secret}`);
  });
}

function list(): Promise<void> {
  return withApp(async (strapi) => {
    const rows: Record<string, string | number>[] = [];
    for (const { id, name, url, events, contentTypeEvents, isEnabled } of await storeOf(strapi).findWebhooks()) {
      const { waiting, failed, lastError } = await strapi.service('plugin::webhooks.outbox').backlog(id);
      const ofTypes = Object.entries<string[]>(contentTypeEvents).map(([uid, own]) => `${uid} (${own.join(', ')})`);
      rows.push({
        ID: id,
        Name: isEnabled ? name : `${name} (off)`,
        URL: url,
        Events: [...events, ...ofTypes].join(', '),
        Waiting: waiting,
        Failed: failed,
        'Last error': lastError ?? '',
      });
    }
    printTable(rows, 'There are no webhooks.');
  });
}

function remove(id: string): Promise<void> {
  return withApp(async (strapi) => {
    if (!(await storeOf(strapi).deleteWebhook(id)))
      throw new errors.NotFoundError(`There is no webhook ${id}. "mortise webhook list" shows the ids.`);
    console.log(`Deleted webhook ${id}.`);
  });
}

export function addWebhookCommands(program: Command): void {
  const webhook = program.command('webhook').description('Tell other systems when content changes');
  webhook
    .command('create')
    .description('Add a webhook and show its signing secret')
    .argument('<name>')
    .requiredOption('--url <url>', 'where to send its messages')
    .requiredOption('--event <events...>', 'such as entry.publish or cache.revalidate', collect)
    .option('--header <headers...>', 'such as "Authorization: Bearer abc"')
    .option('--json', 'print the id and the secret as JSON')
    .action(create);
  webhook.command('list').description('List the webhooks and what has not reached them').action(list);
  webhook.command('delete').description('Remove a webhook and its unsent messages').argument('<id>').action(remove);
}
