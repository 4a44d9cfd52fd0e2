import { isRecord } from '../../utils/index.ts';
import { ensure, isText } from './capability.ts';

interface Registration<Item> {
  owner: string;
  item: Item;
  replaceable: boolean;
}

/** Keeps every definition registered under a name, so that withdrawing an override restores the earlier one. */
export class DefinitionMap<Definition extends object, Item> {
  readonly #noun: string;
  readonly #key: string;
  readonly #convert: (definition: Definition, owner: string) => Item;
  readonly #entries = new Map<string, Registration<Item>[]>();

  constructor(noun: string, key: 'name' | 'id', convert: (definition: Definition, owner: string) => Item) {
    this.#noun = noun;
    this.#key = key;
    this.#convert = convert;
  }

  add(definition: Definition, owner: string): void {
    const fields: Record<string, unknown> = isRecord(definition) ? definition : {};
    const name = fields[this.#key];
    try {
      ensure(isText(name), `It needs a "${this.#key}".`);
      const entries = this.#entries.get(name) ?? [];
      const entry = { owner, item: this.#convert(definition, owner), replaceable: fields.replaceable === true };
      const holder = entries.findLast(({ replaceable }) => replaceable === entry.replaceable);
      ensure(
        !holder || fields.override === true,
        `"${holder?.owner}" has already registered it. Choose another ${this.#key}, or add "override: true" to replace it.`,
      );
      this.#entries.set(name, [...entries, entry]);
    } catch (cause) {
      const what = `MCP ${this.#noun}${typeof name === 'string' ? ` "${name}"` : ''}`;
      throw new Error(`The ${what} of "${owner}" cannot be registered. ${(cause as Error).message}`, { cause });
    }
  }

  has(name: string): boolean {
    return Boolean(this.#entries.get(name)?.length);
  }

  replace(definitions: readonly Definition[], owner: string): void {
    for (const [name, entries] of this.#entries)
      this.#entries.set(
        name,
        entries.filter((entry) => entry.owner !== owner),
      );
    for (const definition of definitions) this.add(definition, owner);
  }

  /** Returns the definition that is in effect for each name. */
  resolve(): Map<string, Item> {
    return new Map(
      [...this.#entries].flatMap(([name, entries]) => {
        const holder = entries.findLast(({ replaceable }) => !replaceable) ?? entries.at(-1);
        return holder ? [[name, holder.item] as const] : [];
      }),
    );
  }
}
