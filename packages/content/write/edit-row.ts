import { errors, isRecord } from '../../utils/index.ts';
import { copyOf } from '../copy.ts';
import { accessOf } from '../guard/access.ts';
import { maskOf, NO_FIELDS, unite, type Mask } from '../guard/mask.ts';
import type { Populate } from '../query/params.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { reserveId } from '../storage/rows.ts';
import { sameValue } from '../compare/difference.ts';
import { DataEdit, type InverseEdit, type Masks } from './apply-data.ts';
import { demand, forbidden, linkContext, nextVersion, permitted, type Call } from './call.ts';
import { checkWritable, forbiddenField } from './check-writable.ts';
import { rowsAfterHooks, withHooks } from './hooks.ts';
import { applyInverseEdits } from './inverse-links.ts';
import { changedFields, saveAsOwner, shareWithLocales } from './knock-on.ts';
import { refuse } from './problems.ts';
import { claimSlugs } from './slugs.ts';
import { validate } from './validate.ts';

export interface WriteOptions {
  data?: Values;
  /** Merge a single component even when it is given without its id. */
  merge?: boolean;
  /** Fill a uid field that has no value from its target field. */
  generateSlugs?: boolean;
  /** Limits the inverse sides whose changes go live in their owners to these fields, or with false to none. */
  relinksLive?: boolean | readonly string[];
  populate?: Populate;
}

export interface RowEdit extends WriteOptions {
  /** The row as it is, or as a new one starts. A new row has the id 0. */
  row: StoredRow;
  /** All rows of the document, locked. */
  versions: readonly StoredRow[];
  /** What the caller sent, where the app's middlewares may have changed `data` since. */
  callerData?: Values;
  /** `strapi.db.query` checks types but no rules, and its bulk calls run no hooks for single rows. */
  unchecked?: boolean;
  hookless?: boolean;
  /** Runs once the owners' drafts have the edits of inverse sides, and before the after hooks. */
  afterInverseEdits?: (saved: StoredRow, edits: InverseEdit[]) => Promise<void>;
}

const ALL: Masks = { readable: true, writable: true };

async function masksFor(call: Call, row: StoredRow): Promise<Masks> {
  if (!call.guard) return ALL;
  if (row.id !== 0)
    return { writable: await demand(call, 'update', row), readable: (await permitted(call, 'read', row)) ?? NO_FIELDS };
  // A grant's condition is about the finished row, and is checked once that exists.
  const inLocale = (action: 'create' | 'read'): Mask[] =>
    accessOf(call.guard, action, call.model).grants.flatMap(({ mask, locales }) =>
      !locales || locales.includes(row.locale) ? [mask] : [],
    );
  if (inLocale('create').length === 0) throw forbidden(call, 'create', row.locale);
  return { writable: inLocale('create').reduce(unite), readable: inLocale('read').reduce(unite, NO_FIELDS) };
}

/** The app's own code may say who wrote a row and when. */
function applySystemFields(row: StoredRow, data: Values): void {
  for (const name of ['createdAt', 'updatedAt'] as const)
    if (data[name] != null && (row.id === 0 || name === 'createdAt'))
      row[name] = SCALARS.datetime.read(data[name]) ?? refuse([name], `must be ${SCALARS.datetime.expected}`);
  for (const name of ['createdBy', 'updatedBy'] as const) {
    const user = isRecord(data[name]) ? data[name].id : data[name];
    if (user != null) row[name] = SCALARS.integer.read(user) ?? refuse([name], 'must be the id of an admin user');
  }
}

interface Edited {
  row: StoredRow;
  /** Before the app's code had its say. */
  byCaller: StoredRow;
  inverseEdits: InverseEdit[];
}

