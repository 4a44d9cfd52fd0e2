// Drops a change from a set, or resolves one of its conflicts. Both replace what the set holds of one document.
import { currentActor, errors, runAs, withChangeSet } from '../../../utils/index.ts';
import type { Resolution } from '../../compare/merge.ts';
import type { Engine } from '../../engine.ts';
import type { Guard } from '../../guard/guard.ts';
import { allowsPath } from '../../guard/mask.ts';
import { isPassword, type Model, type StoredRow } from '../../schema/model.ts';
import { SCALARS } from '../../schema/scalars.ts';
import { applyData } from '../../write/apply-data.ts';
import { sharedFields, valuesOf } from '../../write/call.ts';
import { fieldsToWrite } from '../../write/permissions.ts';
import { refuse } from '../../write/problems.ts';
import { scalarProblem } from '../../write/validate.ts';
import { lockSet, requireUnmerged, touchSet } from '../sets.ts';
import { unstageDocument } from '../staged.ts';
import { restage } from './carry.ts';
import { masksOf, type Masks } from './inspect.ts';
import { loadDocuments, type SetDocument } from './load.ts';
import { planDocument, WHOLE_ROW, type RowConflict } from './plan.ts';
import { Reader } from './reader.ts';
import type { DocumentKey, DropOptions, ResolveOptions } from './types.ts';
import { differs, rowChanges, versionsIn, type StoredMergeField } from './versions.ts';

const noChange = ({ type, documentId }: DocumentKey, locale?: string | null): Error =>
  new errors.NotFoundError(
    `The change set has no such change to ${type} ${documentId}${locale ? ` in the locale "${locale}"` : ''}. Review it to see its changes.`,
  );

/** Locks the set and reads one of its documents, which must be readable in some locale. */
async function openDocument(reader: Reader, setId: number, key: DocumentKey): Promise<[SetDocument, Masks]> {
  const { engine } = reader;
  const set = requireUnmerged(setId, await lockSet(engine.db, setId));
  for await (const [document] of loadDocuments(engine, set, 'merge', [key])) {
    const masks = document && (await masksOf(reader, document));
    if (masks?.size) return [document!, masks];
  }
  throw noChange(key);
}

/** Gives the set's rows without one locale's change. */
function withoutChange({ model, base, mine }: SetDocument, locale: string, keepsDraft: boolean): StoredRow[] {
  const isDropped = (row: StoredRow): boolean => row.locale === locale && !(keepsDraft && row._draft);
  const [kept, restored] = [mine.filter((row) => !isDropped(row)), base.filter(isDropped)];
  const shared = sharedFields(model);
  const twinIn = (rows: StoredRow[], { _draft }: StoredRow): StoredRow | undefined =>
    rows.find((row) => row._draft === _draft);
  // A deleted locale comes back with the shared fields of the others. An edit's shared fields were part of that edit.
  const wasDeleted = !mine.some((row) => row.locale === locale);
  const follow = (row: StoredRow, leaders: StoredRow[]): StoredRow => {
    const leader = twinIn(leaders, row);
    if (!leader || !differs(shared, row, leader)) return row;
    const levelled = { ...row, ...valuesOf(shared, leader) };
    const original = base.find((one) => one.locale === row.locale && one._draft === row._draft);
    return original && original.publishedAt === row.publishedAt && !differs(model.stored, original, levelled)
      ? original
      : levelled;
  };
  return wasDeleted
    ? [...kept, ...restored.map((row) => follow(row, kept))]
    : [...kept.map((row) => follow(row, restored)), ...restored];
}

export async function dropChange(engine: Engine, setId: number, options: DropOptions): Promise<void> {
  const { db } = engine;
  const { type, documentId, locale, action } = options;
  if (!engine.models.has(type)) {
    // The type has left the schemas, so its staged rows are of no use and go with the set.
    const where = 'change_set = ? and type = ? and document_id = ?';
    await touchSet(db, setId);
    if (
      (
        await db.write(`delete from mortise_change_set_documents where ${where} returning id`, [
          setId,
          type,
          documentId,
        ])
      ).length > 0
    )
      return;
    throw noChange(options);
  }
  const [document, masks] = await openDocument(new Reader(engine, options.guard, setId), setId, options);
  const { model, base } = document;
  const changes = rowChanges(model, base, document.mine).filter(
    (change) =>
      (!locale || !model.localized || change.locale === locale) &&
      change.action === (action ?? change.action) &&
      masks.has(change.locale),
  );
  if (changes.length === 0) throw noChange(options, locale);
  let rows = document.mine;
  for (const one of new Set(changes.map((change) => change.locale)))
    rows = withoutChange({ ...document, mine: rows }, one, action === 'publish' || action === 'unpublish');
  for (const { locale: dropped } of changes.filter(({ status }) => status === 'draft'))
    db.queue('delete from mortise_translations where change_set = ? and type = ? and document_id = ? and locale = ?', [
      setId,
      type,
      documentId,
      dropped,
    ]);
  if (rowChanges(model, base, rows).length > 0) return restage(engine, setId, { model, documentId, base, rows });
  unstageDocument(db, setId, model, documentId);
  await touchSet(db, setId);
}

