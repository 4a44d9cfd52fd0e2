/** This registry has the methods of Strapi's providers. */
export class Provider<Attributes, Item> {
  /** The version changes with the contents, so that caches can be dropped. */
  version: number = 0;
  readonly #items = new Map<string, Item>();
  readonly #define: (attributes: Attributes) => [id: string, item: Item];

  constructor(define: (attributes: Attributes) => [id: string, item: Item], builtIn: readonly NoInfer<Attributes>[]) {
    this.#define = define;
    this.#add(builtIn);
  }

  register(attributes: Attributes): Promise<this> {
    return this.registerMany([attributes]);
  }

  /** Takes effect at once, whether or not it is awaited, and registers all or none. */
  async registerMany(list: readonly Attributes[]): Promise<this> {
    this.#add(list);
    return this;
  }

  async delete(id: string): Promise<this> {
    this.#items.delete(id);
    this.version++;
    return this;
  }

  get(id: string): Item | undefined {
    return this.#items.get(id);
  }

  has(id: string): boolean {
    return this.#items.has(id);
  }

  keys(): string[] {
    return [...this.#items.keys()];
  }

  values(): Item[] {
    return [...this.#items.values()];
  }

  size(): number {
    return this.#items.size;
  }

  #add(list: readonly Attributes[]): void {
    const added = new Map<string, Item>();
    for (const [id, item] of list.map(this.#define)) {
      if (this.has(id) || added.has(id)) throw new Error(`"${id}" is registered twice. Give one of them another name.`);
      added.set(id, item);
    }
    for (const [id, item] of added) this.#items.set(id, item);
    this.version++;
  }
}

export function qualifiedName(plugin: string | undefined, name: string): string {
  if (!plugin) return `api::${name}`;
  return plugin === 'admin' ? `admin::${name}` : `plugin::${plugin}.${name}`;
}
