import { isRecord } from '../../utils/index.ts';
import { STATUS_TOOL } from '../background/tool-jobs.ts';
import { CHANGE_SET_ARGUMENT, CHANGE_SET_SCHEMA } from '../gate/change-sets.ts';
import { CONFIRMATION_ARGUMENT } from '../gate/held-calls.ts';
import { checkAvailability, isConditional } from '../gate/permissions.ts';
import { combineHints, type Operation, type Schemas } from '../registry/tool.ts';
import { propertiesOf, requiredOf } from '../schemas/portable.ts';
import type { McpJsonSchema, McpListedTool } from '../types/index.ts';
import { listedMeta } from '../views/calls.ts';
import { isHiddenFrom } from '../views/definition.ts';
import type { CallerContext } from './caller-context.ts';
import type { CachedList, Partition, ToolCache, ToolEntry, ToolView } from './endpoint.ts';
import { partitionTools } from './tool-partition.ts';

/** The result of `tools/list` joins a part that equal callers share and a part for this caller alone. */
export class ToolList {
  readonly #parts: readonly CachedList[];

  constructor(parts: readonly CachedList[]) {
    this.#parts = parts.filter(({ tools }) => tools.length > 0);
  }

  get tools(): McpListedTool[] {
    return this.#parts.flatMap(({ tools }) => tools);
  }

