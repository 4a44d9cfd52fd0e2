import type { Command } from 'commander';
import type { Core, McpGateReport } from '../../../host/index.ts';
import { parseArguments } from '../../options.ts';
import { printJson, printTable } from '../../output.ts';
import { withApp } from '../../with-app.ts';

interface Options {
  endpoint: string;
  args?: string;
  json?: boolean;
}

function print({ steps, allowed, action, approval }: McpGateReport, tool: string): void {
  const verdict = allowed ? `allowed${approval ? ', after approval' : ''}` : `refused at "${steps.at(-1)?.step}"`;
  console.log(`${tool}${action ? ` (${action})` : ''}: ${verdict}`);
  printTable(steps.map(({ step, passed, reason }) => ({ step, result: passed ? 'passes' : 'refuses', why: reason })));
  console.log();
}

async function explain(
  strapi: Core.Strapi,
  token: string,
  tool: string,
  { endpoint, args, json }: Options,
): Promise<void> {
  const { mcp } = strapi.ai;
  if (!mcp.isEnabled())
    throw new Error('MCP is off, so every call is refused. Set mcp: { enabled: true } in config/server.');
  const caller = await strapi.access.callerForToken(token);
  const reports = await mcp
    .connect(caller, { endpoint, via: 'cli' })
    .explain(tool, args && parseArguments(args, '--args'));
  if (json) printJson(reports);
  else for (const report of reports) print(report, tool);
}

export function addExplainCommand(program: Command): void {
  program
    .command('explain')
    .description("Say which step of the gate would refuse a token's call of a tool, and why")
    .argument('<token>', 'its name, id or secret')
    .argument('<tool>')
    .option('--endpoint <path>', 'the endpoint that it would call', '/mcp')
    .option('--args <json>', 'arguments to check as well')
    .option('--json', 'print JSON')
    .action((token: string, tool: string, options: Options) =>
      withApp((strapi) => explain(strapi, token, tool, options)),
    );
}
