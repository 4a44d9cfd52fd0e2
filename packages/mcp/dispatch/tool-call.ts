import type { LoggingLevel } from '@modelcontextprotocol/sdk/types.js';
import type { RunningJob } from '../../database/index.ts';
import {
  currentActor,
  errors,
  LONGEST_TIMEOUT_MS,
  newCallId,
  outsideChangeSet,
  redact,
  runAs,
  type Actor,
} from '../../utils/index.ts';
import { startJob, type Approval, type StoredCall } from '../background/tool-jobs.ts';
import { CallError, RPC, RpcError, toFailure, UnknownName, type Failure } from '../failures.ts';
import { runInChangeSet, withChangeSetNote } from '../gate/change-sets.ts';
import { runGate } from '../gate/gate.ts';
import { ANONYMOUS } from '../gate/permissions.ts';
import { runAppHook } from '../host.ts';
import type { Operation } from '../registry/tool.ts';
import { InputRequired, textOf } from '../results.ts';
import { quoted } from '../schemas/issues.ts';
import type { McpCallContext, McpCallRecord, McpCallResult, McpChosenSet } from '../types/index.ts';
import { CallContext } from './call-context.ts';
import type { CallerContext } from './caller-context.ts';
import type { Cancellation } from './cancellation.ts';
import type { NestedCalls } from './nested-calls.ts';
import type { ScriptLog } from './script-log.ts';
import { checkResult } from './tool-result.ts';

const failed = (text: string): McpCallResult => ({ content: [{ type: 'text', text }], isError: true });

export function assertClientCanAnswer({ options }: Call, question: InputRequired): InputRequired {
  if (options.clientCapabilities) return question;
  throw new errors.ApplicationError(
    'This needs an answer from the client, which can be asked only in a direct call on MCP 2026-07-28 that needs no approval.',
  );
}

async function run(call: Call): Promise<McpCallResult | InputRequired> {
  const { callerCtx, record, context } = call;
  const { job } = call.options;
  if (job) context.recordDetail({ job: job.id, startedBy: job.input.startedBy });
  const passed = await runGate(callerCtx, record.name, record.args, call);
  const { tool, operation, schemas, args, question } = passed;
  if (question) {
    Object.assign(record, { outcome: 'forbidden', step: 'approval', message: 'The user was asked to confirm.' });
    return question;
  }
  call.throwIfCancelled();
  call.mayHaveWritten = operation.kind !== 'read' && args.dryRun !== true;
  if (operation.background && !job && (call.options.isTask || !(await operation.isQuick?.(args, context))))
    return startJob(call, passed);
  const handle = (): unknown => callerCtx.handler(tool, operation)(args, context);
  const result = await (call.changeSetUse ? runInChangeSet(call, handle) : handle());
  if (job) call.throwIfCutShort();
  if (result instanceof InputRequired) {
    record.notApplied = call.nested?.notApplied(false);
    return assertClientCanAnswer(call, result);
  }
  const checked = await checkResult(result, schemas.output);
  // A client might never fetch a job's result, and the job itself is kept for only a week.
  if (job && !checked.isError) context.recordDetail({ output: checked.structuredContent ?? textOf(checked) });
  if (args.dryRun === true && !checked.isError) record.notApplied = 'dry_run';
  else if (operation.isGateway) record.notApplied = call.nested?.notApplied(!checked.isError);
  return call.changeSetUse === 'write' ? withChangeSetNote(call, checked) : checked;
}

/** Runs the gate, the handler, the check of the result and the audit. It throws only for an unknown tool. */
export async function callTool(
  callerCtx: CallerContext,
  name: string,
  args: unknown,
  options: CallOptions,
): Promise<McpCallResult | InputRequired> {
  const call = new Call(callerCtx, 'tool', name, args, options);
  try {
    const { timeoutMs = options.job && LONGEST_TIMEOUT_MS } = callerCtx.endpoint.catalog.tools.get(name) ?? {};
    const result = await call.run(() => run(call), timeoutMs);
    if ('isError' in result && result.isError)
      Object.assign(call.record, { outcome: 'error', message: textOf(result) });
    return result;
  } catch (error) {
    const { message } = call.fail(error);
    if (error instanceof UnknownName) throw new RpcError(RPC.invalidParams, message);
    return failed(message);
  } finally {
    call.end();
  }
}

