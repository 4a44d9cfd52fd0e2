import { isRecord, remember, toArray } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { accessOf, type Access } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { LIMITS } from '../query/limits.ts';
import type { Status } from '../query/params.ts';
import { narrow, parseQuery } from '../query/parse-query.ts';
import { allOf, ALWAYS, anyOf, fieldIs, NEVER, type Condition, type Query } from '../query/tree.ts';
import { linkedRows } from '../read/linked-rows.ts';
import { lookUpRows } from '../read/select.ts';
import type { Model, MorphField, RelationField, ScalarField, StoredRow } from '../schema/model.ts';
import { splitReference, typedReference } from '../schema/morphs.ts';
import { referencesIn, referenceTo, targetOf } from '../storage/links.ts';
import { refuse, type Path } from './problems.ts';
import { fileKindOf } from './file-kind.ts';

export type TargetId = ({ id: number } | { documentId: string }) & { locale?: string; type?: string };

interface Connection {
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
  if (isRecord(value)) {
    const identity = readIdentity(value.documentId ?? value.id, path, value.locale);
    if (typeof value.__type === 'string') identity.type = value.__type;
    return identity;
  }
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
    position[name] == null
      ? undefined
      : {
          type: typeof position.__type === 'string' ? position.__type : target.type,
          ...readIdentity(position[name], path, position.locale ?? target.locale),
        };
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

export interface LinkContext {
  engine: Engine;
  /** This is the caller's read access to the type that holds the links. */
  reader: Access;
  /** With a guard, links to documents that the caller cannot see, or that are deleted, survive a `set`. */
  guard: Guard | undefined;
  /** This is the locale of the row that holds the links. */
  locale: string;
}

const identityQueries = new WeakMap<Access, Query>();

function identityQuery(access: Access): Query {
  return remember(identityQueries, access, () => {
    const query = parseQuery(access, { fields: 'id' });
    const mime = access.model.fields.get('mime');
    return { ...query, selection: { ...query.selection, scalars: mime ? [mime as ScalarField] : [] } };
  });
}

/**
 * An attached file can be read through its document, so guessing numeric ids must not open the library. A caller may
 * name by id the files that they may read or have uploaded. Knowing a documentId shows that they were given the file.
 */
function knownFiles({ guard }: LinkContext, files: Model): Condition {
  const uploads = guard?.userId !== undefined && accessOf(guard, 'create', files).allowed;
  return anyOf([accessOf(guard, 'read', files).where, uploads ? fieldIs(files, 'createdBy', guard.userId) : NEVER]);
}

interface Targets {
  row(reference: string): StoredRow | undefined;
  /** Gives undefined for an id that names nothing. */
  reference(identity: TargetId): string | undefined;
}

/** Loads the documents that an edit mentions and those in `current` if asked, as far as the caller may read them. */
async function loadTargets(
  context: LinkContext,
  field: RelationField | MorphField,
  identities: TargetId[],
  current: readonly string[],
  withCurrent: boolean,
): Promise<Targets> {
  if (field.kind === 'morph') return loadTypedTargets(context, field, identities, withCurrent ? current : []);
  const { engine, reader, locale } = context;
  const ids = identities.flatMap((identity) => ('id' in identity ? identity.id : []));
  const documentIds = [
    ...identities.flatMap((identity) => ('documentId' in identity ? identity.documentId : [])),
    ...(withCurrent ? current : []).map((reference) => targetOf(reference, field, locale).documentId),
  ];
  const among = (name: string, values: unknown[]): Condition =>
    values.length > 0 ? fieldIs(field.target, name, values) : NEVER;
  const numbered = field.media ? anyOf([knownFiles(context, field.target), among('documentId', [...current])]) : ALWAYS;
  const mentioned = anyOf([allOf([among('id', ids), numbered]), among('documentId', documentIds)]);
  const rows =
    mentioned === NEVER
      ? []
      : await lookUpRows(engine.db, narrow(identityQuery(reader.through(field)), mentioned), 'any');
  const defaultLocale = field.target.localized ? (await engine.locales()).default : '';
  const byId = new Map(rows.map((row) => [row.id, row]));
  const inLocale = rows.filter((row) => !locale || !row.locale || row.locale === locale);
  const byReference = new Map(inLocale.map((row) => [referenceTo(row, locale), row]));
  return {
    row: (reference) => byReference.get(reference),
    reference(identity) {
      const named = field.target.localized ? (identity.locale ?? defaultLocale) : '';
      const target = 'id' in identity ? byId.get(identity.id) : { documentId: identity.documentId, locale: named };
      return target && referenceTo(target, locale);
    },
  };
}

/** Does the same for a polymorphic relation, one type at a time. */
async function loadTypedTargets(
  context: LinkContext,
  field: MorphField,
  identities: TargetId[],
  current: readonly string[],
): Promise<Targets> {
  const byType = new Map<string, Targets>();
  for (const [uid, branch] of field.branches) {
    const named = identities.filter(({ type }) => type === uid);
    const held = referencesIn({ [field.name]: current }, branch);
    if (named.length + held.length > 0 && context.reader.through(branch).allowed)
      byType.set(uid, await loadTargets(context, branch, named, held, true));
  }
  return {
    row(link) {
      const [uid, reference] = splitReference(link);
      return byType.get(uid)?.row(reference);
    },
    reference(identity) {
      const reference = byType.get(identity.type!)?.reference(identity);
      return reference && typedReference(identity.type!, reference);
    },
  };
}

function checkFileKind({ attribute }: RelationField, file: StoredRow, path: Path): void {
  const kind = fileKindOf(file);
  const allowed = attribute.allowedTypes;
  if (allowed && !allowed.includes(kind))
    refuse(path, `takes only ${allowed.join(', ')}, and file ${file.id} is ${String(file.mime)}`);
}

function insert(list: string[], reference: string, connection: Connection, find: (identity: TargetId) => number): void {
  const { before, after, start } = connection;
  const present = list.indexOf(reference);
  if (present >= 0 && !before && !after && !start) return;
  if (present >= 0) list.splice(present, 1);
  list.splice(before ? find(before) : after ? find(after) + 1 : start ? 0 : list.length, 0, reference);
}

/** Puts the links that the caller could not see back where they were. */
function withHidden(list: readonly string[], current: readonly string[], targets: Targets): string[] {
  const merged = [...list];
  const listed = new Set(list);
  current.forEach((reference, index) => {
    if (!targets.row(reference) && !listed.has(reference)) merged.splice(index, 0, reference);
  });
  return merged;
}

/** Gives a relation's references after an edit. A document that the caller may not read counts as missing. */
export async function editLinks(
  context: LinkContext,
  field: RelationField | MorphField,
  current: readonly string[],
  input: RelationInput,
  path: Path,
): Promise<string[]> {
  const { set, connect, disconnect } = input;
  const anchored = connect.flatMap(({ target, before, after }) => [target, before ?? target, after ?? target]);
  const mentioned = [...(set ?? []), ...anchored, ...disconnect];
  if (field.kind === 'morph' && mentioned.some(({ type }) => !type))
    refuse(path, 'can link to any type, so each link needs { "__type": "api::…", "documentId": "…" }');
  const targets = await loadTargets(context, field, mentioned, current, !!context.guard && set !== undefined);
  const existing = (identity: TargetId): string => {
    const reference = targets.reference(identity);
    const row = reference && targets.row(reference);
    if (row && field.kind === 'relation' && field.media && context.guard && !current.includes(reference))
      checkFileKind(field, row, path);
    if (row) return reference;
    const name = 'id' in identity ? `id ${identity.id}` : `documentId "${identity.documentId.slice(0, 100)}"`;
    if (field.kind === 'morph')
      return refuse(path, `links to ${name}, but there is no such ${identity.type!.slice(0, 100)}`);
    const where = field.target.localized ? ` in the locale "${context.locale || (identity.locale ?? 'default')}"` : '';
    return refuse(path, `links to ${name}, but there is no such ${field.target.uid}${where}`);
  };

  const removed = new Set(disconnect.flatMap((identity) => targets.reference(identity) ?? []));
  const isRemoved = (reference: string): boolean =>
    removed.has(reference) && (!context.guard || targets.row(reference) !== undefined);
  const list = set ? [...new Set(set.map(existing))] : current.filter((reference) => !isRemoved(reference));
  if (!field.many && context.guard && (set?.length ?? 0) + connect.length > 1)
    refuse(path, 'takes one link, not several');
  for (const connection of connect) {
    const reference = existing(connection.target);
    if (!field.many) return [reference];
    insert(list, reference, connection, (anchor) => {
      const index = list.indexOf(existing(anchor));
      return index >= 0
        ? index
        : refuse(path, 'has a position beside a document that is not linked. Connect that one first');
    });
  }
  if (!field.many && list.length > 0) return list.slice(-1);
  if (list.length > LIMITS.links) refuse(path, `may have at most ${LIMITS.links} links`);
  return context.guard && set ? withHidden(list, current, targets) : list;
}

/** Goes back to an earlier list without dropping the links that the caller cannot see. */
export async function keepHiddenLinks(
  context: LinkContext,
  field: RelationField | MorphField,
  current: readonly string[],
  earlier: readonly string[],
): Promise<string[]> {
  if (!context.guard || (!field.many && earlier.length > 0)) return [...earlier];
  return withHidden(earlier, current, await loadTargets(context, field, [], current, true));
}

export function linkDifference(
  before: readonly string[],
  after: readonly string[],
): Record<'added' | 'removed', string[]> {
  const [had, has] = [new Set(before), new Set(after)];
  return { added: after.filter((one) => !had.has(one)), removed: before.filter((one) => !has.has(one)) };
}

/** Finds the documents that link to this row in one status, as far as the caller may read them. */
export async function inverseReferences(
  { engine, reader }: LinkContext,
  field: RelationField,
  row: StoredRow,
  status: Status,
): Promise<string[]> {
  const child = { field, query: identityQuery(reader.through(field)), count: false };
  const [owners = []] = await linkedRows(engine.db, child, [{ model: field.parent, row, values: row }], status);
  return owners.map((owner) => referenceTo(owner, row.locale));
}