/** Turns a caller's value into a stored one, as a write would. */
async function storedValue(
  call: { engine: Engine; model: Model; guard: Guard | undefined },
  row: StoredRow,
  { path, fields }: RowConflict,
  value: unknown,
): Promise<unknown> {
  const field = (fields.at(-1) as StoredMergeField | undefined)?.stored;
  if (field?.name === path) {
    const data = { [path]: value };
    const applied = await applyData(call, row, { callerData: data, data, merge: true }, await fieldsToWrite(call, row));
    if (applied.inverseEdits.length === 0) value = applied.row[path];
    else refuse([path], 'can be put in another order here, but its links are changed with an update in the set');
  } else if (field?.kind === 'scalar' && !isPassword(field) && path.endsWith(field.name)) {
    const { read, expected } = SCALARS[field.type];
    value = value === null ? null : (read(value) ?? refuse([path], `must be ${expected}`));
  } else refuse([path], 'takes "mine" or "theirs" and no value. You can edit the document in the set afterwards');
  const problem =
    field.kind === 'scalar' && !isPassword(field) && value !== null && scalarProblem(field, value, !row._draft);
  return problem ? refuse([path], problem) : value;
}

export async function resolveConflict(engine: Engine, setId: number, options: ResolveOptions): Promise<void> {
  const { guard, path, take, value } = options;
  const reader = new Reader(engine, guard, setId);
  const [document, masks] = await openDocument(reader, setId, options);
  const { model, mine, theirs } = document;
  let plan = planDocument(model, document);
  if (path !== undefined) {
    if ((take === undefined) === (value === undefined) || ![undefined, 'mine', 'theirs'].includes(take))
      throw new errors.ValidationError('Give either take, which is "mine" or "theirs", or a value.');
    const status = model.draftAndPublish ? options.status : undefined;
    const found = plan.conflicts.filter(
      (one) =>
        one.path === path &&
        one.status === (status ?? one.status) &&
        (!options.locale ||
          !model.localized ||
          one.locale === options.locale ||
          model.fields.get(path.split('.')[0]!)?.shared) &&
        masks.has(one.locale) &&
        reader.maskOfConflict({ model, locale: one.locale, mask: masks.get(one.locale)! }, one),
    );
    const conflict = found[0];
    if (!conflict)
      throw new errors.NotFoundError(
        `This document has no conflict at "${path}". Review the set to see its conflicts.`,
      );
    if (found.some(({ locale }) => locale !== conflict.locale))
      throw new errors.ValidationError(`Several locales have a conflict at "${path}". Give the locale.`);
    const { locale } = conflict;
    const row = (versionsIn(model, mine, locale).draft ?? versionsIn(model, theirs, locale).draft)!;
    // Keeping what is outside only takes a change back, which needs no permission to write.
    const writable = take === 'theirs' || path === WHOLE_ROW || (await reader.permitted(model, 'update', row, true));
    if (
      !writable ||
      !allowsPath(
        writable,
        (conflict.fields as StoredMergeField[]).map(({ stored }) => stored),
      )
    )
      throw new errors.ForbiddenError(`You may not change ${path} in this ${model.uid}.`);
    const scope = { id: setId, readOnly: true, publish: false };
    const choice: Resolution = take ?? {
      value: await withChangeSet(scope, () => storedValue({ engine, model, guard }, row, conflict, value)),
    };
    plan = planDocument(model, document, { resolution: { ...conflict, choice } });
  }
  // Choosing a side writes nothing of one's own, so the change stays its author's.
  const { userId, tokenId } = document.authors['']!;
  const author = { ...currentActor(), userId: userId ?? undefined, tokenId: tokenId ?? undefined };
  await runAs(value === undefined ? author : currentActor(), () =>
    restage(engine, setId, { model, documentId: document.documentId, base: plan.nextBase, rows: plan.rows }),
  );
}
