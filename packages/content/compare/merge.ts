// A three-way merge of two edits to one document. It takes stored rows, and the values of the panel's form.
import { sameValue, type Values } from './difference.ts';
import { mapSides, mergeBlocks, mergeText, type Side, type Sides } from './paragraphs.ts';

export type { Sides };

export interface MergeField {
  name: string;
  /** The types "text", "richtext" and "blocks" merge by paragraph. */
  type?: string;
  many?: boolean;
  /** A relation or media field has this. Its entries are links, which are not merged inside. */
  link?: object;
  components?: readonly { uid: string; fields: readonly MergeField[] }[];
}

/** Both sides changed this in different ways. An item that one side removed is null there. */
export interface Conflict extends Sides<unknown> {
  /** An item is named by its place in the merged list, from 0, as in "sections.2.title". */
  path: string;
  /** These are the fields along the path. */
  fields: MergeField[];
}

/** In text, a side wins only the paragraphs that both changed. */
export type Resolution = Side | { value: unknown };

/** This is a resolution for each of some paths, or the side that wins every conflict. */
type Resolutions = Side | Readonly<Record<string, Resolution>>;

export interface Merged {
  values: Values;
  /** These have no resolution, and `values` has my side of them. */
  conflicts: Conflict[];
  /** With this as the base of `values`, another merge finds only the conflicts that are still open. */
  nextBase: Values;
}

type Outcome<Value = unknown> = [value: Value, base: Value];

/** A stored link is a string, and a stored item has an id. Each entry of the form has a `__key`. */
type Entry = string | (Values & { __key?: string; __component?: string; id?: number });
type Item = Exclude<Entry, string>;

const LARGEST_ID = 2 ** 31 - 1;

const entriesOf = (value: unknown): Entry[] => [value ?? []].flat() as Entry[];
const isInForm = (entry: Entry): boolean => typeof entry !== 'string' && entry.__key !== undefined;
const keyOf = (entry: Entry): string =>
  typeof entry === 'string' ? entry : (entry.__key ?? `${entry.__component ?? ''} ${entry.id}`);
const byKey = (entries: Entry[]): Map<string, Entry> => new Map(entries.map((entry) => [keyOf(entry), entry]));

/** Gives `leader` with the keys that only `other` has, each after the key that it follows there. */
function interleaved(leader: string[], other: string[], goesFirst: (key: string) => boolean): string[] {
  const known = new Set(leader);
  const followers = new Map<string | undefined, string[]>([[undefined, []]]);
  let run = followers.get(undefined)!;
  for (const key of other)
    if (known.has(key)) followers.set(key, (run = []));
    else run.push(key);
  const parts: string[][] = [];
  let waiting = followers.get(undefined)!;
  for (const key of leader) {
    if (!goesFirst(key) || followers.has(key)) {
      parts.push(waiting);
      waiting = followers.get(key) ?? [];
    }
    parts.push([key]);
  }
  return [...parts, waiting].flat();
}

function inOtherOrder(one: Map<string, Entry>, other: Map<string, Entry>, base = one): boolean {
  const shared = (keys: Iterable<string>): string[] =>
    [...keys].filter((key) => one.has(key) && other.has(key) && base.has(key));
  return !sameValue(shared(one.keys()), shared(other.keys()));
}

/** A stored item that I added gets another id if one that they added has its id. */
function withDistinctIds({ base, mine, theirs }: Sides<Item[]>): Item[] {
  const old = byKey(base);
  const added = new Map(theirs.filter((item) => !old.has(keyOf(item))).map((item) => [item.id, item]));
  const taken = new Set([...base, ...mine, ...theirs].map(({ id }) => id));
  let id = 0;
  return mine.map((item) => {
    if (isInForm(item) || old.has(keyOf(item)) || sameValue(item, added.get(item.id) ?? item)) return item;
    id ||= item.id!;
    while (taken.has(id)) id = (id % LARGEST_ID) + 1;
    taken.add(id);
    return { ...item, id };
  });
}

class Merger {
  readonly conflicts: Conflict[] = [];
  readonly #fields: MergeField[] = [];
  readonly #resolutions: Resolutions;

  constructor(resolutions: Resolutions) {
    this.#resolutions = resolutions;
  }

  fields(fields: readonly MergeField[], sides: Sides<Values>, prefix: string): Outcome<Values> {
    const [values, base]: Outcome<Values> = [{}, {}];
    for (const field of fields) {
      const { name } = field;
      const three = mapSides(sides, (holder) => (Object.hasOwn(holder, name) ? holder[name] : undefined));
      this.#fields.push(field);
      [values[name], base[name]] = this.#field(field, three, prefix + name);
      this.#fields.pop();
    }
    return [values, base];
  }

