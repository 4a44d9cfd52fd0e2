import type { Tool } from '../registry/tool.ts';
import type { CallerContext } from './caller-context.ts';
import type { Partition, ToolView } from './endpoint.ts';

export const GATEWAYS = {
  search: 'search_tools',
  execute: 'execute_tools',
  executeRead: 'execute_read_tools',
  discover: 'discover_tools',
  describe: 'describe-tools',
  script: 'execute',
} as const;

const MAX_LISTED = 64;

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
  const needed: Record<string, Partial<ToolView> | false> = {
    [GATEWAYS.search]: searchable.size > 0 && {},
    [GATEWAYS.execute]: searchable.size > 0 && { targets: usable },
    // A caller who can only read needs no second gateway, since the first is then marked read-only.
    [GATEWAYS.executeRead]: hidesReads &&
      (reads.length < usable.length || !has(GATEWAYS.execute)) && { targets: reads },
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

/** When the list is too long, the content types' tools become searchable, and then the file tools. */
export function partitionTools(callerCtx: CallerContext, views: readonly ToolView[]): Partition {
  const { contentTools = 'auto' } = callerCtx.endpoint.settings;
  const hiding = (...tests: Test[]): Partition =>
    partition(callerCtx, views, (tool) => tests.some((test) => test(tool)));
  const always = contentTools === 'searchable' ? [isMarkedSearchable, isPerType] : [isMarkedSearchable];
  const fullest = hiding(...always);
  if (contentTools === 'listed' || fullest.listed.length <= MAX_LISTED) return fullest;
  const shorter = hiding(isMarkedSearchable, isPerType);
  return shorter.listed.length <= MAX_LISTED ? shorter : hiding(isMarkedSearchable, isPerType, isFromFile);
}
