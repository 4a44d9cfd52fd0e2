import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** Gives a function that a long loop awaits between steps, so that other requests are served every few milliseconds. */
export function timeSlicer(): () => Promise<void> {
  let start = performance.now();
  return async () => {
    if (performance.now() - start < SLICE_MS) return;
    await setImmediate();
    start = performance.now();
  };
}
