import { AsyncResource } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { completeLimits, limitExceeded, tooLarge, type Limits } from './limits.ts';
import type { Thread } from './thread.ts';
import type { Answer, Completion, Failure, FromWorker, Outcome, Script } from './types.ts';

/** The worker stops a script itself where it can, and then stays warm. Inside some built-ins it cannot. */
const GRACE_MS = 200;
/** After a longer result, the next query waits until the worker has read it. This bounds the bytes in flight. */
const LARGE_RESULT = 100_000;

/** Serves one script's calls on the main thread, and enforces the limits that a stuck worker could not. */
class Supervisor {
  readonly outcome: Promise<Outcome>;
  readonly #thread: Thread;
  readonly #script: Script;
  readonly #limits: Limits;
  readonly #logs: string[] = [];
  readonly #cancellation = new AbortController();
  readonly #timers: { total?: NodeJS.Timeout; compute?: NodeJS.Timeout } = {};
  #resolve: ((outcome: Outcome) => void) | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #onAcknowledged: (() => void) | undefined;
  #calls = 0;
  #callsUnderWay = 0;
  #completion: Completion | undefined;

  constructor(thread: Thread, script: Script, limits: Limits) {
    this.#thread = thread;
    this.#script = script;
    this.#limits = limits;
    this.outcome = new Promise((resolve) => (this.#resolve = resolve));
    setMaxListeners(0, this.#cancellation.signal);
    thread.listener = {
      // Calls run in the context of the run, with its actor and transaction, not in that of the worker's first user.
      message: AsyncResource.bind((message: FromWorker) => this.#onMessage(message)),
      exit: (error) =>
        this.#stop(
          error ? { kind: 'crashed', message: 'The script crashed its worker.' } : limitExceeded('aborted', limits),
        ),
    };
    script.signal?.addEventListener('abort', this.#abort);
    this.#timers.total = setTimeout(() => this.#stop(limitExceeded('time', limits)), limits.totalMs);
    this.#watchComputing(thread.busyMs + limits.computeMs + GRACE_MS);
    thread.post({
      type: 'run',
      code: script.code,
      input: JSON.stringify(script.input ?? null),
      names: script.names ?? [],
      limits,
    });
  }

  readonly #abort = (): void => this.#stop(limitExceeded('aborted', this.#limits));

  #watchComputing(mostBusyMs: number): void {
    const leftMs = Math.min(mostBusyMs - this.#thread.busyMs, this.#limits.totalMs);
    if (leftMs > 0) this.#timers.compute = setTimeout(() => this.#watchComputing(mostBusyMs), leftMs + 1);
    else this.#end({ error: limitExceeded('compute', this.#limits), discardWorker: true });
  }

  #onMessage(message: FromWorker): void {
    if (message.type === 'call') this.#enqueue(message.id, message.name, message.json);
    else if (message.type === 'acknowledged') this.#onAcknowledged?.();
    else if (message.type === 'log') this.#logs.push(message.text);
    else if (message.type === 'end') this.#end(message.completion);
  }

  /** Node delivers many messages in one turn of the event loop, so each call waits for a turn to let other requests in. */
  #enqueue(id: number, name: string, json: string): void {
    this.#calls++;
    this.#callsUnderWay++;
    const isQuery = this.#script.isQuery?.(name) === true;
    const turn = this.#queue.then(() => nextTurn());
    const served = turn.then(() => this.#serve(id, name, json, isQuery));
    this.#queue = isQuery ? served : turn;
  }

  async #serve(id: number, name: string, json: string, isQuery: boolean): Promise<void> {
    const { signal } = this.#cancellation;
    const answer: Answer = { id, ok: true, text: '' };
    try {
      if (!signal.aborted && !(isQuery && this.#completion))
        answer.text = JSON.stringify(await this.#script.call(name, json ? JSON.parse(json) : {}, signal)) ?? '';
    } catch (error) {
      answer.ok = false;
      answer.text = String((error as Partial<Error> | null)?.message ?? error);
    }
    this.#callsUnderWay--;
    if (this.#completion) return this.#callsUnderWay === 0 ? this.#settle(this.#completion) : undefined;
    const acknowledge = isQuery && answer.text.length > LARGE_RESULT;
    this.#thread.post({ type: 'answer', acknowledge, ...answer });
    if (acknowledge) await new Promise<void>((resolve) => (this.#onAcknowledged = resolve));
  }

  /** Calls that are under way may be writes, so the outcome waits for them. */
  #end(completion: Completion): void {
    this.#completion = completion;
    this.#onAcknowledged?.();
    this.#thread.listener = undefined;
    clearTimeout(this.#timers.compute);
    if (completion.error && completion.discardWorker) void this.#thread.terminate();
    if (this.#callsUnderWay === 0) this.#settle(completion);
  }

  #stop(error: Failure): void {
    if (!this.#completion) this.#end({ error, discardWorker: true });
    this.#settle(this.#completion as Completion);
    this.#cancellation.abort(new Error(error.message));
  }

  #settle(completion: Completion): void {
    clearTimeout(this.#timers.total);
    this.#script.signal?.removeEventListener('abort', this.#abort);
    const account = { logs: this.#logs, calls: this.#calls };
    if (completion.error) this.#resolve?.({ ok: false, error: completion.error, ...account });
    else this.#resolve?.({ ok: true, value: completion.json && (JSON.parse(completion.json) as unknown), ...account });
  }
}

const refused = (error: Failure): Outcome => ({ ok: false, error, logs: [], calls: 0 });

export async function supervise(thread: Thread, script: Script): Promise<Outcome> {
  const limits = completeLimits(script.limits);
  const bytes = Buffer.byteLength(script.code);
  if (script.signal?.aborted) return refused(limitExceeded('aborted', limits));
  if (bytes > limits.maxCodeBytes) return refused(tooLarge('The script', bytes, limits.maxCodeBytes, 'Shorten it.'));
  if (!thread.alive || thread.listener) throw new Error('A reserved worker runs one script. Reserve another.');
  return new Supervisor(thread, script, limits).outcome;
}
