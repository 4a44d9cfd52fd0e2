import { setImmediate } from 'node:timers/promises';

/** This much content takes a few milliseconds to decode or to shape. */
const BYTES_BETWEEN_PAUSES = 250_000;
/** A row that was read without a budget has no known size, and counts as this. */
export const USUAL_ROW_BYTES = 500;

/** Tells long work when to let the event loop run. It counts work and not time, so that small reads never wait. */
export class Yielder {
  #bytes = 0;

  isDue(bytes: number): boolean {
    return (this.#bytes += bytes) > BYTES_BETWEEN_PAUSES;
  }

  pause(): Promise<void> {
    this.#bytes = 0;
    return setImmediate();
  }
}
