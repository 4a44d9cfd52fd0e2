import { AsyncLocalStorage } from 'node:async_hooks';

// Before Node 24 every AsyncLocalStorage adds to the cost of every promise, so all values share one.
const storage = new AsyncLocalStorage<readonly unknown[]>();
let places = 0;

/** A value that follows work through its awaits and callbacks. */
export class Ambient<Value> {
  readonly #place = places++;

  get(): Value | undefined {
    return storage.getStore()?.[this.#place] as Value | undefined;
  }

  run<Result>(value: Value | undefined, work: () => Result): Result {
    const values = storage.getStore()?.slice() ?? [];
    values[this.#place] = value;
    return storage.run(values, work);
  }
}
