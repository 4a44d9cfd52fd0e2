import { randomInt } from 'node:crypto';
import { errors } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import type { Action, Guard } from '../guard/guard.ts';
import type { Mask } from '../guard/mask.ts';
import { maskForRow } from '../read/row-checks.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { lockSingleType } from '../storage/rows.ts';
import type { LinkContext } from './edit-links.ts';

/** One caller working on one type. Without a guard, the caller is the app's own code and may do anything. */
export interface Call {
  engine: Engine;
  model: Model;
  guard: Guard | undefined;
}

export const permitted = ({ engine, model, guard }: Call, action: Action, row: StoredRow): Promise<Mask | undefined> =>
  maskForRow(engine.db, accessOf(guard, action, model), row);

/** A document that the caller may neither read nor act on does not exist for them. */
export async function existsFor(call: Call, action: Action, row: StoredRow): Promise<boolean> {
  return (await permitted(call, action, row)) !== undefined || (await permitted(call, 'read', row)) !== undefined;
}

export function forbidden({ model }: Call, action: Action, locale: string): Error {
  return new errors.ForbiddenError(
    `You may not ${action} this ${model.uid}${locale ? ` in the locale "${locale}"` : ''}.`,
  );
}

export async function demand(call: Call, action: Action, row: StoredRow): Promise<Mask> {
  const mask = await permitted(call, action, row);
  if (!mask) throw forbidden(call, action, row.locale);
  return mask;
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

/** The next state of a row. Its time always moves on, since that is how a draft is known to differ from what is live. */
export function nextVersion({ guard }: Call, row: StoredRow): StoredRow {
  const updatedAt = new Date(Math.max(Date.now(), Date.parse(row.updatedAt) + 1)).toISOString();
  return { ...row, updatedAt, updatedBy: guard?.userId ?? row.updatedBy, _version: row._version + 1 };
}

const ID_LENGTH = 24;

/** 24 lower-case letters and digits that start with a letter, like Strapi's. */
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

/** The row that edits go to: the draft, or the only row of a type without drafts. */
export const isWorking = (model: Model, row: StoredRow): boolean => row._draft === model.draftAndPublish;

export const workingRow = (model: Model, versions: readonly StoredRow[], locale: string): StoredRow | undefined =>
  versions.find((row) => row.locale === locale && isWorking(model, row));

export const publishedRow = (versions: readonly StoredRow[], locale: string): StoredRow | undefined =>
  versions.find((row) => row.locale === locale && !row._draft);
