// Keeps the baselines in step with each change to a localized document.
import { currentSetId } from '../change-sets/overlay.ts';
import { changedFields } from '../compare/difference.ts';
import type { Engine } from '../engine.ts';
import { selectRevisions, type RawRevision } from '../revisions/read.ts';
import type { Model, StoredRow, Values } from '../schema/model.ts';
import { readDocument } from '../storage/rows.ts';
import type { Change } from '../storage/save.ts';
import { isEditable } from '../write/call.ts';
import { deleteBaselines, findBaseline, readBaselines, saveBaseline } from './baselines.ts';
import { fieldsWithOtherText, localizedText, localizedTextFields } from './localized-text.ts';

const MOST_REVISIONS_SEARCHED = 200;

/** The source is the default locale or, in a document that lacks it, the first one. The drafts must be in order of id. */
export const sourceAmong = <Row extends { locale: string }>(drafts: readonly Row[], usual: string): Row | undefined =>
  drafts.find(({ locale }) => locale === usual) ?? drafts[0];

/** Changes a translation's baseline. `edit` gets that baseline and the source's text of today. */
export async function editBaseline(
  { db }: Engine,
  model: Model,
  { source, locale }: { source: StoredRow; locale: string },
  edit: (baseline: Values, current: Values) => Values,
): Promise<void> {
  const key = { documentId: source.documentId, locale, sourceLocale: source.locale };
  const known = findBaseline(await readBaselines(db, model, [source.documentId]), locale, source.locale);
  const current = localizedText(model, source);
  const old = known?.text ?? current;
  const text = edit(old, current);
  // A set always notes what its translator saw, since the source may change outside it before the merge.
  if (currentSetId() !== undefined) {
    const former = known?.former && !known.mergedFrom ? known.former : old;
    saveBaseline(db, model, { ...key, text, former }, 'replace');
  } else if (fieldsWithOtherText(text, current).length > 0) saveBaseline(db, model, { ...key, text }, 'replace');
  else if (known) deleteBaselines(db, model, key);
}

export const withFieldsOf = (values: Values, names: readonly string[], other: Values): Values => ({
  ...values,
  ...Object.fromEntries(names.map((name) => [name, other[name]])),
});

async function noteSourceChange({ db }: Engine, model: Model, before: StoredRow, others: StoredRow[]): Promise<void> {
  const { documentId, locale: sourceLocale } = before;
  const text = localizedText(model, before);
  // A new baseline in a set would cover an older one of the live site.
  const known = currentSetId() === undefined ? [] : await readBaselines(db, model, [documentId]);
  for (const { locale } of others)
    if (!findBaseline(known, locale, sourceLocale))
      saveBaseline(db, model, { documentId, locale, sourceLocale, text }, 'keep');
}

/** A merge takes over the baseline that its set noted, and a revert puts the former one back. */
async function carryBaseline(
  { db }: Engine,
  { model, merge }: Change,
  { documentId, locale }: StoredRow,
): Promise<void> {
  const { changeSet, isRevert } = merge!;
  for (const one of await readBaselines(db, model, [documentId], [isRevert ? 0 : changeSet])) {
    if (one.locale !== locale || !one.former) continue;
    if (!isRevert) saveBaseline(db, model, { ...one, mergedFrom: changeSet }, 'replace');
    else if (one.mergedFrom === changeSet)
      saveBaseline(db, model, { ...one, text: one.former, former: null, mergedFrom: null }, 'replace');
  }
}

/** Lists the recent revisions of all locales that have the row's status, newest first. */
export function historyOf({ db }: Engine, model: Model, row: StoredRow): Promise<RawRevision[]> {
  const key = [row.documentId, model.uid, row._draft ? 'draft' : 'published'];
  return selectRevisions(db, 'document_id = ? and type = ? and status = ?', key, MOST_REVISIONS_SEARCHED);
}

/** Finds the revision of the source that was current at a revision of a translation. */
export function sourceAt(history: readonly RawRevision[], source: string, at: RawRevision): RawRevision | undefined {
  const sources = history.filter(({ locale }) => locale === source);
  if (at.action === 'import') return sources.at(-1);
  return sources.find(({ revisionId, callId }) => revisionId < at.revisionId || (callId && callId === at.callId));
}

/** Finds in the history what the source said when a translation first had this text. */
async function sourceTextThen(
  engine: Engine,
  model: Model,
  row: StoredRow,
  source: string,
): Promise<Values | undefined> {
  const history = await historyOf(engine, model, row);
  const text = localizedText(model, row);
  const first = history.findLast(
    ({ locale, snapshot }) =>
      locale === row.locale && fieldsWithOtherText(text, localizedText(model, snapshot)).length === 0,
  );
  const then = first && sourceAt(history, source, first);
  return then && localizedText(model, then.snapshot);
}

async function track(engine: Engine, change: Change, after: StoredRow): Promise<void> {
  const { model, before, action, merge, versions } = change;
  const edited = fieldsWithOtherText(localizedText(model, before ?? {}), localizedText(model, after));
  if (before && edited.length === 0 && !merge) return;
  const rows = versions ?? (await readDocument(engine.db, model, after.documentId));
  const others = rows.filter((row) => isEditable(model, row) && row.locale !== after.locale);
  if (others.length === 0) return;
  const drafts = [...others, after].sort((a, b) => a.id - b.id);
  const source = sourceAmong(drafts, (await engine.locales()).default)!;
  if (source === after)
    return before && edited.length > 0 ? noteSourceChange(engine, model, before, others) : undefined;
  if (merge && action !== 'restore') return carryBaseline(engine, change, after);

  const translation = { source, locale: after.locale };
  if (action === 'restore' || action === 'discard') {
    const then = await sourceTextThen(engine, model, after, source.locale);
    return editBaseline(engine, model, translation, (baseline) => then ?? baseline);
  }
  if (before)
    await editBaseline(engine, model, translation, (baseline, current) => withFieldsOf(baseline, edited, current));
  else if (change.changeSet) await editBaseline(engine, model, translation, (_, current) => current);
}

/** This listener costs nothing for a document with one locale, or for a change that leaves the localized text alone. */
export function trackTranslations(engine: Engine, change: Change): Promise<void> | undefined {
  const { model, before, after, action, merge, versions } = change;
  const row = (after ?? before)!;
  if (!model.localized || !isEditable(model, row)) return undefined;
  if (!after) {
    deleteBaselines(engine.db, model, row);
    return undefined;
  }
  if (versions?.every(({ locale }) => locale === row.locale) || (action === 'import' && !before)) return undefined;
  const mayMatter = merge || !before || changedFields(localizedTextFields(model), before, after).length > 0;
  return mayMatter ? track(engine, change, after) : undefined;
}
