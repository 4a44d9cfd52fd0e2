import { errors } from '../utils/index.ts';
import { supervise } from './supervisor.ts';
import { Thread } from './thread.ts';
import type { Run } from './types.ts';

interface SandboxOptions {
  /** Each run takes a thread. Default: 4. */
  concurrentRuns?: number;
  /** Default: 100. */
  waitingRuns?: number;
}

const MAX_WAIT_MS = 30_000;
const MAX_IDLE_MS = 300_000;

const busy = (): Error => new errors.UnavailableError('Too many scripts are running. Try again shortly.');

/** Runs untrusted scripts in a pool of workers. Nothing is loaded or started before the first run. */
export class Sandbox {
  readonly #concurrentRuns: number;
  readonly #waitingRuns: number;
  readonly #threads = new Set<Thread>();
  /** Each idle thread has a timer that ends it. The last was used most recently. */
  readonly #idle: { thread: Thread; timer: NodeJS.Timeout }[] = [];
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #closed = false;

  constructor({ concurrentRuns = 4, waitingRuns = 100 }: SandboxOptions = {}) {
    this.#concurrentRuns = concurrentRuns;
    this.#waitingRuns = waitingRuns;
  }

  /**
   * Reserves a worker before `work` starts, so that `work` never waits for one while it holds locks. A script's failure is
   * reported in its outcome. This rejects with an `UnavailableError` when too many are waiting.
   */
  async reserve<Result>(work: (run: Run) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    await this.#takeTurn(signal);
    let thread: Thread | undefined;
    try {
      let taken = (thread = this.#takeThread());
      await taken.ready;
      return await work(async (script) => {
        // A run that passes a limit ends its worker.
        if (!taken.alive) {
          void this.#discard(taken);
          taken = thread = this.#takeThread();
          await taken.ready;
        }
        return supervise(taken, script);
      });
    } finally {
      if (thread) this.#putBack(thread);
      this.#passTurn();
    }
  }

  /** Ends every worker. Scripts that are running end as cancelled. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const { timer } of this.#idle.splice(0)) clearTimeout(timer);
    await Promise.all([...this.#threads].map((thread) => this.#discard(thread)));
  }

  async #takeTurn(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    if (this.#running < this.#concurrentRuns) {
      this.#running++;
      return;
    }
    if (this.#waiting.size >= this.#waitingRuns) throw busy();
    await new Promise<void>((resolve, reject) => {
      const leave = (error?: unknown): void => {
        this.#waiting.delete(leave);
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        if (error === undefined) resolve();
        else reject(error);
      };
      const abort = (): void => leave(signal?.reason);
      const timer = setTimeout(() => leave(busy()), MAX_WAIT_MS);
      signal?.addEventListener('abort', abort);
      this.#waiting.add(leave);
    });
  }

  #passTurn(): void {
    const [next] = this.#waiting;
    if (next) next();
    else this.#running--;
  }

  #takeThread(): Thread {
    if (this.#closed) throw new errors.UnavailableError('The server is stopping. Try again shortly.');
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      clearTimeout(idle.timer);
      idle.thread.setIdle(false);
      if (idle.thread.alive) return idle.thread;
      void this.#discard(idle.thread);
    }
    const thread = new Thread();
    this.#threads.add(thread);
    return thread;
  }

  #putBack(thread: Thread): void {
    // A thread that still has a listener is running a script that `work` did not wait for.
    if (!thread.alive || thread.listener) return void this.#discard(thread);
    thread.setIdle(true);
    this.#idle.push({ thread, timer: setTimeout(() => void this.#discard(thread), MAX_IDLE_MS).unref() });
  }

  #discard(thread: Thread): Promise<void> {
    this.#threads.delete(thread);
    return thread.terminate();
  }
}