/** The caller's data is held to the guard. What middlewares and hooks changed in it is the app's doing, and is not. */
async function applyData(call: Call, edit: RowEdit, data: Values, masks: Masks): Promise<Edited> {
  const { model, guard } = call;
  const { row, merge = false, callerData = edit.data ?? {} } = edit;
  const byApp = new DataEdit({ strict: false, merge, ...linkContext({ ...call, guard: undefined }, row.locale) });
  if (!guard) {
    const edited = await byApp.apply(model, row, data, ALL);
    applySystemFields(edited, data);
    return { row: edited, byCaller: edited, inverseEdits: [...byApp.inverseEdits.values()] };
  }
  const guarded = new DataEdit({ strict: true, merge, ...linkContext(call, row.locale) });
  const byCaller = await guarded.apply(model, row, callerData, masks);
  checkWritable(model, row, byCaller, masks.writable);
  for (const { field, added, removed } of guarded.inverseEdits.values())
    if (added.length + removed.length > 0 && !maskOf(masks.writable, field)) throw forbiddenField([field.name]);
  const altered =
    data === callerData
      ? []
      : model.declared.filter(
          ({ name }) => !sameValue(data[name], callerData[name]) || name in data !== name in callerData,
        );
  const pick = (from: Values): Values => Object.fromEntries(altered.map(({ name }) => [name, from[name]]));
  const edited = await byApp.apply(model, { ...byCaller, ...pick(row) }, pick(data), ALL);
  const inverseEdits = [
    ...[...guarded.inverseEdits.values()].filter(({ field }) => !altered.includes(field)),
    ...byApp.inverseEdits.values(),
  ];
  return { row: edited, byCaller, inverseEdits };
}

async function writeRow(call: Call, edit: RowEdit, data: Values, masks: Masks): Promise<StoredRow> {
  const { engine, model, guard } = call;
  const start = edit.row;
  const isNew = start.id === 0;
  // Started together, these share one round trip to the database.
  const [{ row, byCaller, inverseEdits }, id, slugs] = await Promise.all([
    applyData(call, { ...edit, row: isNew ? start : nextVersion(call, start) }, data, masks),
    isNew ? reserveId(engine.db, model) : start.id,
    edit.generateSlugs ? claimSlugs(engine.db, model, start, data) : undefined,
  ]);
  Object.assign(row, { id }, slugs);
  const changed = changedFields(model.declared, start, row);
  const rules = {
    complete: !row._draft,
    requireLinks: guard !== undefined,
    visible: unite(masks.readable, masks.writable),
  };
  if (!edit.unchecked) validate(isNew ? model.declared : changed, row, rules);

  const saved = await saveAsOwner(call, isNew ? 'create' : 'update', isNew ? undefined : start, row);
  if (isNew && guard) checkWritable(model, start, byCaller, await demand(call, 'create', saved));
  await shareWithLocales(call, saved, changed, edit.versions);
  if (inverseEdits.length > 0) {
    await applyInverseEdits(call, saved, inverseEdits);
    await edit.afterInverseEdits?.(saved, inverseEdits);
  }
  return saved;
}

/** Creates or updates one row from `data`: access, hooks, values, rules, the write, and the writes that follow from it. */
export async function editRow(call: Call, edit: RowEdit): Promise<StoredRow> {
  const { row, data = {}, populate } = edit;
  if (!isRecord(data)) throw new errors.ValidationError('"data" must be an object of fields and their values.');
  const masks = await masksFor(call, row);
  const { id, documentId, locale, publishedAt } = row;
  return withHooks(
    call,
    edit.hookless ? undefined : id === 0 ? 'Create' : 'Update',
    () => ({
      data: { ...copyOf(data), documentId, publishedAt, ...(locale && { locale }) },
      ...(id !== 0 && { where: { id } }),
      populate: copyOf(populate),
    }),
    async (hooked) => {
      if (!hooked) return writeRow(call, { ...edit, data }, data, masks);
      const now = id === 0 ? undefined : await rowsAfterHooks(call, documentId, row);
      const fresh = now && { row: now.before, versions: edit.versions.length > 0 ? now.versions : [] };
      return writeRow(call, { ...edit, data, ...fresh }, (hooked.data as Values | undefined) ?? data, masks);
    },
  );
}
