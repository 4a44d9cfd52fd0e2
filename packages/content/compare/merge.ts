// A three-way merge of two edits to one document.
import { sameValue, type Values } from './difference.ts';

export interface MergeField {
  name: string;
  many: boolean;
  /** A relation or media field has this. Its entries are links, which are not merged inside. */
  link?: object;
  components?: readonly { uid: string; fields: readonly MergeField[] }[];
}

/** Relations, files and components are given as lists of entries, even where the field takes only one. */
interface Entry extends Values {
  /** This identifies the entry on all three sides. */
  __key: string;
}

/** `base` is what both edits started from. */
interface Sides<Value> {
  base: Value;
  mine: Value;
  theirs: Value;
}

export interface Merged {
  values: Values;
  /** The paths that both changed, where mine replaces theirs. */
  clashes: string[];
}

const entriesOf = (value: unknown): Entry[] => (value ?? []) as Entry[];
const keysOf = (entries: Entry[]): string[] => entries.map(({ __key }) => __key);

/** Takes the order of the side that changed it. An entry that only the other side has follows the same entry as there. */
function mergedOrder({ base, mine, theirs }: Sides<string[]>): string[] {
  const among = (keys: string[], others: string[]): string[] => keys.filter((key) => others.includes(key));
  const iReordered = !sameValue(among(mine, base), among(base, mine));
  const [order, other] = iReordered ? [[...mine], theirs] : [[...theirs], mine];
  other.forEach((key, index) => {
    if (!order.includes(key)) order.splice(order.indexOf(other[index - 1]!) + 1, 0, key);
  });
  return order;
}

function mergeList(field: MergeField, sides: Sides<Entry[]>, path: string, clashes: string[]): Entry[] {
  const order = mergedOrder({ base: keysOf(sides.base), mine: keysOf(sides.mine), theirs: keysOf(sides.theirs) });
  return order.flatMap((key): Entry[] => {
    const [base, mine, theirs] = [sides.base, sides.mine, sides.theirs].map((list) =>
      list.find(({ __key }) => __key === key),
    );
    if (!base) return [(theirs ?? mine)!];
    if (mine && theirs) {
      if (field.link) return [theirs];
      const here = field.many ? `${path}.${sides.mine.indexOf(mine) + 1}` : path;
      const { fields } = field.components!.find(({ uid }) => uid === mine.__component) ?? field.components![0]!;
      const merged = merge(fields, { base, mine, theirs }, `${here}.`);
      clashes.push(...merged.clashes);
      return [{ ...theirs, ...merged.values }];
    }
    // One side removed the entry. The removal stands, unless they removed what I edited.
    if (field.link || sameValue(base, mine ?? theirs)) return [];
    clashes.push(path);
    return mine ? [mine] : [];
  });
}

/** Applies my edits on top of theirs, field by field, and item by item inside lists. */
export function merge(fields: readonly MergeField[], sides: Sides<Values>, prefix: string = ''): Merged {
  const clashes: string[] = [];
  function valueOf(field: MergeField): unknown {
    const [base, mine, theirs] = [sides.base, sides.mine, sides.theirs].map((values) => values[field.name]);
    if (sameValue(base, mine) || sameValue(mine, theirs)) return theirs;
    if (sameValue(base, theirs)) return mine;
    const lists = { base: entriesOf(base), mine: entriesOf(mine), theirs: entriesOf(theirs) };
    const isOneItem = (): boolean => sameValue(keysOf(lists.mine), keysOf(lists.theirs));
    if ((field.link ?? field.components) && (field.many || isOneItem()))
      return mergeList(field, lists, prefix + field.name, clashes);
    clashes.push(prefix + field.name);
    return mine;
  }
  const values = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
  return { values, clashes: [...new Set(clashes)] };
}
