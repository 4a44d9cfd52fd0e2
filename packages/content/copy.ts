import { isRecord } from '../utils/index.ts';
import { Aliases } from './query/params.ts';

/** Makes a copy that app code can change freely. Unlike structuredClone, it passes on what it cannot copy. */
export function copyOf<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  return isRecord(value) && !(value instanceof Aliases)
    ? (Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOf(inner)])) as Value)
    : value;
}

export function frozenCopyOf<Value>(value: Value): Value {
  if (Array.isArray(value)) return Object.freeze(value.map(frozenCopyOf)) as Value;
  if (!isRecord(value) || value instanceof Aliases) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, frozenCopyOf(inner)]);
  return Object.freeze(Object.fromEntries(entries)) as Value;
}
