import { setImmediate } from 'node:timers/promises';

/** This much content takes a few milliseconds to decode or to shape. */
const BYTES_IN_A_TURN = 250_000;
/** What a row counts as when it was read without a budget, and so has no known size. */
export const USUAL_ROW_BYTES = 500;

/** Tells long work when to let the event loop run. It counts work and not time, so that small reads never wait. */
export class Turns {
  #bytes = 0;

  isOver(bytes: number): boolean {
    return (this.#bytes += bytes) > BYTES_IN_A_TURN;
  }

  next(): Promise<void> {
    this.#bytes = 0;
    return setImmediate();
  }
}
