import { errors, isRecord, suggest } from '../../utils/index.ts';
import type { EndpointSettings } from '../config.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { suggestTool } from '../dispatch/naming.ts';
import type { Call, CallOptions } from '../dispatch/tool-call.ts';
import { usableTools } from '../dispatch/tool-list.ts';
import { GATEWAYS } from '../dispatch/tool-partition.ts';
import { CallError, UnknownName } from '../failures.ts';
import { isMerge, toPolicy } from '../registry/capability.ts';
import type { Operation, Schemas, Tool } from '../registry/tool.ts';
import type { InputRequired } from '../results.ts';
import { quoted } from '../schemas/issues.ts';
import { propertiesOf } from '../schemas/portable.ts';
import { countValues, repair } from '../schemas/repair.ts';
import type { Args, Schema } from '../schemas/schema.ts';
import { assertDeclared, isFromView } from '../views/calls.ts';
import { checkApproval } from './approval.ts';
import { approvalOfMerge, chooseChangeSet, concernsChangeSet, effectsOfMerge, splitChangeSet } from './change-sets.ts';
import { CONFIRMATION_ARGUMENT } from './held-calls.ts';
import { checkAccess, checkAvailability, isConditional, type Denial } from './permissions.ts';

export interface CheckedCall {
  tool: Tool;
  operation: Operation;
  schemas: Schemas;
  /** These are the raw arguments, without a router's action and the confirmation code. */
  sent: Args;
  args: Args;
  confirmationCode: unknown;
  /** When this is set, the call must not run until the user has answered it. */
  question?: InputRequired;
}

/** Every tool call passes these checks, which throw to refuse it. Without `call`, it stops after step 3. */
export async function runGate(
  callerCtx: CallerContext,
  name: string,
  given: unknown,
  call?: Call,
): Promise<CheckedCall> {
  const { settings, catalog } = callerCtx.endpoint;

  // 1. Check scopes, permissions and availability first, so that an error about arguments never reveals a tool.
  const tool = catalog.tools.get(name);
  if (!tool) throw await unknownTool(callerCtx, name);
  await assertUsable(callerCtx, tool);
  if (call && isFromView(call.options)) assertDeclared(catalog, call.options, name);

  // 2. Choose a router's action, and validate the arguments.
  const all = readArguments(given, settings, call?.options.requestBytes);
  const operation = tool.isRouter ? chooseAction(callerCtx, tool, all.action) : (tool.operations[0] as Operation);
  const schemas = await callerCtx.schemas(tool, operation);
  const [own, changeSet] = splitChangeSet(all, schemas);
  let sent = tool.isRouter ? withoutNullsOfOtherActions(without(own, 'action'), schemas) : own;
  if (catalog.asksConfirmation(tool.operations)) sent = without(sent, CONFIRMATION_ARGUMENT);
  const args = await parseArguments(schemas.input, sent);

  // 3. Check the permissions that these arguments need.
  const permissions = operation.permissionsFor?.(args).map(toPolicy);
  const denial = permissions && checkAccess(callerCtx.caller, { needs: 'all', permissions });
  if (denial) throw notPermitted(`${quoted(name)} with these arguments`, denial);
  const checked: CheckedCall = { tool, operation, schemas, sent, args, confirmationCode: all[CONFIRMATION_ARGUMENT] };
  if (!call) return checked;
  call.operation = operation;

  // 4. Apply the restrictions of the script or read-only call that made this one.
  checkNesting(call.options, operation);

  // 5. Choose the change set that the call works in, if any.
  if (concernsChangeSet(call, changeSet)) await chooseChangeSet(call, operation, changeSet);

  // 6. Hold the call for approval if the configuration asks for that. A staged write is approved with its merge.
  if (call.changeSetUse === 'write') return checked;
  const effects = isMerge(operation) ? await effectsOfMerge(call, operation, args) : undefined;
  const level = effects ? await approvalOfMerge(call, operation, effects) : catalog.approvalLevels.get(operation);
  if (level) checked.question = await checkApproval(call, checked, level);
  // What is written into the set after this check must not be merged without it.
  if (effects) call.approvedVersion = `${effects.version} ${call.approvedVersion ?? ''}`;
  return checked;
}

const notPermitted = (what: string, { step, reason, message }: Denial): CallError =>
  new CallError(message ?? `This token may not use ${what}. An admin can grant it.`, 'forbidden', step, reason);

