import { text } from 'node:stream/consumers';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Command } from 'commander';
import type { McpCallResult } from '../../../host/index.ts';
import { suggest } from '../../../utils/index.ts';
import { parseArguments } from '../../options.ts';
import { printable, printableLines, printJson, printTable } from '../../output.ts';

interface Options {
  url?: string;
  token?: string;
  json?: boolean;
}

interface Discovery {
  contentTypes: { tools: string[]; types: string[] }[];
  domains: { tools: string[] }[];
}

const LONGEST_SUMMARY = 90;
const LONGEST_WAIT_MS = 600_000;

function addressOf(given: string | undefined): URL {
  const typed = given ?? `127.0.0.1:${process.env.PORT ?? 1337}`;
  const url = URL.parse(typed.includes('://') ? typed : `http://${typed}`);
  if (!url) throw new Error('--url must be an address, such as http://localhost:1337/mcp.');
  if (url.pathname === '/') url.pathname = '/mcp';
  return url;
}

function explainRefusal(error: unknown, url: URL): string {
  const { code, message } = error as Error & { code?: unknown };
  if (error instanceof TypeError) return `Nothing answers at ${url.href}. Start the server, or give --url.`;
  if (code === 401) return `${url.href} needs a valid admin token. Give --token, or set MORTISE_TOKEN.`;
  if (code === 404 || code === 405)
    return `${url.href} is no MCP endpoint. Set mcp: { enabled: true } in config/server.`;
  return `${url.href} refused the connection: ${printable(message)}`;
}

async function withClient(options: Options, work: (client: Client) => Promise<void>): Promise<void> {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
  (await import('../../../kernel/index.ts')).loadEnvFile(process.cwd());
  const url = addressOf(options.url ?? process.env.MORTISE_URL);
  const token = (options.token ?? process.env.MORTISE_TOKEN)?.trim();
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const client = new Client({ name: 'mortise mcp', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } })).catch((error: unknown) => {
    throw new Error(explainRefusal(error, url));
  });
  await work(client).finally(() => client.close());
}

const ask = async <Value>(client: Client, name: string, args: Record<string, unknown> = {}): Promise<Value> =>
  (await client.callTool({ name, arguments: args })).structuredContent as Value;

async function searchableNames(client: Client, listed: readonly string[]): Promise<string[]> {
  if (!listed.includes('search_tools') || !listed.includes('discover_tools')) return [];
  const { contentTypes, domains } = await ask<Discovery>(client, 'discover_tools');
  const perType = contentTypes.flatMap(({ tools, types }) =>
    types.flatMap((type) => tools.map((pattern) => pattern.replace('TYPE', type))),
  );
  return [...perType, ...domains.flatMap(({ tools }) => tools)].filter((name) => !listed.includes(name));
}

async function list(client: Client, only: string | undefined, { json }: Options): Promise<void> {
  const { tools } = await client.listTools();
  const listed = tools.map(({ name }) => name);
  const searchable = await searchableNames(client, listed);
  if (only !== undefined) {
    if (listed.includes(only)) return printJson(tools[listed.indexOf(only)]);
    if (!searchable.includes(only))
      throw new Error(`Unknown tool "${only}". ${suggest(only, [...listed, ...searchable])}`);
    return printJson((await ask<{ tools: unknown[] }>(client, 'search_tools', { query: only })).tools[0]);
  }
  if (json) return printJson({ tools, searchable });
  const rows = tools.map(({ name, description = '', annotations }) => ({
    tool: name,
    does: annotations?.readOnlyHint ? 'read' : 'write',
    description: description.length > LONGEST_SUMMARY ? `${description.slice(0, LONGEST_SUMMARY)}…` : description,
  }));
  printTable(rows, 'This caller has no tools. "mortise explain" says why one is refused.');
  if (searchable.length > 0) console.log(`\nFound with search_tools: ${printable(searchable.join(', '))}`);
}

async function call(name: string, given: string, options: Options): Promise<void> {
  const args = parseArguments(given === '-' ? await text(process.stdin) : given, 'The arguments');
  await withClient(options, async (client) => {
    const asking = client.callTool({ name, arguments: args }, undefined, { timeout: LONGEST_WAIT_MS });
    const result = (await asking.catch(({ message }: Error) => {
      throw new Error(printable(message.replace(/^(MCP error -?\d+: )+/, '')));
    })) as McpCallResult;
    const blocks = result.content.map((block) => (block.type === 'text' ? block.text : `[${block.type}]`));
    const said = printableLines(blocks.join('\n'));
    if (options.json) printJson(result);
    if (result.isError) throw new Error(said);
    if (options.json) return;
    if (result.structuredContent) printJson(result.structuredContent);
    else console.log(said);
  });
}

export function addClientCommands(program: Command): void {
  const group = program.command('mcp').description('Try the tools of a running server');
  const command = (name: string): Command =>
    group
      .command(name)
      .option('--url <address>', 'the endpoint; by default /mcp on this machine, at PORT (env: MORTISE_URL)')
      .option('--token <secret>', 'an admin token (env: MORTISE_TOKEN)')
      .option('--json', 'print the whole answer as JSON');
  command('list')
    .description("List a token's tools, or show one with its schema")
    .argument('[tool]')
    .action((tool: string | undefined, options: Options) =>
      withClient(options, (client) => list(client, tool, options)),
    );
  command('call')
    .description('Call a tool')
    .argument('<tool>')
    .argument('[arguments]', 'a JSON object, or - to read it from standard input', '{}')
    .action(call);
}
