// The gate decides here which change set a call works in, so that no tool has to know of change sets.
import { isId } from '../../utils/index.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import type { Call } from '../dispatch/tool-call.ts';
import { CallError } from '../failures.ts';
import type { Operation, Schemas } from '../registry/tool.ts';
import { jsonResult } from '../results.ts';
import { propertiesOf } from '../schemas/portable.ts';
import type { Args } from '../schemas/schema.ts';
import type { McpApprovalLevel, McpCallResult, McpChangeSets, McpMergeEffects } from '../types/index.ts';
import { checkUsable, notInChangeSet } from './permissions.ts';

export const CHANGE_SET_ARGUMENT = 'changeSet';
export const CHANGE_SET_SCHEMA = { type: 'integer', description: 'Change set id' };

function changeSetsOf({ endpoint }: CallerContext): McpChangeSets {
  const { changeSets } = endpoint.catalog;
  if (changeSets) return changeSets;
  throw new CallError('This server has no change sets.', 'invalid');
}

/**
 * Takes `changeSet` out of the arguments of any tool that has no argument of that name, also of one that does not
 * advertise it. A schema that ignores unknown arguments would otherwise make the change on the live site.
 */
export function splitChangeSet(all: Args, { input }: Schemas): [args: Args, changeSet: number | undefined] {
  if (all[CHANGE_SET_ARGUMENT] === undefined || CHANGE_SET_ARGUMENT in propertiesOf(input.json))
    return [all, undefined];
  const { [CHANGE_SET_ARGUMENT]: given, ...args } = all;
  // Models fill the arguments that they do not use with null or "".
  if (given === null || given === '') return [args, undefined];
  if ((typeof given === 'number' || typeof given === 'string') && isId(given)) return [args, Number(given)];
  const problem = `"${CHANGE_SET_ARGUMENT}" must be the id of a change set, as list_change_sets gives it.`;
  throw new CallError(`Invalid arguments. ${problem}`, 'invalid', 'arguments');
}

/** Says whether a call may have to do with a change set. Most have not, and pay nothing more. */
export const concernsChangeSet = ({ callerCtx, options }: Call, named: number | undefined): boolean =>
  callerCtx.caller.token?.isProposer === true ||
  (named ?? options.changeSet ?? callerCtx.endpoint.catalog.changeSets?.current()) !== undefined;

/** Gives the call the set that it names, or that of the call around it, or else a proposer's own. */
export async function chooseChangeSet(call: Call, operation: Operation, named: number | undefined): Promise<void> {
  const { caller, endpoint } = call.callerCtx;
  const changeSets = changeSetsOf(call.callerCtx);
  const { name, kind, inChangeSet, isGateway, sessionOnly } = operation;
  const outer = call.options.changeSet ?? changeSets.current();
  if (outer !== undefined && (named ?? outer) !== outer)
    throw new CallError(
      `"${name}" was not run: it is called in change set ${outer}, and cannot name another.`,
      'invalid',
    );
  if (inChangeSet === 'refused') throw new CallError(notInChangeSet(operation, caller), 'invalid');

  const wanted = named ?? outer;
  const writes = kind !== 'read' && inChangeSet === 'inside' && !isGateway && !sessionOnly;
  // The calls that a gateway makes find a proposer's set by themselves.
  const isNeeded = inChangeSet === 'inside' && (wanted !== undefined || !isGateway);
  if (isNeeded) call.chosenSet = await changeSets.choose(caller, wanted, writes ? 'write' : 'read');
  const id = call.chosenSet?.id ?? wanted;
  call.options = { ...call.options, changeSet: id };
  call.changeSetUse = inChangeSet === 'outside' || isGateway ? 'none' : writes ? 'write' : 'read';
  if (isNeeded && id !== undefined) call.context.recordDetail({ changeSet: id });
  if (writes && endpoint.catalog.approvalLevels.has(operation)) await changeSets.deferApproval(id!, name);
}

/** Runs a handler in the set that `chooseChangeSet` gave its call. */
export function runInChangeSet<Result>(call: Call, work: () => Result | Promise<Result>): Promise<Result> {
  const set = call.changeSetUse === 'none' ? undefined : (call.chosenSet ?? call.options.changeSet);
  return changeSetsOf(call.callerCtx).run(set, { readOnly: call.changeSetUse === 'read' }, async () => work());
}

/** A proposer's prompts, resources and completions see its set, and can write nothing. */
export async function readAsProposer<Result>(callerCtx: CallerContext, work: () => Promise<Result>): Promise<Result> {
  if (!callerCtx.caller.token?.isProposer) return work();
  const changeSets = changeSetsOf(callerCtx);
  const set = changeSets.current() ?? (await changeSets.choose(callerCtx.caller, undefined, 'read'));
  return changeSets.run(set, { readOnly: true }, work);
}

/** Adds `changeSet` to the reply to a staged write, so that its caller knows that nothing is live. */
export function withChangeSetNote({ options }: Call, result: McpCallResult): McpCallResult {
  const { changeSet, scriptLog } = options;
  const { content, structuredContent, isError, _meta } = result;
  if (isError) return result;
  if (scriptLog) scriptLog.changeSet = changeSet;
  const note = jsonResult({ changeSet }).content;
  // A script takes a reply that is only text as the tool's value.
  if (!structuredContent) return scriptLog ? result : { ...result, content: [...content, ...note] };
  const [first, ...rest] = content;
  const isJson = first?.type === 'text' && first.text === JSON.stringify(structuredContent);
  const remade = jsonResult({ ...structuredContent, changeSet });
  remade.content = isJson ? [...remade.content, ...rest] : [...content, ...note];
  return Object.assign(remade, _meta && { _meta }) as McpCallResult;
}

/**
 * A merge stands for the calls that would make its changes directly. It is refused if its caller has no such tool, and
 * gets the strictest approval that any of them would need.
 */
export async function approvalOfMerge(
  { callerCtx }: Call,
  merge: Operation,
  { changes, tools: staged }: McpMergeEffects,
): Promise<McpApprovalLevel | undefined> {
  const { tools, approvalLevels } = callerCtx.endpoint.catalog;
  const all = [...tools.values()].flatMap(({ info, operations }) =>
    operations.map((operation) => ({ info, operation })),
  );
  const stoodFor = new Set([merge, ...staged.flatMap((name) => tools.get(name)?.operations ?? [])]);
  for (const { uid, domain, action } of changes) {
    // A tool that names no content type, as those for pages and media do, may act on this one.
    const alike = all.filter(
      ({ info, operation }) =>
        operation.domain === domain && operation.action === action && (info.meta.contentType ?? uid) === uid,
    );
    for (const { operation } of alike) stoodFor.add(operation);
    const denials = await Promise.all(alike.map(({ info, operation }) => checkUsable(callerCtx, operation, info)));
    // The merge itself checks permissions, document by document.
    const closed = denials.find((denial) => denial && !['permission', 'policy'].includes(denial.step));
    if (closed && denials.every(Boolean))
      throw new CallError(
        `Nothing was changed: this would ${action} a ${uid}, and this token has no tool for that. Ask a person to do it.`,
        'forbidden',
        closed.step,
        closed.reason,
      );
  }
  const levels = [...stoodFor].map((operation) => approvalLevels.get(operation));
  return levels.includes('admin') ? 'admin' : levels.find(Boolean);
}

export const effectsOfMerge = ({ callerCtx }: Call, { name }: Operation, args: Args): Promise<McpMergeEffects> =>
  changeSetsOf(callerCtx).effectsOf(callerCtx.caller, name, args);