async function unknownTool(callerCtx: CallerContext, name: string, denial?: Denial): Promise<CallError> {
  const usable = (await usableTools(callerCtx)).map(({ tool }) => tool.name);
  return new UnknownName(`Unknown tool ${quoted(name)}. ${suggestTool(name, usable)}`, denial);
}

/** Refuses a tool that the caller may not use. A hidden tool gets the same answer as one that does not exist. */
async function assertUsable(callerCtx: CallerContext, tool: Tool): Promise<void> {
  const { name, info, operations } = tool;
  const [first] = operations as [Operation];
  const isGranted = operations.some((operation) => !callerCtx.denial(operation));
  const shown = isGranted ? undefined : operations.find((operation) => callerCtx.isShown(operation));
  const denial = isGranted ? undefined : callerCtx.denial(first);
  if (denial && !shown && !denial.message) throw await unknownTool(callerCtx, name, denial);
  const unavailable = isConditional(callerCtx, first, info) && (await checkAvailability(callerCtx, first, info));
  if (unavailable) throw await unknownTool(callerCtx, name, unavailable);
  if (denial) throw notPermitted(quoted(name), callerCtx.denial(shown ?? first) as Denial);
}

function chooseAction(callerCtx: CallerContext, tool: Tool, action: unknown): Operation {
  const operation = tool.operations.find((each) => each.action === action);
  const denial = operation && callerCtx.denial(operation);
  if (operation && !denial) return operation;
  const given = typeof action === 'string' ? action : '';
  if (denial && (denial.message || callerCtx.isShown(operation)))
    throw notPermitted(`the action ${quoted(given)}`, denial);
  const usable = tool.operations.filter((each) => !callerCtx.denial(each)).map((each) => each.action ?? '');
  const problem = given ? `Unknown action ${quoted(given)}.` : '"action" is required.';
  const message = `Invalid arguments. ${problem} ${suggest(given, usable)}`;
  if (denial) throw new CallError(message, 'forbidden', denial.step, denial.reason);
  throw new CallError(message, 'invalid', 'arguments');
}

function without(args: Args, name: string): Args {
  const { [name]: _, ...rest } = args;
  return rest;
}

/** A router advertises the arguments of all its actions, and some models send null for those that they do not use. */
function withoutNullsOfOtherActions(args: Args, { input }: Schemas): Args {
  const own = propertiesOf(input.json);
  return Object.fromEntries(Object.entries(args).filter(([name, value]) => value !== null || Object.hasOwn(own, name)));
}

const invalid = (problem: string): CallError => new CallError(`Invalid arguments. ${problem}`, 'invalid', 'arguments');

const asCallError = (error: unknown): unknown =>
  error instanceof errors.ValidationError ? invalid(error.message) : error;

/** Checks the arguments against the endpoint's size limits. They are serialised only if the request is over the limit. */
export function readArguments(given: unknown, settings: EndpointSettings, requestBytes: number = Infinity): Args {
  const args = typeof given === 'string' ? repair(given, { type: 'object' }, 0) : (given ?? {});
  if (!isRecord(args)) throw invalid('They must be a JSON object.');
  const { maxArgsBytes, maxToolInputElements } = settings;
  try {
    if (countValues(args) > maxToolInputElements)
      throw invalid(`They hold more than ${maxToolInputElements} values. Split the work over several calls.`);
  } catch (error) {
    throw asCallError(error);
  }
  if (requestBytes > maxArgsBytes && Buffer.byteLength(JSON.stringify(args)) > maxArgsBytes)
    throw invalid(`They are larger than ${maxArgsBytes} bytes. Split the work over several calls.`);
  return args;
}

export async function parseArguments(schema: Schema, args: Args): Promise<Args> {
  try {
    return await schema.parse(args);
  } catch (error) {
    throw asCallError(error);
  }
}

function checkNesting({ readsOnly, scriptLog }: CallOptions, operation: Operation): void {
  const { name, kind, transactional, isGateway } = operation;
  const refuse = (why: string): CallError => new CallError(`"${name}" was not run: ${why}`, 'invalid');
  if (scriptLog && isGateway) throw refuse('a script calls tools directly, as tools.NAME(arguments).');
  if (scriptLog?.isTransactional && operation.background)
    throw refuse('it runs in the background, after the script has ended. Call it outside an atomic or dryRun script.');
  if (kind === 'read') return;
  if (readsOnly) throw refuse(`it can change something. Call it with ${GATEWAYS.execute}.`);
  if (scriptLog?.isTransactional && !transactional)
    throw refuse('its effects cannot be rolled back. Call it outside an atomic or dryRun script.');
}
