import { bullets } from '../../utils/index.ts';
import type { Sandbox } from '../../sandbox/index.ts';
import { GATEWAYS } from '../dispatch/arrangement.ts';
import { someOf, typeGroups } from '../dispatch/naming.ts';
import { SERVER } from '../registry/capability.ts';
import type { McpAnyTool, McpConfig, McpInstructionSection, McpInstructionsContext } from '../types/index.ts';
import { describeTools } from './describe.ts';
import { executeReadTools, executeTools } from './relay.ts';
import { executeTool } from './script.ts';
import { discoverTools, searchTools } from './search.ts';

const MOST_GROUPS = 6;
const MOST_NAMED = 60;

export function gatewayTools({ codeMode = true }: McpConfig, sandbox: Sandbox): McpAnyTool[] {
  const ofCodeMode = codeMode ? [describeTools, executeTool(sandbox, codeMode === true ? {} : codeMode)] : [];
  return [discoverTools, searchTools, executeReadTools, executeTools, ...ofCodeMode];
}

const offers = ({ tools }: McpInstructionsContext, gateway: string): boolean =>
  tools.some(({ name, owner }) => name === gateway && owner === SERVER);

function toolSearch(context: McpInstructionsContext): string {
  const hidden = context.tools.filter(({ isSearchable }) => isSearchable);
  if (hidden.length === 0) return '';
  const groups = typeGroups(hidden).sort((a, b) => b.types.length - a.types.length);
  const others = hidden.filter(({ perType }) => !perType).map(({ name }) => name);
  const relays = [
    offers(context, GATEWAYS.readingRelay) && `${GATEWAYS.readingRelay} runs those that only read`,
    offers(context, GATEWAYS.relay) && `${GATEWAYS.relay} runs any`,
  ];
  return [
    `You also have the tools below, which are not listed. ${GATEWAYS.search} gives their schemas; ${relays.filter(Boolean).join(', and ')}.`,
    bullets(
      ...groups
        .slice(0, MOST_GROUPS)
        .map(({ tools, types }) => `${tools.join(', ')}, where TYPE is: ${someOf(types, MOST_NAMED)}`),
      others.length > 0 && someOf(others, MOST_NAMED),
      groups.length > MOST_GROUPS && `Those of further types, which ${GATEWAYS.discover} names.`,
    ),
  ].join('\n');
}

function manyCalls(context: McpInstructionsContext): string {
  if (!offers(context, GATEWAYS.script)) return '';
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
