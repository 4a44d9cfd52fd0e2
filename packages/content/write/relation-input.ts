import { isRecord, toArray } from '../../utils/index.ts';
import { LIMITS } from '../query/limits.ts';
import { refuse, type Path } from './problems.ts';

export type TargetId = ({ id: number } | { documentId: string }) & { locale?: string };

export interface Connection {
  target: TargetId;
  before?: TargetId;
  after?: TargetId;
  start?: boolean;
}

/** Every way to write a relation's new value is parsed into this shape. */
export interface RelationInput {
  set: TargetId[] | undefined;
  connect: Connection[];
  disconnect: TargetId[];
}

const VERBS = ['set', 'connect', 'disconnect'];
const EXPECTED_INPUT = 'must be a documentId, a list of them, or { "set" | "connect" | "disconnect": […] }';

function readIdentity(value: unknown, path: Path, locale?: unknown): TargetId {
  if (isRecord(value)) return readIdentity(value.documentId ?? value.id, path, value.locale);
  const pinned = typeof locale === 'string' ? locale : undefined;
  if (Number.isSafeInteger(value) || (typeof value === 'string' && /^\d{1,15}$/.test(value)))
    return { id: Number(value), locale: pinned };
  if (typeof value === 'string' && value !== '' && !value.includes('\0')) return { documentId: value, locale: pinned };
  return refuse(path, EXPECTED_INPUT);
}

function readConnection(value: unknown, path: Path): Connection {
  const target = readIdentity(value, path);
  const position = isRecord(value) && isRecord(value.position) ? value.position : {};
  const anchor = (name: string): TargetId | undefined =>
    position[name] == null ? undefined : readIdentity(position[name], path, position.locale ?? target.locale);
  return { target, before: anchor('before'), after: anchor('after'), start: position.start === true };
}

export function readRelationInput(value: unknown, path: Path): RelationInput {
  const list = (entries: unknown): readonly unknown[] => {
    const items = entries == null ? [] : toArray(entries);
    return items.length <= LIMITS.links ? items : refuse(path, `may have at most ${LIMITS.links} links`);
  };
  const identities = (entries: unknown): TargetId[] => list(entries).map((entry) => readIdentity(entry, path));
  if (!isRecord(value) || !VERBS.some((verb) => verb in value))
    return { set: identities(value), connect: [], disconnect: [] };
  const stray = Object.keys(value).find((key) => !VERBS.includes(key) && key !== 'options');
  if (stray !== undefined) refuse([...path, stray], 'is not known. Use set, connect or disconnect');
  return {
    set: value.set === undefined ? undefined : identities(value.set),
    connect: list(value.connect).map((entry) => readConnection(entry, path)),
    disconnect: identities(value.disconnect),
  };
}
