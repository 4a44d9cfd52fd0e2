import { AsyncLocalStorage } from 'node:async_hooks';

// Before Node 24 every AsyncLocalStorage adds to the cost of every promise, so all values share one.
const storage = new AsyncLocalStorage<readonly unknown[]>();
let slotCount = 0;

/** Holds a value that follows work through its awaits and callbacks. */
export class Ambient<Value> {
  readonly #slot = slotCount++;

  get(): Value | undefined {
    return storage.getStore()?.[this.#slot] as Value | undefined;
  }

  run<Result>(value: Value | undefined, work: () => Result): Result {
    const values = storage.getStore()?.slice() ?? [];
    values[this.#slot] = value;
    return storage.run(values, work);
  }
}
