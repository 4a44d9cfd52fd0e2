import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { SUPER_ADMIN_ONLY } from '../../access/index.ts';
import { isRecord, LONGEST_TIMEOUT_MS } from '../../utils/index.ts';
import { fromShortResult } from '../results.ts';
import { propertiesOf } from '../schemas/portable.ts';
import { NO_INPUT, toSchema, type Args, type Schema } from '../schemas/schema.ts';
import type * as Mcp from '../types/index.ts';
import { isHiddenFrom, toView, type View } from '../views/definition.ts';
import { CHANGE_SETS, SERVER, ensure, ensureFunction, isText, toCapability, type Capability } from './capability.ts';

export interface Schemas {
  input: Schema;
  output: Schema | undefined;
}

export type Handler = (args: Args, call: Mcp.McpCallContext) => unknown;

/** A call runs one operation. A plain tool has one, and a router has one for each action. */
export interface Operation extends Capability, Mcp.McpArgumentHooks<Args> {
  readonly action: string | undefined;
  readonly description: string;
  readonly liveWrite: boolean;
  readonly sessionOnly: boolean;
  readonly transactional: boolean;
  readonly background: boolean;
  readonly takesChangeSet: boolean;
  readonly hints: ToolAnnotations;
  resolveSchemas(context: Mcp.McpHandlerContext): Promise<Schemas>;
  createHandler(strapi: Mcp.McpApp, context: Mcp.McpHandlerContext): Handler;
}

export interface Source {
  readonly file: string;
  /** The protocol wants an object, so any other value is sent as `{ result }`. A script gets the value itself. */
  readonly wrapsResult: boolean;
}

/** Every form of a tool becomes this when it is registered. */
export interface Tool {
  readonly name: string;
  readonly info: Mcp.McpToolInfo;
  readonly operations: readonly Operation[];
  readonly isRouter: boolean;
  readonly sharedSchemas: boolean;
  readonly timeoutMs: number | undefined;
  readonly searchable: boolean | undefined;
  readonly isGateway: boolean;
  readonly source: Source | undefined;
  readonly _meta: Record<string, unknown> | undefined;
  readonly view: View | undefined;
}

type Runner = Pick<Operation, 'resolveSchemas' | 'createHandler'>;
type StrapiForm = Mcp.McpToolDefinition<Mcp.McpCustomSchema, Mcp.McpCustomSchema>;
type ShortForm = Mcp.McpShortToolDefinition<Mcp.McpCustomSchema, Mcp.McpCustomSchema | undefined>;

const NEEDS_DESCRIPTION = 'It needs a "description" that says what it returns and when to use it.';
const KINDS: readonly Mcp.McpToolKind[] = ['read', 'write', 'publish'];

/** In MCP a write is destructive unless it only adds, so one that overwrites a draft is destructive too. */
function hintsOf({ kind, annotations }: Mcp.McpEffects): ToolAnnotations {
  if (kind === 'read') return { ...annotations, readOnlyHint: true };
  return { ...annotations, readOnlyHint: false, destructiveHint: annotations?.destructiveHint ?? true };
}

function strapiFormRunner(definition: StrapiForm): Runner {
  ensureFunction(definition.createHandler, 'createHandler');
  ensureFunction(definition.resolveOutputSchema, 'resolveOutputSchema');
  if (definition.resolveInputSchema !== undefined) ensureFunction(definition.resolveInputSchema, 'resolveInputSchema');
  return {
    async resolveSchemas(context) {
      const input = await definition.resolveInputSchema?.(context);
      const output = toSchema(await definition.resolveOutputSchema(context), 'output');
      return { input: input === undefined ? NO_INPUT : toSchema(input, 'input'), output };
    },
    createHandler(strapi, context) {
      const handler = definition.createHandler(strapi, context);
      return (args, extra) => handler({ args, extra });
    },
  };
}

function shortFormRunner({ inputSchema, outputSchema, handler }: ShortForm): Runner {
  ensureFunction(handler, 'handler');
  const schemas = {
    input: toSchema(inputSchema ?? {}, 'input'),
    output: outputSchema && toSchema(outputSchema, 'output'),
  };
  const run: Handler = async (args, call) => fromShortResult(await handler(args, call), schemas.output !== undefined);
  return { resolveSchemas: () => Promise.resolve(schemas), createHandler: () => run };
}

function placeOf({ kind, transactional, changeSet }: Mcp.McpEffects, owner: string): Capability['inChangeSet'] {
  if (owner === CHANGE_SETS) return kind === 'publish' ? 'refused' : 'outside';
  return kind === 'read' || transactional === true || changeSet === true || owner === SERVER ? 'inside' : 'refused';
}

