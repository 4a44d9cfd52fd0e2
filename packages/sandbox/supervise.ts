import { AsyncResource } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import { overrun, tooLarge } from './failures.ts';
import { completeLimits, type Limits } from './limits.ts';
import type { Thread } from './thread.ts';
import type { Answer, Ending, Failure, FromWorker, Outcome, Script } from './types.ts';

/** The worker stops a script itself where it can, and then stays warm. Inside some built-ins it cannot. */
const GRACE_MS = 200;

/** One script as the host sees it: its calls, and the limits that a stuck worker could not enforce. */
class Supervisor {
  readonly outcome: Promise<Outcome>;
  readonly #thread: Thread;
  readonly #script: Script;
  readonly #limits: Limits;
  readonly #logs: string[] = [];
  readonly #cancellation = new AbortController();
  readonly #timers: { total?: NodeJS.Timeout; compute?: NodeJS.Timeout } = {};
  #resolve: ((outcome: Outcome) => void) | undefined;
  #calls = 0;
  #callsUnderWay = 0;
  #ending: Ending | undefined;

  constructor(thread: Thread, script: Script, limits: Limits) {
    this.#thread = thread;
    this.#script = script;
    this.#limits = limits;
    this.outcome = new Promise((resolve) => (this.#resolve = resolve));
    setMaxListeners(0, this.#cancellation.signal);
    thread.listener = {
      // Calls run in the context of the run, with its actor and transaction, not in that of the worker's first user.
      message: AsyncResource.bind((message: FromWorker) => this.#hear(message)),
      exit: (error) =>
        this.#halt(error ? { kind: 'crashed', message: 'The script crashed its worker.' } : overrun('aborted', limits)),
    };
    script.signal?.addEventListener('abort', this.#abort);
    this.#timers.total = setTimeout(() => this.#halt(overrun('time', limits)), limits.totalMs);
    this.#watchComputing(thread.busyMs + limits.computeMs + GRACE_MS);
    thread.post({ type: 'run', code: script.code, names: script.names ?? [], limits });
  }

  readonly #abort = (): void => this.#halt(overrun('aborted', this.#limits));

  #watchComputing(mostBusyMs: number): void {
    const leftMs = Math.min(mostBusyMs - this.#thread.busyMs, this.#limits.totalMs);
    if (leftMs > 0) this.#timers.compute = setTimeout(() => this.#watchComputing(mostBusyMs), leftMs + 1);
    else this.#end({ error: overrun('compute', this.#limits), retire: true });
  }

  #hear(message: FromWorker): void {
    if (message.type === 'call') void this.#serve(message.id, message.name, message.json);
    else if (message.type === 'log') this.#logs.push(message.text);
    else if (message.type === 'end') this.#end(message.ending);
  }

  async #serve(id: number, name: string, json: string): Promise<void> {
    this.#calls++;
    this.#callsUnderWay++;
    let answer: Answer;
    try {
      const value = await this.#script.call(name, json ? JSON.parse(json) : {}, this.#cancellation.signal);
      answer = { id, ok: true, text: JSON.stringify(value) ?? '' };
    } catch (error) {
      answer = { id, ok: false, text: String((error as Partial<Error> | null)?.message ?? error) };
    }
    this.#callsUnderWay--;
    if (!this.#ending) this.#thread.post({ type: 'answer', ...answer });
    else if (this.#callsUnderWay === 0) this.#settle(this.#ending);
  }

  /** Calls that are under way may be writes, so the outcome waits for them. */
  #end(ending: Ending): void {
    this.#ending = ending;
    this.#thread.listener = undefined;
    clearTimeout(this.#timers.compute);
    if (ending.error && ending.retire) void this.#thread.terminate();
    if (this.#callsUnderWay === 0) this.#settle(ending);
  }

  #halt(error: Failure): void {
    if (!this.#ending) this.#end({ error, retire: true });
    this.#settle(this.#ending as Ending);
    this.#cancellation.abort(new Error(error.message));
  }

  #settle(ending: Ending): void {
    clearTimeout(this.#timers.total);
    this.#script.signal?.removeEventListener('abort', this.#abort);
    const account = { logs: this.#logs, calls: this.#calls };
    if (ending.error) this.#resolve?.({ ok: false, error: ending.error, ...account });
    else this.#resolve?.({ ok: true, value: ending.json && (JSON.parse(ending.json) as unknown), ...account });
  }
}

const refused = (error: Failure): Outcome => ({ ok: false, error, logs: [], calls: 0 });

export async function supervise(thread: Thread, script: Script): Promise<Outcome> {
  const limits = completeLimits(script.limits);
  const bytes = Buffer.byteLength(script.code);
  if (script.signal?.aborted) return refused(overrun('aborted', limits));
  if (bytes > limits.maxCodeBytes) return refused(tooLarge('The script', bytes, limits.maxCodeBytes, 'Shorten it.'));
  if (!thread.alive || thread.listener) throw new Error('A reserved worker runs one script. Reserve another.');
  return new Supervisor(thread, script, limits).outcome;
}
