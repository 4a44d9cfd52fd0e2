import type { McpCallContext, McpCallResult } from '../types/index.ts';
import { runAction } from './actions.ts';
import type { Call, Exchange } from './call.ts';
import { innerExchange } from './nesting.ts';
import { RequestContext } from './request-context.ts';
import { listEveryTool } from './tool-list.ts';
import type { Visit } from './visit.ts';

type Member<Name extends keyof McpCallContext> = McpCallContext[Name];
export type ToolCaller = (visit: Visit, name: string, args: unknown, exchange: Exchange) => Promise<McpCallResult>;

const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
const MOST_DOCUMENTS = 1000;

/** Its functions are getters, so that handlers can destructure them and calls that use none pay for none. */
export class CallContext extends RequestContext implements McpCallContext {
  readonly callId: string;
  readonly requestId: Member<'requestId'>;
  readonly _meta: Member<'_meta'>;
  readonly #call: Call;
  readonly #callTool: ToolCaller;

  constructor(call: Call, callTool: ToolCaller) {
    super(call.visit);
    this.callId = call.record.callId;
    this.requestId = call.exchange.requestId;
    this._meta = call.exchange.meta;
    this.#call = call;
    this.#callTool = callTool;
  }

  /** For this package's own tools, which need more than a handler is given. */
  static callOf(this: void, context: McpCallContext): Call {
    return (context as CallContext).#call;
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }

  get isInScript(): boolean {
    return this.#call.exchange.journal !== undefined;
  }

  get approvedVersion(): Member<'approvedVersion'> {
    return this.#call.approvedVersion;
  }

  get clientCapabilities(): Member<'clientCapabilities'> {
    return this.#call.exchange.clientCapabilities;
  }

  get inputResponses(): Member<'inputResponses'> {
    return this.#call.exchange.inputResponses;
  }

  get requestState(): unknown {
    return this.#call.exchange.requestState;
  }

  get detail(): Member<'detail'> {
    return (this.#call.record.detail ??= {});
  }

  get progress(): Member<'progress'> {
    return (progress, total, message) => {
      const progressToken = this._meta?.progressToken;
      if (progressToken !== undefined) this.#notify('progress', { progressToken, progress, total, message });
    };
  }

  get log(): Member<'log'> {
    return (level, data) => {
      const { exchange, record } = this.#call;
      if (exchange.logLevel && LEVELS.indexOf(level) >= LEVELS.indexOf(exchange.logLevel))
        this.#notify('message', { level, logger: record.name, data });
    };
  }

  get recordDetail(): Member<'recordDetail'> {
    return (detail) => void Object.assign(this.detail, detail);
  }

  get recordError(): Member<'recordError'> {
    return (error) => {
      const { record, visit } = this.#call;
      record.error = error;
      visit.endpoint.host.log.warn(`The ${record.kind} "${record.name}" caught an error`, error);
    };
  }

  get recordDocument(): Member<'recordDocument'> {
    return ({ uid, documentId, locale }) => {
      const { documents } = this.#call.record;
      const isNew = (): boolean =>
        !documents.some((each) => each.documentId === documentId && each.uid === uid && each.locale === locale);
      if (documents.length < MOST_DOCUMENTS && isNew()) documents.push({ uid, documentId, locale });
    };
  }

  get runAction(): Member<'runAction'> {
    return <Result>(name: string, input?: unknown) => runAction(this.#call.visit, name, input) as Promise<Result>;
  }

  get callTool(): Member<'callTool'> {
    return async (name, args) => this.#callTool(this.#call.visit, name, args, await innerExchange(this.#call));
  }

  get listTools(): Member<'listTools'> {
    return () => listEveryTool(this.#call.visit);
  }

  #notify(kind: 'progress' | 'message', params: Record<string, unknown>): void {
    if (!this.#call.isOver) this.#call.exchange.notify?.(`notifications/${kind}`, params);
  }
}

export const { callOf } = CallContext;
