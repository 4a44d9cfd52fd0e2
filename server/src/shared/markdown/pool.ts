import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Job, Outcome } from './jobs.ts';

/** With several threads, one caller's slow Markdown does not hold up another's. */
const MOST_THREADS = 4;
const IDLE_MS = 10_000;
// A thread cannot load TypeScript, so it runs the built file even where this module runs from its source.
const SCRIPT = new URL(
  import.meta.url.endsWith('.ts') ? '../../../../dist/server/src/shared/markdown/worker.js' : './worker.js',
  import.meta.url,
);

const idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
const waiting: (() => void)[] = [];
let busy = 0;

function acquire(): Worker {
  const reused = idle.pop();
  clearTimeout(reused?.timer);
  const worker = reused?.worker ?? new Worker(SCRIPT, { env: {}, execArgv: [] });
  worker.ref();
  return worker;
}

function release(worker: Worker): void {
  worker.unref();
  // Threads are reused from the end of the list, so the first one is always the next to expire.
  idle.push({ worker, timer: setTimeout(() => void idle.shift()?.worker.terminate(), IDLE_MS).unref() });
}

/** Runs a job in a worker thread. Threads start on demand and end when they have been idle for a while. */
export async function runInWorker(job: Job): Promise<Outcome> {
  if (busy < MOST_THREADS) busy++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    const worker = acquire();
    worker.postMessage(job);
    // This rejects if the thread fails, and then the thread has ended.
    const [outcome] = (await once(worker, 'message')) as [Outcome];
    release(worker);
    return outcome;
  } finally {
    const next = waiting.shift();
    if (next) next();
    else busy--;
  }
}
