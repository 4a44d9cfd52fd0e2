import { remember } from '../../utils/index.ts';
import { STATUS_TOOL } from '../background/tool-jobs.ts';
import type { Tool } from '../registry/tool.ts';
import type { CallerContext } from './caller-context.ts';
import type { Partition, ToolView } from './endpoint.ts';
import { listNames } from './naming.ts';

export const GATEWAYS = {
  search: 'search_tools',
  execute: 'execute_tools',
  executeRead: 'execute_read_tools',
  discover: 'discover_tools',
  describe: 'describe-tools',
  script: 'execute',
} as const;

const MAX_LISTED = 64;
/** Names, descriptions and input schemas may take this much, with the content types' tools listed and without them. */
const MAX_BYTES = { withTypes: 40_000, withoutTypes: 20_000 };
const MAX_NAMED = 40;

type Test = (tool: Tool) => boolean;

const isMarkedSearchable: Test = ({ searchable }) => searchable === true;
const isPerType: Test = ({ searchable, info }) => searchable === undefined && info.perType !== undefined;
const isFromFile: Test = ({ searchable, source }) => searchable === undefined && source !== undefined;
const onlyReads = ({ operations }: ToolView): boolean => operations.every(({ kind }) => kind === 'read');

/** Makes the tools that `hides` picks searchable, unless the caller could then not find or call them. */
function partition(callerCtx: CallerContext, from: readonly ToolView[], hides: Test): Partition {
  const gateways = from.filter(({ tool }) => tool.isGateway);
  const working = from.filter(({ tool }) => !tool.isGateway);
  const has = (name: string): boolean => gateways.some(({ tool }) => tool.name === name);
  const canCall = (view: ToolView): boolean => has(GATEWAYS.execute) || (has(GATEWAYS.executeRead) && onlyReads(view));
  const searchable = new Set(working.filter((view) => hides(view.tool) && has(GATEWAYS.search) && canCall(view)));

  const usable = working.flatMap(({ operations }) => operations).filter((operation) => !callerCtx.denial(operation));
  const reads = usable.filter(({ kind }) => kind === 'read');
  const hidesReads = [...searchable].some(({ operations }) => operations.some(({ kind }) => kind === 'read'));
  const unlisted = [...searchable].flatMap(({ tool }) => (tool.info.perType ? [] : tool.name));
  const note = unlisted.length > 0 ? ` Among them: ${listNames(unlisted, MAX_NAMED)}.` : undefined;
  const needed: Record<string, Partial<ToolView> | false> = {
    [GATEWAYS.search]: searchable.size > 0 && { note },
    [GATEWAYS.execute]: searchable.size > 0 && { targets: usable },
    // A caller who can only read needs no second gateway, since the first is then marked read-only.
    [GATEWAYS.executeRead]: hidesReads &&
      (reads.length < usable.length || !has(GATEWAYS.execute)) && { targets: reads },
    [STATUS_TOOL]:
      (usable.some(({ background }) => background) || working.some(({ tool }) => tool.info.meta.startsJobs)) && {},
    [GATEWAYS.script]: { targets: usable },
  };
  const useful = gateways.flatMap((view) => {
    const need = usable.length > 0 && (needed[view.tool.name] ?? {});
    return need ? [{ ...view, ...need }] : [];
  });
  return {
    from,
    listed: [...working.filter((view) => !searchable.has(view)), ...useful],
    searchable: [...searchable],
  };
}

/**
 * Lists the built-in tools that may give way, the most useful first. Each plugin registers its main tools first, so the
 * plugins take turns.
 */
function optionalTools({ endpoint: { host } }: CallerContext, views: readonly ToolView[]): Tool[] {
  const byOwner = new Map<string, Tool[]>();
  for (const { tool } of views)
    if (tool.searchable === undefined && !tool.isGateway && !tool.info.perType && host.isBuiltIn(tool.info.owner))
      remember(byOwner, tool.info.owner, () => []).push(tool);
  const turnOf = (tool: Tool): number => byOwner.get(tool.info.owner)!.indexOf(tool);
  return [...byOwner.values()].flat().sort((a, b) => turnOf(a) - turnOf(b));
}

/**
 * When there are too many tools, those of the content types become searchable, and then the file tools. The optional
 * built-in tools are listed as far as room is left.
 */
export async function partitionTools(
  callerCtx: CallerContext,
  views: readonly ToolView[],
  bytesOf: (views: readonly ToolView[]) => Promise<number>,
): Promise<Partition> {
  const { contentTools = 'auto' } = callerCtx.endpoint.settings;
  const hiding = (tests: readonly Test[], tools: readonly Tool[]): Partition =>
    partition(
      callerCtx,
      views,
      (tool) => isMarkedSearchable(tool) || tools.includes(tool) || tests.some((test) => test(tool)),
    );
  if (contentTools === 'listed') return hiding([], []);
  const optional = optionalTools(callerCtx, views);
  const isShort = ({ listed }: Partition): boolean => listed.length <= MAX_LISTED;
  const steps = contentTools === 'searchable' ? [[isPerType]] : [[], [isPerType]];
  const tests = steps.find((step) => isShort(hiding(step, [])) || isShort(hiding(step, optional))) ?? [
    isPerType,
    isFromFile,
  ];
  const room = tests.length > 0 ? MAX_BYTES.withoutTypes : MAX_BYTES.withTypes;
  for (let kept = optional.length; ; kept--) {
    const attempt = hiding(tests, optional.slice(kept));
    if (kept === 0 || (isShort(attempt) && (await bytesOf(attempt.listed)) <= room)) return attempt;
  }
}
