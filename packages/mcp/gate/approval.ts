import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { isRecord } from '../../utils/index.ts';
import type { Call } from '../dispatch/tool-call.ts';
import { CallError } from '../failures.ts';
import { InputRequired } from '../results.ts';
import type { McpApprovalLevel } from '../types/index.ts';
import { isFromView } from '../views/calls.ts';
import type { CheckedCall } from './gate.ts';
import { CONFIRMATION_ARGUMENT, VALID_MINUTES, type Hold, type HoldRequest } from './held-calls.ts';
import { callerKey } from './permissions.ts';

const QUESTION = 'confirmation';
const MAX_SUMMARY = 2000;

const refuse = (message: string): CallError => new CallError(message, 'forbidden', 'approval');

function summary({ details: { tool, args, change } }: HoldRequest): string {
  const text = `${tool} ${JSON.stringify(args)}${change === undefined ? '' : `\nChange: ${JSON.stringify(change)}`}`;
  return text.length > MAX_SUMMARY ? `${text.slice(0, MAX_SUMMARY).toWellFormed()}…` : text;
}

/** Reads the confirmation code from the user's answer to an elicitation, or else from the arguments. */
function codeOf({ options }: Call, { confirmationCode }: CheckedCall): string {
  const answer = options.inputResponses?.[QUESTION];
  if (!isRecord(answer) || !isRecord(options.requestState))
    return typeof confirmationCode === 'string' ? confirmationCode : '';
  if (answer.action !== 'accept') throw refuse('The user did not confirm this call. Nothing was changed.');
  return String(options.requestState[QUESTION]);
}

function askUser({ options }: Call, request: HoldRequest, { id }: Hold, preface: string): InputRequired {
  const elicitation = options.clientCapabilities?.elicitation;
  if (!isRecord(elicitation) || ('url' in elicitation && !('form' in elicitation)))
    throw refuse(
      `${preface}Nothing was changed yet: this call needs the user's confirmation. Show them what it would do, and ` +
        `only if they agree, repeat it with the same arguments and "${CONFIRMATION_ARGUMENT}": "${id}". The code ` +
        `works once, for ${VALID_MINUTES} minutes.\n${summary(request)}`,
    );
  const params = {
    message: `${preface}Allow this?\n${summary(request)}`,
    requestedSchema: { type: 'object', properties: {} },
  };
  return new InputRequired({ [QUESTION]: { method: 'elicitation/create', params } }, { [QUESTION]: id });
}

function waitForAdmin({ id, status }: Hold, preface: string): never {
  if (status === 'rejected') throw refuse('An admin rejected this call. Nothing was changed. Do not try another way.');
  throw refuse(
    `${preface}Nothing was changed yet: this call is held for an admin's approval, as ${id}. Ask the user to have an ` +
      `admin approve it in the admin panel, or run "mortise approvals approve ${id}". Then repeat the call with the same arguments within ` +
      `${VALID_MINUTES} minutes.`,
  );
}

/** Returns undefined if the call may run, or a question for the user. Otherwise it throws. */
export async function checkApproval(
  call: Call,
  checked: CheckedCall,
  level: McpApprovalLevel,
): Promise<InputRequired | undefined> {
  const { context } = call;
  const { caller, endpoint } = call.callerCtx;
  const { tool, operation, sent, args } = checked;
  const { job } = call.options;
  const granted = job?.input.approval;
  if (granted && (granted.level === level || granted.level === 'admin')) {
    // A job that has saved a checkpoint has itself changed what the preview showed.
    const now = job.checkpoint === undefined ? await operation.preview?.(args, context) : undefined;
    if (now && 'version' in now && now.version !== granted.version)
      throw refuse('The document has changed since this call was agreed to. Call the tool again.');
    call.approve(granted);
    return undefined;
  }
  const code = level === 'confirm' ? codeOf(call, checked) : '';
  const preview = await operation.preview?.(args, context);
  if (preview && 'changesNothing' in preview && preview.changesNothing) return undefined;
  const { change, version } = (preview ?? {}) as { change?: unknown; version?: string };
  if (level === 'confirm' && isFromView(call.options)) {
    // A view is never given a code, and none that it sends counts, since it could confirm in the user's place.
    if (!call.options.isConfirmed)
      throw refuse(
        "Nothing was changed: this call needs the user's confirmation, which a view cannot give. Ask the agent to make it.",
      );
    call.approve({ level, version });
    return undefined;
  }
  const { path } = endpoint.settings;
  const request: HoldRequest = {
    hash: hash('sha256', stringify([callerKey(caller), path, level, tool.name, operation.action, sent])),
    caller: callerKey(caller),
    level,
    version: String(version ?? ''),
    sent: tool.isRouter ? { action: operation.action, ...sent } : sent,
    details: {
      tool: tool.name,
      endpoint: path,
      userId: caller.user.id,
      tokenName: caller.token?.name ?? null,
      args: tool.isRouter ? { action: operation.action, ...args } : args,
      change,
    },
  };

  const { scriptLog } = call.options;
  // The user cannot have seen a code that the same script was given.
  const spent = scriptLog?.holds.has(code.trim().toLowerCase())
    ? undefined
    : await endpoint.heldCalls.spend(request, code);
  if (spent?.version === request.version) {
    call.approve({ level, version });
    context.recordDetail({ approval: spent.id, approvedBy: spent.decided_by ?? undefined });
    return undefined;
  }
  if (scriptLog?.isTransactional)
    throw refuse(`"${tool.name}" needs approval, which an atomic or dryRun script cannot ask for. Call it on its own.`);
  const hold = await endpoint.heldCalls.hold(request);
  scriptLog?.holds.add(hold.id);
  if (hold.status !== 'rejected') call.record.notApplied = 'held';
  if (level === 'admin') context.recordDetail({ approval: hold.id });
  let preface = code ? 'That confirmation is not valid for this call. ' : '';
  if (spent) preface = 'The document has changed since this call was agreed to. ';
  return level === 'admin' ? waitForAdmin(hold, preface) : askUser(call, request, hold, preface);
}