/** Calls a tool without a client, so an unknown tool gives an error result like any other failure. */
export async function callToolInProcess<Result = McpCallResult>(
  callerCtx: CallerContext,
  name: string,
  args: unknown,
  options: CallOptions,
): Promise<Result | McpCallResult> {
  try {
    return (await callTool(callerCtx, name, args, options)) as Result;
  } catch (error) {
    if (error instanceof RpcError) return failed(error.message);
    throw error;
  }
}

/** These options come with a call besides its name and arguments. */
export interface CallOptions {
  client?: string;
  signal?: AbortSignal;
  /** A call has this or `signal`, not both. */
  cancellation?: Cancellation;
  requestId?: string | number;
  requestBytes?: number;
  meta?: Record<string, unknown>;
  /** A client that names no level gets no log messages. */
  logLevel?: LoggingLevel;
  notify?: (method: string, params: Record<string, unknown>) => void;
  /** This is set only when the client can be asked for input. */
  clientCapabilities?: Record<string, unknown>;
  inputResponses?: Record<string, unknown>;
  requestState?: unknown;
  depth?: number;
  parentCallId?: string;
  /** The call that made this one learns here how it ended. */
  siblings?: NestedCalls;
  /** A read-only gateway sets this for the calls that it makes. */
  readsOnly?: boolean;
  /** The admin panel sets this once its user has agreed to a view's call. */
  isConfirmed?: boolean;
  /** This is set when a script makes the call. */
  scriptLog?: ScriptLog;
  /** The call works in this change set, and so do the calls that it makes. */
  changeSet?: number;
  /** This is set when the call is the run of a background tool's job. */
  job?: RunningJob<StoredCall>;
  /** The client has asked for a task, and takes no other answer. */
  isTask?: boolean;
}

/** Identifies the caller in revisions and the audit trail. It also holds the call, to save a second AsyncLocalStorage. */
class CallActor implements Actor {
  readonly via: Actor['via'];
  readonly userId: number | undefined;
  readonly tokenId: number | undefined;
  readonly name: string;
  readonly callId: string;
  readonly #context: McpCallContext;

  constructor({ via, userId, tokenId, name, callId }: McpCallRecord, context: McpCallContext) {
    this.via = via;
    this.userId = userId;
    this.tokenId = tokenId;
    this.name = name;
    this.callId = callId;
    this.#context = context;
  }

  static current(this: void): McpCallContext | undefined {
    const actor = currentActor();
    return #context in actor ? actor.#context : undefined;
  }
}

export const currentCall = CallActor.current;

/** Holds the actor, the timeout and the audit record of one call of a tool, prompt or resource. */
export class Call {
  readonly callerCtx: CallerContext;
  readonly record: McpCallRecord;
  readonly context: McpCallContext;
  options: CallOptions;
  /** The gate sets this once it has checked the arguments. */
  operation: Operation | undefined;
  approvedVersion: string | undefined;
  approval: Approval | undefined;
  /** The gate sets this for a call that has to do with a change set. With "none", its handler runs outside the set. */
  changeSetUse: 'read' | 'write' | 'none' | undefined;
  chosenSet: McpChosenSet | undefined;
  mayHaveWritten = false;
  nested: NestedCalls | undefined;
  readonly #began = performance.now();
  #timeout: AbortController | undefined;
  #signal: AbortSignal | undefined;
  #isOver = false;

  constructor(
    callerCtx: CallerContext,
    kind: McpCallRecord['kind'],
    name: string,
    args: unknown,
    options: CallOptions,
  ) {
    const { caller, endpoint, request } = callerCtx;
    this.callerCtx = callerCtx;
    this.options = options;
    this.record = {
      callId: newCallId(),
      parentCallId: options.parentCallId,
      via: request.via,
      startedAt: Date.now(),
      durationMs: 0,
      kind,
      name,
      endpoint: endpoint.settings.path,
      userId: caller === ANONYMOUS ? undefined : caller.user.id,
      tokenId: caller.token?.id,
      tokenName: caller.token?.name,
      client: options.client,
      args,
      documents: [],
      outcome: 'ok',
    };
    this.context = new CallContext(this, callToolInProcess);
  }

