import { isRecord } from '../../utils/index.ts';
import { listOf } from './parse-filters.ts';

/** One field of the queried type, and all that a filter asks of it in one place. */
export interface Clause {
  name: string;
  value: unknown;
  /** The object that has it as a property. */
  holder: object;
  /** Equal for equal clauses. */
  key: string;
}

type Node = Record<string, unknown>;

const isNode = (value: unknown): value is Node => isRecord(value) || Array.isArray(value);

/** The objects and lists of callers' filters, as the app's code was given them. */
const callersNodes = new WeakSet<object>();

/** Call it before the app's code gets `copy`. If it has had the `source` already, only parts of that are the caller's. */
export function markAsCallers(copy: unknown, source?: unknown): void {
  if (!isNode(copy)) return;
  if (!isNode(source) || callersNodes.has(source)) callersNodes.add(copy);
  for (const key of Object.keys(copy)) markAsCallers(copy[key], isNode(source) ? source[key] : undefined);
}

const isIntact = (value: unknown): boolean =>
  !isNode(value) || (callersNodes.has(value) && Object.values(value).every(isIntact));

/** False of a clause that only equals one of the caller's, since the app may have put its own in that one's place. */
export const isCallersOwn = ({ value, holder }: Clause): boolean =>
  isNode(value) ? isIntact(value) : callersNodes.has(holder);

function canonical(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

export function clausesOf(filters: unknown): Clause[] {
  return listOf(filters).flatMap((holder) => {
    if (!isRecord(holder)) return Array.isArray(holder) ? clausesOf(holder) : [];
    return Object.entries(holder).flatMap(([name, value]): Clause[] => {
      if (value === undefined) return [];
      if (name.startsWith('$')) return clausesOf(value);
      return [{ name, value, holder, key: JSON.stringify([name, value], canonical) }];
    });
  });
}

/** Gives the function that says how often a clause occurs among these. */
export function tally(clauses: readonly Clause[]): (clause: Clause) => number {
  const counts = new Map<string, number>();
  for (const { key } of clauses) counts.set(key, (counts.get(key) ?? 0) + 1);
  return ({ key }) => counts.get(key) ?? 0;
}