  /** These chunks of JSON are sent without being copied. */
  get chunks(): (string | Buffer)[] {
    return ['{"tools":[', ...this.#parts.flatMap(({ bytes }, index) => (index > 0 ? [',', bytes] : [bytes])), ']}'];
  }
}

function viewsFor(callerCtx: CallerContext): { usable: ToolView[]; shown: ToolView[] } {
  const viewsWhere = (keep: (operation: Operation) => boolean): ToolView[] =>
    [...callerCtx.endpoint.catalog.tools.values()]
      .map((tool) => ({ tool, operations: tool.operations.filter(keep) }))
      .filter(({ operations }) => operations.length > 0);
  return (callerCtx.sharedCache.views ??= {
    usable: viewsWhere((operation) => !callerCtx.denial(operation)),
    shown: viewsWhere((operation) => callerCtx.isShown(operation)),
  });
}

async function available(callerCtx: CallerContext, views: readonly ToolView[]): Promise<ToolView[]> {
  const kept: ToolView[] = [];
  for (const view of views) {
    const { info } = view.tool;
    const first = view.operations[0] as Operation;
    if (!isConditional(callerCtx, first, info) || !(await checkAvailability(callerCtx, first, info))) kept.push(view);
  }
  return kept;
}

export const usableTools = (callerCtx: CallerContext): Promise<ToolView[]> =>
  available(callerCtx, viewsFor(callerCtx).usable);

/** The model may find these tools by search, and call them in a script. */
export const nonGatewayTools = async (callerCtx: CallerContext): Promise<ToolView[]> =>
  (await usableTools(callerCtx)).filter(({ tool }) => !tool.isGateway && !isHiddenFrom('model', tool._meta));

const areSame = (some: readonly ToolView[], others: readonly ToolView[]): boolean =>
  some.length === others.length && some.every((view, index) => view === others[index]);

/** A tool whose schemas depend on the caller counts as this much, since equal callers share a partition. */
const USUAL_TOOL_BYTES = 200;

/** Measures what a client hands to its model. */
async function bytesOf(callerCtx: CallerContext, views: readonly ToolView[]): Promise<number> {
  const shared = await entriesOf(
    callerCtx,
    views.filter(({ tool }) => tool.sharedSchemas),
  );
  return shared.reduce((sum, { bytes }) => sum + bytes + 1, 1 + (views.length - shared.length) * USUAL_TOOL_BYTES);
}

export async function toolPartition(callerCtx: CallerContext): Promise<Partition> {
  const views = await available(callerCtx, viewsFor(callerCtx).shown);
  const kept = callerCtx.sharedCache.partition;
  return kept && areSame(kept.from, views)
    ? kept
    : (callerCtx.sharedCache.partition = await partitionTools(callerCtx, views, (listed) =>
        bytesOf(callerCtx, listed),
      ));
}

async function listing(callerCtx: CallerContext, cache: ToolCache, views: readonly ToolView[]): Promise<CachedList> {
  if (cache.listing && areSame(cache.listing.views, views)) return cache.listing;
  const entries = await entriesOf(callerCtx, views);
  return (cache.listing = {
    views: entries.map(({ view }) => view),
    tools: entries.map(({ listed }) => listed),
    bytes: Buffer.from(entries.map(({ json }) => json).join(',')),
  });
}

export async function listTools(callerCtx: CallerContext): Promise<ToolList> {
  const { listed } = await toolPartition(callerCtx);
  const shared = listed.filter(({ tool }) => tool.sharedSchemas);
  const own = listed.filter(({ tool }) => !tool.sharedSchemas);
  return new ToolList([
    await listing(callerCtx, callerCtx.sharedCache, shared),
    await listing(callerCtx, callerCtx.callerCache, own),
  ]);
}

/** Lists the searchable tools too, for callers that are code and not a model. */
export async function listEveryTool(callerCtx: CallerContext): Promise<McpListedTool[]> {
  const { listed, searchable } = await toolPartition(callerCtx);
  return (await entriesOf(callerCtx, [...listed, ...searchable])).map((entry) => entry.listed);
}

type Resolved = Schemas & { operation: Operation };

const CONFIRMATION = { type: 'string', description: 'Leave out until a reply gives you one and the user agrees.' };

const withArgument = (schema: McpJsonSchema, name: string, argument: object): McpJsonSchema => ({
  ...schema,
  properties: { ...propertiesOf(schema), [name]: argument },
});

/** A router's schema is one flat object, since several clients reject a choice at the top. */
function routerSchema(resolved: readonly Resolved[]): McpJsonSchema {
  const choices = new Map<string, Map<string, unknown>>();
  for (const [name, schema] of resolved.flatMap(({ input }) => Object.entries(propertiesOf(input.json))))
    choices.set(name, (choices.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(schema), schema));
  const merged = [...choices].map(([name, forms]) => [
    name,
    forms.size > 1 ? { anyOf: [...forms.values()] } : [...forms.values()][0],
  ]);
  const action = { type: 'string', enum: resolved.map(({ operation }) => operation.action) };
  return { type: 'object', properties: { action, ...Object.fromEntries(merged) }, required: ['action'] };
}

const descriptionOf = ({ description, background, isQuick }: Operation): string =>
  background
    ? `${description} ${isQuick ? 'A large call' : 'Runs in the background, and'} gives a jobId for ${STATUS_TOOL}.`
    : description;

function actionLine({ operation, input: { json } }: Resolved): string {
  const names = Object.keys(propertiesOf(json)).map((name) => (requiredOf(json).includes(name) ? name : `${name}?`));
  return `- ${operation.action}(${names.join(', ')}): ${descriptionOf(operation)}`;
}

async function toolEntry(
  callerCtx: CallerContext,
  { tool, operations, targets = operations, note = '' }: ToolView,
): Promise<McpListedTool> {
  const resolved = await Promise.all(
    operations.map(async (operation) => ({ operation, ...(await callerCtx.schemas(tool, operation)) })),
  );
  const [{ operation, input, output }] = resolved as [Resolved];
  const { name, title, description } = tool.info;
  let inputSchema = tool.isRouter ? routerSchema(resolved) : input.json;
  if (operations.some(({ takesChangeSet }) => takesChangeSet))
    inputSchema = withArgument(inputSchema, CHANGE_SET_ARGUMENT, CHANGE_SET_SCHEMA);
  if (callerCtx.endpoint.catalog.asksConfirmation(operations))
    inputSchema = withArgument(inputSchema, CONFIRMATION_ARGUMENT, CONFIRMATION);
  // One malformed entry would make clients reject the whole list.
  for (const schema of [inputSchema, output?.json])
    if (schema && (schema.type !== 'object' || !Object.values(propertiesOf(schema)).every(isRecord)))
      throw new TypeError('Its schemas must describe objects.');
  const _meta = listedMeta(callerCtx.endpoint.catalog, tool);
  return {
    name,
    ...(title !== undefined && { title }),
    description: tool.isRouter
      ? [description, 'Actions:', ...resolved.map(actionLine)].join('\n')
      : descriptionOf(operation) + note,
    inputSchema: inputSchema as McpListedTool['inputSchema'],
    // A client would hold the reply with the job's id against the schema of the job's result.
    ...(output && !operation.background && { outputSchema: output.json as McpListedTool['outputSchema'] }),
    ...(operations.some(({ background }) => background) && { execution: { taskSupport: 'optional' as const } }),
    annotations: tool.isRouter || targets !== operations ? combineHints(targets) : operation.hints,
    ...(_meta && { _meta }),
  };
}

/** Returns cached list entries. A tool whose schemas fail is logged and left out. */
export async function entriesOf(callerCtx: CallerContext, views: readonly ToolView[]): Promise<ToolEntry[]> {
  const found: ToolEntry[] = [];
  for (const view of views) {
    const { entries } = view.tool.sharedSchemas ? callerCtx.sharedCache : callerCtx.callerCache;
    try {
      if (!entries.has(view)) {
        const listed = await toolEntry(callerCtx, view);
        const { name, description, inputSchema } = listed;
        const bytes = Buffer.byteLength(JSON.stringify({ name, description, inputSchema }));
        entries.set(view, { view, listed, json: JSON.stringify(listed), bytes });
      }
      found.push(entries.get(view) as ToolEntry);
    } catch (error) {
      callerCtx.endpoint.host.log.error(
        `The schemas of the tool "${view.tool.name}" failed, so it is not listed`,
        error,
      );
    }
  }
  return found;
}
