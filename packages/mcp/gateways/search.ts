import { z } from 'zod';
import { remember } from '../../utils/index.ts';
import { mcpBuilders } from '../builders.ts';
import { callOf } from '../dispatch/call-context.ts';
import { typeGroups } from '../dispatch/naming.ts';
import { entriesOf, nonGatewayTools, toolPartition } from '../dispatch/tool-list.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import { rank } from './ranking.ts';
import { LOOKUP_TOOL, REPLY_BYTES } from './shared.ts';

const MAX_FURTHER = 20;
const LOCALE_NOTE =
  'No built-in tool adds a locale to the site. An admin does that in the panel, under Settings > Locales. To translate a document into a locale that exists, update it with that "locale".';

const asksToAddLocale = (text: string): boolean => /\b(add|create|new|enable)\b.*\b(locale|language)s?\b/i.test(text);

export const query = z.string().max(500);

/** Returns as many leading items as fit in a reply, and at least one. */
export function takeFitting<Item>(items: readonly Item[], bytes: number = REPLY_BYTES): Item[] {
  return items.filter((item, index) => (bytes -= JSON.stringify(item).length) >= 0 || index === 0);
}

export const searchTools = mcpBuilders.defineTool({
  ...LOOKUP_TOOL,
  name: GATEWAYS.search,
  title: 'Search tools',
  description: 'Finds tools that are not in your list, best first, each with its input schema.',
  inputSchema: {
    query: query.describe('What to do, such as "edit product", or tool names between spaces'),
    limit: z.int().min(1).max(20).optional().describe('How many come with schemas. Default: 5'),
  },
  async handler({ query, limit = 5 }, context) {
    const { callerCtx } = callOf(context);
    const note = asksToAddLocale(query) ? LOCALE_NOTE : undefined;
    // The verb alone would match every tool that creates something.
    const words = note ? query.replace(/\b(add|create|new)\b/gi, '') : query;
    const ranked = rank(await nonGatewayTools(callerCtx), words);
    const found = (await entriesOf(callerCtx, ranked.slice(0, limit))).map(({ listed }) => {
      const { name, description, inputSchema, annotations } = listed;
      return { name, description, inputSchema, annotations };
    });
    const tools = takeFitting(found);
    const more = ranked.slice(tools.length, tools.length + MAX_FURTHER).map(({ tool }) => tool.name);
    if (tools.length === 0)
      return { tools, note: note ?? `No tool matches. Try other words; ${GATEWAYS.discover} names them all.` };
    return { ...(note && { note }), tools, ...(more.length > 0 && { more }) };
  },
});

export const discoverTools = mcpBuilders.defineTool({
  ...LOOKUP_TOOL,
  name: GATEWAYS.discover,
  title: 'Discover tools',
  description: 'Names all that you can use here: the content types with their tools, the domains, and the other tools.',
  async handler(_args, context) {
    const { callerCtx } = callOf(context);
    const tools = (await nonGatewayTools(callerCtx)).map(({ tool }) => tool.info);
    const searchable = new Set((await toolPartition(callerCtx)).searchable.map(({ tool }) => tool.name));
    const domains = new Map<string, string[]>();
    for (const { domain, name, perType } of tools) remember(domains, domain, () => []).push(...(perType ? [] : [name]));
    return {
      contentTypes: typeGroups(tools),
      domains: [...domains].map(([name, others]) => ({ name, tools: others })),
      extraTools: tools
        .filter(({ owner }) => !callerCtx.endpoint.host.isBuiltIn(owner))
        .map(({ name, description, owner }) => ({
          name,
          summary: description.split(/(?<=\.)\s|\n/)[0],
          from: owner,
          searchable: searchable.has(name),
        })),
    };
  },
});