  #resolutionOf(path: string): Resolution | undefined {
    if (typeof this.#resolutions === 'string') return this.#resolutions;
    return Object.hasOwn(this.#resolutions, path) ? this.#resolutions[path] : undefined;
  }

  #conflict(path: string, sides: Sides<unknown>, wonBy = (side: Side): unknown => sides[side]): Outcome {
    const resolution = this.#resolutionOf(path);
    if (resolution) return [typeof resolution === 'string' ? wonBy(resolution) : resolution.value, sides.theirs];
    this.conflicts.push({ path, fields: [...this.#fields], ...mapSides(sides, (value) => value ?? null) });
    return [wonBy('mine'), sides.base];
  }

  #field(field: MergeField, sides: Sides<unknown>, path: string): Outcome {
    const { base, mine, theirs } = sides;
    if (sameValue(base, mine) || sameValue(mine, theirs)) return [theirs, theirs];
    if (sameValue(base, theirs)) return [mine, theirs];
    if (field.link ?? field.components)
      return field.many ? this.#list(field, sides, path) : this.#single(field, sides, path);
    const isText = field.type === 'text' || field.type === 'richtext';
    if ((!isText && field.type !== 'blocks') || !mine || !theirs) return this.#conflict(path, sides);
    const byParagraph = (winner?: Side): unknown =>
      isText
        ? mergeText(
            mapSides(sides, (text) => (text ?? '') as string),
            winner,
          )
        : mergeBlocks(mapSides(sides, entriesOf), winner);
    const merged = byParagraph();
    return merged === undefined ? this.#conflict(path, sides, byParagraph) : [merged, theirs];
  }

  #single(field: MergeField, sides: Sides<unknown>, path: string): Outcome {
    const { base, mine, theirs } = mapSides(sides, (value) => entriesOf(value)[0]);
    if (field.link) {
      // A link in the form also holds its target's title, which is no part of the edit.
      const [was, my, their] = [base, mine, theirs].map((entry) => entry && keyOf(entry));
      if (was === my || my === their) return [sides.theirs, sides.theirs];
      return was === their ? [sides.mine, sides.theirs] : this.#conflict(path, sides);
    }
    if (!mine || !theirs) return this.#conflict(path, sides);
    const [value, newBase] = this.#item(field, { base: base ?? {}, mine, theirs } as Sides<Item>, path);
    return isInForm(mine) ? [[value], [newBase]] : [value, newBase];
  }

  #item({ components }: MergeField, sides: Sides<Item>, path: string): Outcome {
    const { base, mine, theirs } = sides;
    if (sameValue(base, mine) || sameValue(mine, theirs)) return [theirs, theirs];
    if (sameValue(base, theirs)) return [mine, theirs];
    const component = components!.find(({ uid }) => uid === (mine.__component ?? uid));
    if (!component) return this.#conflict(path, sides);
    return this.fields(component.fields, sides, `${path}.`).map((values) => {
      const item = Object.entries({ ...theirs, ...values });
      // A stored item has no key for a field without a value.
      return Object.fromEntries(isInForm(mine) ? item : item.filter(([, value]) => value != null));
    }) as Outcome;
  }

  /** The side that moved entries gives the order. What both added in one place comes theirs first. */
  #list(field: MergeField, sides: Sides<unknown>, path: string): Outcome {
    const lists = mapSides(sides, entriesOf);
    if (field.components) lists.mine = withDistinctIds(lists as Sides<Item[]>);
    const { base, mine, theirs } = mapSides(lists, byKey);
    const iMoved = inOtherOrder(base, mine);
    const bothMoved = iMoved && inOtherOrder(base, theirs) && inOtherOrder(mine, theirs, base);
    const resolution = bothMoved ? this.#resolutionOf(path) : undefined;
    if (typeof resolution === 'object') return [resolution.value, sides.theirs];
    if (bothMoved) this.#conflict(path, sides);
    const [my, their] = [[...mine.keys()], [...theirs.keys()]];
    const order =
      iMoved && resolution !== 'theirs'
        ? interleaved(my, their, () => false)
        : interleaved(their, my, (key) => !base.has(key));

    const outcomes = new Map<string, Outcome>();
    for (const key of order) {
      const three = { base: base.get(key), mine: mine.get(key), theirs: theirs.get(key) };
      const here = `${path}.${outcomes.size}`;
      if (!three.base || (field.link && three.mine && three.theirs))
        outcomes.set(key, [three.theirs ?? three.mine, three.theirs]);
      else if (three.mine && three.theirs) outcomes.set(key, this.#item(field, three as Sides<Item>, here));
      // One side removed the entry. The removal stands, unless the other side edited it.
      else if (!field.link && !sameValue(three.base, three.mine ?? three.theirs))
        outcomes.set(key, this.#conflict(here, three));
    }

    const baseOrder = new Set([...(bothMoved && !resolution ? base.keys() : []), ...their, ...outcomes.keys()]);
    const newBase = [...baseOrder].map((key) => (outcomes.has(key) ? outcomes.get(key)![1] : theirs.get(key)));
    const none = [...lists.mine, ...lists.theirs].some(isInForm) ? [] : null;
    return [[...outcomes.values()].map(([value]) => value), newBase]
      .map((entries) => entries.filter((entry) => entry != null))
      .map((entries) => (entries.length > 0 ? entries : none)) as Outcome;
  }
}

/**
 * Applies my edits on top of theirs. Fields merge apart, list items by id, links as ordered sets, and text and blocks
 * by paragraph. `resolutions` settles conflicts by their paths.
 */
export function merge(fields: readonly MergeField[], sides: Sides<Values>, resolutions: Resolutions = {}): Merged {
  const merger = new Merger(resolutions);
  const [values, nextBase] = merger.fields(fields, sides, '');
  return { values, nextBase, conflicts: merger.conflicts };
}
