import { randomInt } from 'node:crypto';
import { Ambient, errors } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import type { Model, StoredField, StoredRow } from '../schema/model.ts';
import { lockSingleType } from '../storage/rows.ts';
import type { LinkContext } from './edit-links.ts';
import { defaultsOf } from './items.ts';

/** A call is one caller's work on one content type. Without a guard, the caller is the app, which may do anything. */
export interface Call {
  engine: Engine;
  model: Model;
  guard: Guard | undefined;
  /** These hashes, by password, were made before the transaction started. */
  passwordHashes?: ReadonlyMap<string, string>;
  /** The call is one of `EntityQuery`, whose hooks get the data as it was written. */
  isRowWrite?: boolean;
  /** Its changes are sent as no events, as with Strapi's `db.query`. */
  isSilent?: boolean;
}

/** Refuses a caller's write that would give a single type a second document. The app's own code may, as in Strapi. */
export async function refuseSecondDocument({ engine, model, guard }: Call): Promise<void> {
  if (guard && model.kind === 'singleType' && (await lockSingleType(engine.db, model)) !== undefined)
    throw new errors.ConflictError(
      `${model.uid} is a single type, and another document has been written in its place. Update that one, or delete it first.`,
    );
}

export const linkContext = ({ engine, model, guard }: Call, locale: string): LinkContext => ({
  engine,
  reader: accessOf(guard, 'read', model),
  guard,
  locale,
});

export function checkVersion(row: StoredRow | undefined, expected: number | undefined): void {
  if (expected == null || row?._version === Number(expected)) return;
  throw new errors.ConflictError(
    row
      ? `The document has changed since version ${expected} and is now at version ${row._version}. ` +
          'Nothing was written. Read it again, then repeat the change if it still applies.'
      : `The document has no version ${expected} in this locale: it is not translated yet, or was deleted. ` +
          'Nothing was written. To add it, leave out expectedVersion.',
    { expectedVersion: expected, version: row?._version ?? null },
  );
}

/** `updatedAt` always advances, since that is how a draft is known to differ from its published version. */
export function nextVersion({ guard }: Call, row: StoredRow): StoredRow {
  const updatedAt = new Date(Math.max(Date.now(), Date.parse(row.updatedAt) + 1)).toISOString();
  return { ...row, updatedAt, updatedBy: guard?.userId ?? row.updatedBy, _version: row._version + 1 };
}

const ID_LENGTH = 24;

/** An id has 24 lower-case letters and digits and starts with a letter, as in Strapi. */
export function newDocumentId(): string {
  const digits = [randomInt(10, 36)];
  while (digits.length < ID_LENGTH) digits.push(randomInt(36));
  return digits.map((digit) => digit.toString(36)).join('');
}

export function blankRow({ model, guard }: Call, documentId: string, locale: string): StoredRow {
  const now = new Date().toISOString();
  const userId = guard?.userId ?? null;
  return {
    id: 0,
    documentId,
    locale,
    createdAt: now,
    updatedAt: now,
    publishedAt: model.draftAndPublish ? null : now,
    createdBy: userId,
    updatedBy: userId,
    _draft: model.draftAndPublish,
    _version: 1,
  };
}

/** Edits go to the draft, or to the only row of a type without drafts. */
export const isEditable = (model: Model, row: StoredRow): boolean => row._draft === model.draftAndPublish;

export const editableRow = (model: Model, versions: readonly StoredRow[], locale: string): StoredRow | undefined =>
  versions.find((row) => row.locale === locale && isEditable(model, row));

export const publishedRow = (versions: readonly StoredRow[], locale: string): StoredRow | undefined =>
  versions.find((row) => row.locale === locale && !row._draft);

export const valuesOf = (fields: readonly StoredField[], row: StoredRow): Record<string, unknown> =>
  Object.fromEntries(fields.map(({ name }) => [name, row[name] ?? null]));

/** A new locale starts with the values that all locales share. */
export function startingRow(call: Call, documentId: string, locale: string, versions: readonly StoredRow[]): StoredRow {
  const sibling = versions.find(({ _draft }) => _draft) ?? versions[0];
  const shared = sibling && valuesOf(sharedFields(call.model), sibling);
  return Object.assign(defaultsOf(call.model), shared, blankRow(call, documentId, locale));
}

export const sharedFields = (model: Model): StoredField[] => model.stored.filter(({ shared }) => shared);

export interface WriteState {
  /** This counts the rows that were saved, and each write that a hook or a change listener started inside this one. */
  changes: number;
  isSilent: boolean | undefined;
}

export const runningWrite = new Ambient<WriteState>();

/** Tells a change listener whether the write that it runs in must send no event. */
export const isSilentWrite = (): boolean => runningWrite.get()?.isSilent === true;
