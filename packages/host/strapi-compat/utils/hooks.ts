import type { Unchecked } from '../../../kernel/index.ts';
import { lodash } from './libraries.ts';

type Handler = (context: Unchecked) => unknown;

/** A list of handlers. The kinds of hook differ in how `call` runs them. */
export interface Hook {
  getHandlers(): Handler[];
  register(handler: Handler): Hook;
  delete(handler: Handler): Hook;
  call(context?: unknown): Promise<unknown>;
}

const hookThat = (run: (handlers: Handler[], context: unknown) => Promise<unknown>) => (): Hook => {
  let handlers: Handler[] = [];
  const hook: Hook = {
    getHandlers: () => handlers,
    register(handler) {
      handlers = [...handlers, handler];
      return hook;
    },
    delete(handler) {
      handlers = handlers.filter((other) => other !== handler);
      return hook;
    },
    call: (context) => run(handlers, context),
  };
  return hook;
};

export const hooks = {
  createAsyncSeriesHook: hookThat(async (handlers, context) => {
    for (const handler of handlers) await handler(context);
  }),
  createAsyncSeriesWaterfallHook: hookThat(async (handlers, value) => {
    for (const handler of handlers) value = await handler(value);
    return value;
  }),
  createAsyncParallelHook: hookThat((handlers, context) =>
    Promise.all(handlers.map(async (handler) => handler(lodash().cloneDeep(context)))),
  ),
  createAsyncBailHook: hookThat(async (handlers, context) => {
    for (const handler of handlers) {
      const result = await handler(context);
      if (result !== undefined) return result;
    }
    return undefined;
  }),
};

/** Makes a registry with hooks. Its methods are its own properties, since plugins spread it into their own objects. */
export function providerFactory({ throwOnDuplicates = true }: { throwOnDuplicates?: boolean } = {}): object {
  const items = new Map<string, unknown>();
  const registering = new Set<string>();
  const events = {
    willRegister: hooks.createAsyncSeriesHook(),
    didRegister: hooks.createAsyncParallelHook(),
    willDelete: hooks.createAsyncParallelHook(),
    didDelete: hooks.createAsyncParallelHook(),
  };
  const provider = {
    hooks: events,
    get: (key: string) => items.get(key),
    has: (key: string) => items.has(key),
    keys: () => [...items.keys()],
    values: () => [...items.values()],
    size: () => items.size,
    async register(key: string, value: unknown): Promise<object> {
      if (throwOnDuplicates && (items.has(key) || registering.has(key))) throw new Error(`Duplicated item key: ${key}`);
      registering.add(key);
      await events.willRegister.call({ key, value }).finally(() => registering.delete(key));
      items.set(key, value);
      await events.didRegister.call({ key, value });
      return this;
    },
    async delete(key: string): Promise<object> {
      if (!items.has(key)) return this;
      const event = { key, value: items.get(key) };
      await events.willDelete.call(event);
      items.delete(key);
      await events.didDelete.call(event);
      return this;
    },
    async clear(): Promise<object> {
      for (const key of this.keys()) await this.delete(key);
      return this;
    },
  };
  return provider;
}
