import { remember } from 'mortise-cms/internal';
import type { ListEntry } from '../shapes/difference.ts';

export interface Aligned<Value> extends ListEntry {
  before?: Value;
  after?: Value;
}

/** Finds a longest rising run among the numbers. The entries outside it are the fewest moves that explain a new order. */
function longestRisingRun(numbers: readonly number[]): Set<number> {
  const ends: number[] = [];
  const previous = new Map<number, number | undefined>();
  for (const number of numbers) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle]! < number) low = middle + 1;
      else high = middle;
    }
    previous.set(number, ends[low - 1]);
    ends[low] = number;
  }
  const run = new Set<number>();
  for (let number = ends.at(-1); number !== undefined; number = previous.get(number)) run.add(number);
  return run;
}

/**
 * Pairs the entries of two lists. Each function in `keys` gets a turn at the entries that are still unpaired. The result
 * is in the new order, with each removed entry where it stood.
 */
export function align<Value>(
  before: readonly Value[],
  after: readonly Value[],
  keys: readonly ((value: Value) => string)[],
): Aligned<Value>[] {
  const sources = new Map<number, number>();
  const unpaired = new Set(before.keys());
  for (const keyOf of keys) {
    const candidates = new Map<string, number[]>();
    for (const from of [...unpaired].reverse()) remember(candidates, keyOf(before[from]!), () => []).push(from);
    for (const [to, value] of after.entries()) {
      const from = sources.has(to) ? undefined : candidates.get(keyOf(value))?.pop();
      if (from !== undefined && unpaired.delete(from)) sources.set(to, from);
    }
  }

  const inPlace = longestRisingRun([...after.keys()].flatMap((to) => sources.get(to) ?? []));
  const entries: Aligned<Value>[] = [];
  let next = 0;
  function addRemoved(): void {
    for (; next < before.length && !inPlace.has(next); next++)
      if (unpaired.has(next)) entries.push({ state: 'removed', from: next + 1, before: before[next] });
  }
  addRemoved();
  for (const [to, value] of after.entries()) {
    const from = sources.get(to);
    if (from === undefined) entries.push({ state: 'added', to: to + 1, after: value });
    else {
      const state = inPlace.has(from) ? 'kept' : 'moved';
      entries.push({ state, from: from + 1, to: to + 1, before: before[from], after: value });
      if (state === 'kept') next = from + 1;
      addRemoved();
    }
  }
  return entries;
}
