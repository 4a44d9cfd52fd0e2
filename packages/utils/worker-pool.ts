import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

const IDLE_MS = 10_000;

/**
 * Gives a function that runs a job in a worker thread. Threads start on demand and end when they have been idle for a
 * while. `script` is a path inside `dist`, since a thread cannot load TypeScript.
 */
export function createWorkerPool<Job, Outcome>(script: string, mostThreads: number): (job: Job) => Promise<Outcome> {
  const url = new URL(`../../${import.meta.url.endsWith('.ts') ? 'dist/' : ''}${script}`, import.meta.url);
  const idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  const waiting: (() => void)[] = [];
  let busy = 0;

  function acquire(): Worker {
    const reused = idle.pop();
    clearTimeout(reused?.timer);
    const worker = reused?.worker ?? new Worker(url, { env: {}, execArgv: [] });
    worker.ref();
    return worker;
  }

  function release(worker: Worker): void {
    worker.unref();
    // Threads are reused from the end of the list, so the first one is always the next to expire.
    idle.push({ worker, timer: setTimeout(() => void idle.shift()?.worker.terminate(), IDLE_MS).unref() });
  }

  return async (job) => {
    if (busy < mostThreads) busy++;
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
  };
}
