import { errors } from '../../utils/index.ts';
import type { McpCallContext, McpCallResult } from '../types/index.ts';
import { runAction } from './actions.ts';
import { RequestContext, type CallerContext } from './caller-context.ts';
import { NestedCalls } from './nested-calls.ts';
import type { Call, CallOptions } from './tool-call.ts';
import { listEveryTool } from './tool-list.ts';

type Member<Name extends keyof McpCallContext> = McpCallContext[Name];
type ToolCaller = (
  callerCtx: CallerContext,
  name: string,
  args: unknown,
  options: CallOptions,
) => Promise<McpCallResult>;

const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
const MAX_DOCUMENTS = 1000;

/** A handler gets this for one call. Its functions are getters so that handlers can destructure them. */
export class CallContext extends RequestContext implements McpCallContext {
  readonly callId: string;
  readonly requestId: Member<'requestId'>;
  readonly _meta: Member<'_meta'>;
  readonly #call: Call;
  readonly #callTool: ToolCaller;

  constructor(call: Call, callTool: ToolCaller) {
    super(call.callerCtx);
    this.callId = call.record.callId;
    this.requestId = call.options.requestId;
    this._meta = call.options.meta;
    this.#call = call;
    this.#callTool = callTool;
  }

  /** The gateway tools use this, because they need the whole call. */
  static callOf(this: void, context: McpCallContext): Call {
    return (context as CallContext).#call;
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }

  get isInScript(): boolean {
    return this.#call.options.scriptLog !== undefined;
  }

  get changeSet(): Member<'changeSet'> {
    return this.#call.options.changeSet;
  }

  get approvedVersion(): Member<'approvedVersion'> {
    return this.#call.approvedVersion;
  }

  get clientCapabilities(): Member<'clientCapabilities'> {
    return this.#call.options.clientCapabilities;
  }

  get inputResponses(): Member<'inputResponses'> {
    return this.#call.options.inputResponses;
  }

  get requestState(): unknown {
    return this.#call.options.requestState;
  }

  get detail(): Member<'detail'> {
    return (this.#call.record.detail ??= {});
  }

  get progress(): Member<'progress'> {
    return (progress, total, message) => {
      this.#call.options.job?.progress(progress, total, message);
      const progressToken = this._meta?.progressToken;
      if (progressToken !== undefined) this.#notify('progress', { progressToken, progress, total, message });
    };
  }

  get checkpoint(): unknown {
    return this.#call.options.job?.checkpoint;
  }

  get saveCheckpoint(): Member<'saveCheckpoint'> {
    return async (value) => {
      this.#call.assertJobMayWrite();
      await this.#call.options.job?.saveCheckpoint(value);
    };
  }

  get log(): Member<'log'> {
    return (level, data) => {
      const { options, record } = this.#call;
      if (options.logLevel && LEVELS.indexOf(level) >= LEVELS.indexOf(options.logLevel))
        this.#notify('message', { level, logger: record.name, data });
    };
  }

  get recordDetail(): Member<'recordDetail'> {
    return (detail) => void Object.assign(this.detail, detail);
  }

  get recordError(): Member<'recordError'> {
    return (error) => {
      const { record, callerCtx } = this.#call;
      record.error = error;
      callerCtx.endpoint.host.log.warn(`The ${record.kind} "${record.name}" caught an error`, error);
    };
  }

  get recordDocument(): Member<'recordDocument'> {
    return ({ uid, documentId, locale }) => {
      const { documents } = this.#call.record;
      const isNew = (): boolean =>
        !documents.some((each) => each.documentId === documentId && each.uid === uid && each.locale === locale);
      if (documents.length < MAX_DOCUMENTS && isNew()) documents.push({ uid, documentId, locale });
    };
  }

  get runAction(): Member<'runAction'> {
    return <Result>(name: string, input?: unknown) =>
      runAction(this.#call.callerCtx, name, input, this.isInScript) as Promise<Result>;
  }

  get callTool(): Member<'callTool'> {
    return async (name, args) => this.#callTool(this.#call.callerCtx, name, args, await nestedOptions(this.#call));
  }

  get listTools(): Member<'listTools'> {
    return () => listEveryTool(this.#call.callerCtx);
  }

  #notify(kind: 'progress' | 'message', params: Record<string, unknown>): void {
    if (!this.#call.isOver) this.#call.options.notify?.(`notifications/${kind}`, params);
  }
}

export const { callOf } = CallContext;

const MAX_DEPTH = 8;

/** A handler may run for so long that its caller loses permissions in the meantime. */
async function assertUnchanged(callerCtx: CallerContext): Promise<void> {
  const { caller, endpoint, handlerContext } = callerCtx;
  if (!handlerContext.isAuthenticated) return;
  const { access } = endpoint.host;
  const now = await (caller.token ? access.callerForToken(caller.token.id) : access.callerForUser(caller.user.id));
  if (!now || now.fingerprint !== (callerCtx.fingerprint ??= now.fingerprint))
    throw new errors.ForbiddenError('Your permissions changed while this call ran, so it may call nothing more.');
}

/** A nested call inherits every restriction of the call that makes it. */
export async function nestedOptions(outer: Call): Promise<CallOptions> {
  const { client, requestId, meta, readsOnly, scriptLog, changeSet, depth = 0 } = outer.options;
  if (depth === MAX_DEPTH)
    throw new errors.ApplicationError(`Tools may call one another at most ${MAX_DEPTH} levels deep.`);
  await assertUnchanged(outer.callerCtx);
  const parentCallId = outer.record.callId;
  const siblings = (outer.nested ??= new NestedCalls());
  return {
    client,
    requestId,
    meta,
    readsOnly,
    scriptLog,
    changeSet,
    parentCallId,
    siblings,
    signal: outer.signal,
    // The signal covers the outer call's cancellation and its timeout. An inherited cancellation would take its place.
    cancellation: undefined,
    depth: depth + 1,
  };
}
