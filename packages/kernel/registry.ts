import type { Kernel, Registry } from './types.ts';

/** Keeps items by uid. If `host` is given, a function is a factory that is called on first use. */
export class UidRegistry<Item> implements Registry<Item> {
  readonly #registered = new Map<string, unknown>();
  readonly #instances = new Map<string, Item>();
  readonly #host: Kernel | undefined;

  constructor(host?: Kernel) {
    this.#host = host;
  }

  get(uid: string): Item | undefined {
    const made = this.#instances.get(uid);
    if (made !== undefined) return made;
    const given = this.#registered.get(uid);
    const item = (this.#host && typeof given === 'function' ? given({ strapi: this.#host }) : given) as Item;
    if (item !== undefined) this.#instances.set(uid, item);
    return item;
  }

  keys(): string[] {
    return [...this.#registered.keys()];
  }

  getAll(namespace: string = ''): Record<string, Item> {
    const prefix = namespace === '' || namespace.endsWith('::') ? namespace : `${namespace}.`;
    return this.#view(prefix, 0);
  }

  /** Gives the items of one plugin or API, by their short names. */
  within(namespace: string): Record<string, Item> {
    return this.#view(`${namespace}.`, namespace.length + 1);
  }

  set(uid: string, item: Item | object): void {
    this.#registered.set(uid, item);
    this.#instances.delete(uid);
  }

  add(prefix: string, items: Record<string, Item | object> = {}): void {
    for (const [name, item] of Object.entries(items)) this.set(prefix + name, item);
  }

  extend(uid: string, change: (item: Item) => Item): void {
    const item = this.get(uid);
    if (item === undefined) throw new Error(`There is no "${uid}" to extend.`);
    this.#instances.set(uid, change(item));
  }

  #view(prefix: string, hidden: number): Record<string, Item> {
    const view: Record<string, Item> = {};
    for (const uid of this.#registered.keys())
      if (uid.startsWith(prefix))
        Object.defineProperty(view, uid.slice(hidden), {
          enumerable: true,
          get: () => this.get(uid),
          set: (item: Item) => {
            this.set(uid, item);
          },
        });
    return view;
  }
}
