import { setTimeout as sleep } from 'node:timers/promises';
import { repeat, type Core, type Repeating } from 'mortise-cms/internal';
import type { SearchIndex } from './search-index.ts';

const PAUSE_MS = 1000;
const SAMPLE_MS = 5;

/** Pauses for a moment, and says whether the process had little else to do in it. */
async function isIdle(): Promise<boolean> {
  const before = performance.eventLoopUtilization();
  await sleep(SAMPLE_MS);
  return performance.eventLoopUtilization(before).utilization < 0.25;
}

/** Indexes one batch a second while the server is busy, and one after another while it is not. */
export function indexInBackground(strapi: Core.Strapi, index: SearchIndex): Repeating {
  let stopping = false;
  const repeating = repeat(strapi.log, 'Updating the search index', PAUSE_MS, async () => {
    // A batch leaves garbage and socket events behind, which can fill one pause but not three.
    const mayGoOn = async (): Promise<boolean> => (await isIdle()) || (await isIdle()) || isIdle();
    while (!stopping && (await index.indexBatch()) && (await mayGoOn()));
  });
  return {
    stop() {
      stopping = true;
      return repeating.stop();
    },
  };
}
