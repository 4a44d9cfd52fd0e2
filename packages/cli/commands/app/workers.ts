import cluster, { type Worker } from 'node:cluster';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRecord } from '../../../utils/index.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
/** A worker that lived this long was not failing over and over. */
const STABLE_AFTER_MS = 30_000;

/** Runs the app in `count` processes on one port, replaces any that ends, and stops them all on a signal. */
export async function superviseWorkers(count: number): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const living = new Set<Worker>();
  const reports = new Map<number, unknown>();
  for (const name of ['SIGTERM', 'SIGINT'])
    process.on(name, () => {
      stopping.abort();
      for (const worker of living) worker.process.kill('SIGTERM');
    });

  const launch = (number: number): Worker => {
    // A message to a worker that has just died fails. The exit handler reports that.
    const worker = cluster.fork({ MORTISE_WORKER: number }).on('error', () => {});
    living.add(worker.once('exit', () => living.delete(worker)));
    return worker.on('message', (message) => {
      if (!isRecord(message) || !message.metrics) return;
      reports.set(number, message.metrics);
      worker.send({ metrics: [...reports].flatMap(([other, report]) => (other === number ? [] : [report])) });
    });
  };
  const endOf = (worker: Worker): Promise<number | string> =>
    new Promise((resolve) => worker.once('exit', (code, bySignal) => resolve(code ?? bySignal)));

  const keepAlive = async (number: number, ending: Promise<number | string>): Promise<void> => {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const began = Date.now();
      const reason = await ending;
      if (signal.aborted) return;
      if (Date.now() - began > STABLE_AFTER_MS) pause = FIRST_PAUSE_MS;
      console.error(`Worker ${number} ended (${reason}). Another starts in ${pause} ms.`);
      await sleep(pause, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      ending = endOf(launch(number));
    }
  };

  // The first starts alone, so that an app that cannot start says so once, and the command fails.
  const first = launch(1);
  const firstEnd = endOf(first);
  if (!Array.isArray(await Promise.race([once(first, 'listening'), firstEnd]))) return void (process.exitCode = 1);
  const others = Array.from({ length: signal.aborted ? 0 : count - 1 }, (_, index) => index + 2);
  await Promise.all([keepAlive(1, firstEnd), ...others.map((number) => keepAlive(number, endOf(launch(number))))]);
}
