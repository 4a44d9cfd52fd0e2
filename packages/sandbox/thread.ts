import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { FromWorker, ToWorker } from './types.ts';

interface ThreadListener {
  message(message: FromWorker): void;
  exit(error: Error | undefined): void;
}

/** A worker thread runs one script at a time. */
export class Thread {
  alive: boolean = true;
  listener: ThreadListener | undefined;
  readonly ready: Promise<unknown>;
  readonly #worker: Worker;

  constructor() {
    this.#worker = new Worker(new URL('./worker.js', import.meta.url), {
      env: {},
      execArgv: [],
      // The stack is deep enough for the interpreter's own check to come first, which knows the script's line.
      resourceLimits: { stackSizeMb: 64 },
    });
    let cause: Error | undefined;
    const exited = new Promise<never>((_resolve, reject) =>
      this.#worker.once('exit', () => {
        this.alive = false;
        this.listener?.exit(cause);
        reject(cause ?? new Error('The sandbox was closed.'));
      }),
    );
    this.ready = Promise.race([once(this.#worker, 'message'), exited]);
    this.#worker.on('error', (error: Error) => (cause = error));
    this.#worker.on('message', (message: FromWorker) => this.listener?.message(message));
  }

  /** The busy time can be read even while the worker is stuck. */
  get busyMs(): number {
    return this.#worker.performance.eventLoopUtilization().active;
  }

  post(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  /** An idle worker does not keep the process alive. */
  setIdle(idle: boolean): void {
    if (idle) this.#worker.unref();
    else this.#worker.ref();
  }

  async terminate(): Promise<void> {
    this.alive = false;
    this.#worker.ref();
    await this.#worker.terminate();
  }
}
