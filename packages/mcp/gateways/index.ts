import type { Sandbox } from '../../sandbox/index.ts';
import { bullets } from '../../utils/index.ts';
import { listNames, typeGroups } from '../dispatch/naming.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import { SERVER } from '../registry/capability.ts';
import type { McpAnyTool, McpConfig, McpInstructionsContext, McpInstructionSection } from '../types/index.ts';
import { describeTools } from './describe.ts';
import { executeReadTools, executeTools } from './execute-tools.ts';
import { executeTool } from './script.ts';
import { discoverTools, searchTools } from './search.ts';

const MAX_GROUPS = 6;
const MAX_NAMED = 60;

export function gatewayTools({ codeMode = true }: McpConfig, sandbox: Sandbox): McpAnyTool[] {
  const ofCodeMode = codeMode ? [describeTools, executeTool(sandbox, codeMode === true ? {} : codeMode)] : [];
  return [discoverTools, searchTools, executeReadTools, executeTools, ...ofCodeMode];
}

const hasGateway = ({ tools }: McpInstructionsContext, gateway: string): boolean =>
  tools.some(({ name, owner }) => name === gateway && owner === SERVER);

function toolSearch(context: McpInstructionsContext): string {
  const hidden = context.tools.filter(({ isSearchable }) => isSearchable);
  if (hidden.length === 0) return '';
  const groups = typeGroups(hidden).sort((a, b) => b.types.length - a.types.length);
  const others = hidden.filter(({ perType }) => !perType).map(({ name }) => name);
  const ways = [
    hasGateway(context, GATEWAYS.executeRead) && `${GATEWAYS.executeRead} runs those that only read`,
    hasGateway(context, GATEWAYS.execute) && `${GATEWAYS.execute} runs any`,
  ];
  return [
    `You also have the tools below, which are not listed. ${GATEWAYS.search} gives their schemas; ${ways.filter(Boolean).join(', and ')}.`,
    bullets(
      ...groups
        .slice(0, MAX_GROUPS)
        .map(({ tools, types }) => `${tools.join(', ')}, where TYPE is: ${listNames(types, MAX_NAMED)}`),
      others.length > 0 && listNames(others, MAX_NAMED),
      groups.length > MAX_GROUPS && `Those of further types, which ${GATEWAYS.discover} names.`,
    ),
  ].join('\n');
}

function manyCalls(context: McpInstructionsContext): string {
  if (!hasGateway(context, GATEWAYS.script)) return '';
  const advice = `For work on more than a few documents, write one script for ${GATEWAYS.script} and return only what you need.`;
  return context.tools.every(({ kind }) => kind === 'read') ? advice : `${advice} Try a bulk change with dryRun first.`;
}

export const gatewaySections: McpInstructionSection[] = [
  { id: 'tool-search', order: 5, title: 'More tools', body: toolSearch },
  {
    id: 'code-mode',
    order: 60,
    title: 'Many calls',
    body: manyCalls,
  },
];
