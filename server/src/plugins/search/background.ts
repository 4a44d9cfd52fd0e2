import { setTimeout as sleep } from 'node:timers/promises';

const SAMPLE_MS = 5;

/** Pauses for a moment, and says whether the process had little else to do in it. */
async function isIdle(): Promise<boolean> {
  const before = performance.eventLoopUtilization();
  await sleep(SAMPLE_MS);
  return performance.eventLoopUtilization(before).utilization < 0.25;
}

/** The queue calls this once a second. It indexes one batch while the server is busy, and all of them while it is not. */
export async function indexInBackground(indexBatch: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
  // A batch leaves garbage and socket events behind, which can fill one pause but not three.
  const mayGoOn = async (): Promise<boolean> => (await isIdle()) || (await isIdle()) || isIdle();
  while (!signal.aborted && (await indexBatch()) && (await mayGoOn()));
}
