import type { LoggingLevel } from '@modelcontextprotocol/sdk/types.js';
import { currentActor, newCallId, redact, runAs, type Actor } from '../../utils/index.ts';
import { Refusal, toFailure, type Failure } from '../failures.ts';
import { ANONYMOUS } from '../gate/standing.ts';
import { notify } from '../host.ts';
import type { Operation } from '../registry/tool.ts';
import { quoted } from '../schemas/issues.ts';
import type { McpCallContext, McpCallRecord } from '../types/index.ts';
import type { Journal } from './journal.ts';
import type { Visit } from './visit.ts';

/** What came with one JSON-RPC request besides its name and arguments, and the way back to its client. */
export interface Exchange {
  client?: string;
  signal?: AbortSignal;
  requestId?: string | number;
  requestBytes?: number;
  meta?: Record<string, unknown>;
  /** The least level that the client wants. Without one it gets no log messages. */
  logLevel?: LoggingLevel;
  notify?: (method: string, params: Record<string, unknown>) => void;
  /** Set only where the client can be asked for input. */
  clientCapabilities?: Record<string, unknown>;
  inputResponses?: Record<string, unknown>;
  requestState?: unknown;
  /** How many calls enclose this one. */
  depth?: number;
  parentCallId?: string;
  /** An enclosing call has promised its client that it only reads. */
  readsOnly?: boolean;
  /** The script that the call belongs to. */
  journal?: Journal;
}

/** The actor carries its call, which spares a second AsyncLocalStorage. */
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

/** The life of one call of a tool, prompt or resource: its actor, its deadline and its account. */
export class Call {
  readonly visit: Visit;
  readonly record: McpCallRecord;
  exchange: Exchange;
  /** What a tool call runs, once the gate has admitted it. */
  operation: Operation | undefined;
  approvedVersion: string | undefined;
  /** Set once a write's handler has been started. */
  mayHaveWritten = false;
  readonly #began = performance.now();
  #timeout: AbortController | undefined;
  #signal: AbortSignal | undefined;
  #isOver = false;

  constructor(visit: Visit, kind: McpCallRecord['kind'], name: string, args: unknown, exchange: Exchange) {
    const { caller, endpoint, arrival } = visit;
    this.visit = visit;
    this.exchange = exchange;
    this.record = {
      callId: newCallId(),
      parentCallId: exchange.parentCallId,
      via: arrival.via,
      startedAt: Date.now(),
      durationMs: 0,
      kind,
      name,
      endpoint: endpoint.settings.path,
      userId: caller === ANONYMOUS ? undefined : caller.user.id,
      tokenId: caller.token?.id,
      tokenName: caller.token?.name,
      client: exchange.client,
      args,
      documents: [],
      outcome: 'ok',
    };
  }

  get signal(): AbortSignal {
    const own = (this.#timeout ??= new AbortController()).signal;
    const { signal } = this.exchange;
    return (this.#signal ??= signal ? AbortSignal.any([signal, own]) : own);
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  /** Call it just before the handler, so that a call which its client has given up on starts no work. */
  assertWanted(): void {
    if (this.#isOver || this.exchange.signal?.aborted) throw new Refusal('The call was cancelled.', 'error');
  }

  /** An approval is spent on one run, so the handler cannot end that run with a question. */
  approve(version: string | undefined): void {
    this.approvedVersion = version;
    this.exchange = {
      ...this.exchange,
      clientCapabilities: undefined,
      inputResponses: undefined,
      requestState: undefined,
    };
  }

  /** Runs `work` as the caller, and gives up waiting for it after `timeoutMs`. */
  run<Result>(context: McpCallContext, work: () => Promise<Result>, timeoutMs?: number): Promise<Result> {
    const limit = timeoutMs ?? this.visit.endpoint.settings.requestTimeoutMs;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const advice = 'It may still have taken effect, so check before you try again.';
        const error = new Refusal(`The call did not finish within ${limit / 1000} seconds. ${advice}`, 'error');
        reject(error);
        (this.#timeout ??= new AbortController()).abort(error);
      }, limit);
      const settle =
        <Value>(how: (value: Value) => void) =>
        (value: Value) => {
          clearTimeout(timer);
          how(value);
        };
      runAs(new CallActor(this.record, context), work).then(settle(resolve), settle(reject));
    });
  }

  /** Notes an error, and gives what the caller may be told of it. */
  fail(error: unknown): Failure {
    const { kind, name, error: caught } = this.record;
    const isCancelled = this.exchange.signal?.aborted === true && !(error instanceof Refusal);
    const failure: Failure = isCancelled
      ? { outcome: 'error', message: 'The call was cancelled.', error }
      : toFailure(error, this.visit.endpoint.host.log, `The ${kind} ${quoted(name)}`);
    Object.assign(this.record, failure, { error: failure.error ?? caught });
    return failure;
  }

  end(): void {
    this.#isOver = true;
    this.record.durationMs = performance.now() - this.#began;
    if (this.exchange.journal) this.exchange.journal.noteCall(this.record, this.mayHaveWritten, () => this.#report());
    else this.#report();
  }

  #report(): void {
    const { host, settings } = this.visit.endpoint;
    host.audit(this.record);
    const { onToolCall } = settings;
    if (!onToolCall || this.record.kind !== 'tool') return;
    const { kind: _, name: toolName, args, ...rest } = this.record;
    const { extra } = this.visit.arrival;
    notify(host.log, 'onToolCall', () => onToolCall({ ...rest, toolName, args: redact(args), extra }));
  }
}
