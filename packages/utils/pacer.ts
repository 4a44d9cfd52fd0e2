import { setImmediate } from 'node:timers/promises';

const TURN_MS = 8;

/** Gives a function that a long loop awaits between steps, so that other requests are served every few milliseconds. */
export function pacer(): () => Promise<void> | undefined {
  let turnBegan = performance.now();
  return () =>
    performance.now() - turnBegan < TURN_MS
      ? undefined
      : setImmediate().then(() => void (turnBegan = performance.now()));
}