function toOperation(definition: StrapiForm | ShortForm, owner: string): Operation {
  const { kind = 'write', liveWrite = false, sessionOnly = false, action, description } = definition;
  ensure(isText(description), NEEDS_DESCRIPTION);
  ensure(KINDS.includes(kind), '"kind" must be "read", "write" or "publish".');
  ensure(kind !== 'read' || !(liveWrite || sessionOnly), 'A "read" can be neither "liveWrite" nor "sessionOnly".');
  ensure(!(liveWrite && sessionOnly), 'It cannot be both "liveWrite" and "sessionOnly".');
  ensure(!(definition.background && definition.allowAnonymous), 'A "background" tool cannot serve anonymous callers.');
  return {
    ...toCapability(definition, owner, kind),
    ...('handler' in definition ? shortFormRunner(definition) : strapiFormRunner(definition)),
    action,
    description,
    liveWrite,
    sessionOnly,
    background: definition.background === true,
    transactional: definition.transactional === true,
    takesChangeSet: definition.changeSet === true,
    inChangeSet: placeOf(definition, owner),
    hints: hintsOf(definition),
    permissionsFor: definition.permissionsFor,
    isQuick: definition.isQuick,
    preview: definition.preview,
  };
}

function routerOperations(router: Mcp.McpRouterDefinition, owner: string): Operation[] {
  const { name, domain, isAvailable, allowAnonymous, actions } = router;
  ensure(isRecord(actions) && Object.keys(actions).length > 0, '"actions" must hold at least one action.');
  const misplaced = ['auth', 'permissions', 'devModeOnly', 'kind', 'background'].find((field) => field in router);
  ensure(!misplaced, `A router takes no "${misplaced}". Give each action its own "kind" and "permissions".`);
  ensure(!allowAnonymous, 'A router cannot serve anonymous callers. Register a plain tool for them.');
  return Object.entries(actions).map(([action, definition]) => {
    try {
      const declared = propertiesOf(toSchema(definition.inputSchema ?? {}, 'input').json);
      ensure(!('action' in declared), 'It cannot have an argument called "action".');
      const permissions = definition.permissions?.length ? definition.permissions : [SUPER_ADMIN_ONLY];
      return toOperation({ ...definition, name, domain, isAvailable, action, permissions } as ShortForm, owner);
    } catch (cause) {
      throw new Error(`In its action "${action}": ${(cause as Error).message}`, { cause });
    }
  });
}

/** A hint such as read-only holds only if it holds for every operation. */
export function combineHints(operations: readonly Operation[]): ToolAnnotations {
  const all = operations.map(({ hints }) => hints);
  const writes = all.filter(({ readOnlyHint }) => !readOnlyHint);
  return {
    readOnlyHint: writes.length === 0,
    ...(writes.length > 0 && {
      destructiveHint: writes.some(({ destructiveHint }) => destructiveHint),
      idempotentHint: writes.every(({ idempotentHint }) => idempotentHint === true),
    }),
    openWorldHint: all.some(({ openWorldHint }) => openWorldHint !== false),
  };
}

export function describeEffects(
  operations: readonly Operation[],
): Pick<Mcp.McpToolInfo, 'kind' | 'liveWrite' | 'sessionOnly'> {
  const writes = operations.filter(({ kind }) => kind !== 'read');
  return {
    kind: KINDS.findLast((kind) => operations.some((operation) => operation.kind === kind)) ?? 'read',
    liveWrite: writes.some(({ liveWrite }) => liveWrite),
    sessionOnly: writes.length > 0 && writes.every(({ sessionOnly }) => sessionOnly),
  };
}

/** One entry that cannot be sent would fail the whole list of tools. */
function asJson(meta: unknown): Record<string, unknown> {
  ensure(isRecord(meta), '"_meta" must be an object.');
  try {
    return JSON.parse(JSON.stringify(meta));
  } catch (cause) {
    throw new Error(`"_meta" must hold only JSON. ${(cause as Error).message}`, { cause });
  }
}

export function toTool(given: Mcp.McpAnyTool & { source?: Source }, owner: string): Tool {
  const definition = given as StrapiForm | ShortForm | Mcp.McpRouterDefinition;
  const { name, title, description, domain = owner, dispatches = [], meta = {}, timeoutMs, perType } = definition;
  ensure(/^[\w-]{1,64}$/.test(name), 'A name is 1 to 64 letters, digits, underscores and hyphens.');
  ensure(
    ['createHandler', 'handler', 'actions'].filter((field) => field in definition).length === 1,
    'It must have exactly one of "createHandler", "handler" and "actions".',
  );
  ensure(isText(description), NEEDS_DESCRIPTION);
  ensure(
    timeoutMs === undefined || (timeoutMs > 0 && timeoutMs <= LONGEST_TIMEOUT_MS),
    `"timeoutMs" must be between 1 and ${LONGEST_TIMEOUT_MS}.`,
  );
  const _meta = definition._meta === undefined ? undefined : asJson(definition._meta);
  const view = toView(definition, owner);
  const isRouter = 'actions' in definition;
  const operations = isRouter ? routerOperations(definition, owner) : [toOperation(definition, owner)];
  return {
    name,
    info: {
      name,
      title,
      description,
      owner,
      domain,
      perType,
      hasView: Boolean(view),
      dispatches,
      meta,
      ...describeEffects(operations),
    },
    operations,
    isRouter,
    sharedSchemas: !('createHandler' in definition) || definition.sharedSchemas === true,
    timeoutMs,
    // A tool for views alone must stay listed, since only the model searches.
    searchable: isHiddenFrom('model', _meta) ? false : definition.searchable,
    isGateway: operations.some(({ isGateway }) => isGateway),
    source: given.source,
    _meta,
    view,
  };
}