  get signal(): AbortSignal {
    const own = (this.#timeout ??= new AbortController()).signal;
    const signal = this.options.cancellation?.signal ?? this.options.signal;
    return (this.#signal ??= signal ? AbortSignal.any([signal, own]) : own);
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  get #isCancelled(): boolean {
    return this.options.cancellation?.isCancelled ?? this.options.signal?.aborted ?? false;
  }

  /** Call it just before the handler, so that a call which its client has given up on starts no work. */
  throwIfCancelled(): void {
    if (this.#isOver || this.#isCancelled) throw new CallError('The call was cancelled.', 'error');
  }

  /** A job's handler that has seen its signal abort may have returned early, so its result is not that of the whole job. */
  throwIfCutShort(): void {
    this.#signal?.throwIfAborted();
  }

  /** A job that has been stopped for good changes nothing more, even if its handler ignores the signal. */
  assertJobMayWrite(): void {
    const { job, signal } = this.options;
    if (!job) return;
    this.#timeout?.signal.throwIfAborted();
    // A server that is stopping lets its jobs go on for a moment.
    if (!(signal?.reason instanceof errors.UnavailableError)) signal?.throwIfAborted();
  }

  /** An approval allows one run, so an approved call may not ask the client for input, which would need a second run. */
  approve(approval: Approval): void {
    this.approval = approval;
    this.approvedVersion = approval.version;
    this.options = {
      ...this.options,
      clientCapabilities: undefined,
      inputResponses: undefined,
      requestState: undefined,
    };
  }

  /** Runs `work` as the caller, and gives up waiting for it after `timeoutMs`. */
  run<Result>(work: () => Promise<Result>, timeoutMs?: number): Promise<Result> {
    const limit = timeoutMs ?? this.callerCtx.endpoint.settings.requestTimeoutMs;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const advice = 'It may still have taken effect, so check before you try again.';
        const error = new CallError(`The call did not finish within ${limit / 1000} seconds. ${advice}`, 'error');
        reject(error);
        (this.#timeout ??= new AbortController()).abort(error);
      }, limit);
      const settle =
        <Value>(how: (value: Value) => void) =>
        (value: Value) => {
          clearTimeout(timer);
          how(value);
        };
      runAs(new CallActor(this.record, this.context), work).then(settle(resolve), settle(reject));
    });
  }

  /** Records an error, and returns what the caller may be told about it. */
  fail(error: unknown): Failure {
    const { kind, name, error: caught } = this.record;
    const { signal, job } = this.options;
    const isCancelled = this.#isCancelled && (job !== undefined || !(error instanceof CallError));
    const failure: Failure = isCancelled
      ? { outcome: 'error', message: job ? (signal!.reason as Error).message : 'The call was cancelled.', error }
      : toFailure(error, this.callerCtx.endpoint.host.log, `The ${kind} ${quoted(name)}`);
    Object.assign(this.record, failure, { error: failure.error ?? caught });
    return failure;
  }

  end(): void {
    this.#isOver = true;
    this.record.durationMs = performance.now() - this.#began;
    this.options.siblings?.add(this.record, this.mayHaveWritten);
    if (this.options.scriptLog)
      this.options.scriptLog.recordCall(this.record, this.mayHaveWritten, () => this.#report());
    else this.#report();
  }

  #report(): void {
    const { host, settings } = this.callerCtx.endpoint;
    outsideChangeSet(() => host.audit(this.record));
    const { onToolCall } = settings;
    if (!onToolCall || this.record.kind !== 'tool') return;
    const { kind: _, name: toolName, args, ...rest } = this.record;
    if (this.options.job && rest.detail?.output) rest.detail = { ...rest.detail, output: redact(rest.detail.output) };
    const { extra } = this.callerCtx.request;
    runAppHook(host.log, 'onToolCall', () => onToolCall({ ...rest, toolName, args: redact(args), extra }));
  }
}
