// Shows a caller what a set changes, and what would stop its merge.
import { remember } from '../../../utils/index.ts';
import { changedFields } from '../../compare/difference.ts';
import type { Engine } from '../../engine.ts';
import { accessOf, surelyAllows } from '../../guard/access.ts';
import type { Guard } from '../../guard/guard.ts';
import { maskOf } from '../../guard/mask.ts';
import { UNMERGED_STATES, type ChangeSet } from '../sets.ts';
import { stagedKeys } from '../staged.ts';
import { Inspector, masksOf, type Inspected, type Masks, type Problem } from './inspect.ts';
import { authorOf, loadDocuments, pacer, type Purpose, type SetDocument } from './load.ts';
import { planDocument } from './plan.ts';
import { Reader, type Place } from './reader.ts';
import { noteSeenChanges } from './seen.ts';
import type { DocumentKey, Review, ReviewOptions, SetChange, SetConflict, SetProblem, TypeAction } from './types.ts';
import { differs, rowChanges, versionsIn, withoutRepeatedDeletes } from './versions.ts';

const DEFAULT_LIMIT = 25;
/** A review lists this many of the whole set's conflicts, and as many problems. */
const MOST_LISTED = 100;

const keyOf = ({ type, documentId }: DocumentKey): string => `${type} ${documentId}`;

const placeOf = ({ model }: SetDocument, masks: Masks, locale: string): Place | undefined =>
  masks.has(locale) ? { model, locale, mask: masks.get(locale)! } : undefined;

function outcomeOf(document: SetDocument, purpose: Purpose): Inspected {
  const plan =
    purpose === 'record'
      ? { rows: document.mine, nextBase: document.base, conflicts: [], changedOutside: [] }
      : planDocument(document.model, document, { isRevert: purpose === 'revert' });
  return { ...plan, changes: rowChanges(document.model, document.theirs, plan.rows) };
}

async function changesOf(reader: Reader, document: SetDocument, masks: Masks, purpose: Purpose): Promise<SetChange[]> {
  const { model, documentId, theirs } = document;
  const { changes } = outcomeOf(document, purpose);
  const shown: SetChange[] = [];
  for (const { action, locale, before, after } of withoutRepeatedDeletes(changes)) {
    const place = placeOf(document, masks, locale);
    if (!place) continue;
    const author = authorOf(document, (after ?? before)!);
    const address = { type: model.uid, documentId, locale: locale || null };
    const change: SetChange = { ...address, action, author, ...(await reader.compare(place, before, after)) };
    const { draft, published } = versionsIn(model, theirs, locale);
    const isLeftToMerge = purpose === 'merge' && model.draftAndPublish && action === 'update';
    if (isLeftToMerge && differs(model.declared, published, draft))
      change.alsoPublishes = await reader.compare(place, published, draft);
    shown.push(change);
  }
  return shown;
}

/** Gives a function for each conflict that the caller may know of, since showing the values can take queries. */
const conflictsOf = (
  reader: Reader,
  document: SetDocument,
  masks: Masks,
  { conflicts }: Inspected,
): (() => Promise<SetConflict>)[] =>
  conflicts.flatMap((conflict) => {
    const place = placeOf(document, masks, conflict.locale);
    const isShown = place && reader.maskOfConflict(place, conflict);
    return isShown ? () => reader.conflict(place, document.documentId, conflict) : [];
  });

const readsWhole = ({ model }: SetDocument, masks: Masks, { changes }: Inspected): boolean =>
  changes.every(({ locale, before, after }) => {
    const mask = masks.get(locale);
    return (
      mask === true ||
      (mask && changedFields(model.declared, before, after).every((field) => maskOf(mask, field) === true))
    );
  });

/** What stops a plain merge stops one with `publish` too, and is listed once. */
function distinctProblems(ofMerge: Problem[], ofPublish: Problem[]): SetProblem[] {
  const found = new Map<string, SetProblem>();
  for (const [stops, problems] of [['merge', ofMerge] as const, ['publish', ofPublish] as const])
    for (const { isHidden, outsideChange: _state, ...problem } of problems)
      if (!isHidden) remember(found, JSON.stringify(problem), () => ({ ...problem, stops }));
  return [...found.values()];
}

export async function reviewSet(engine: Engine, set: ChangeSet, options: ReviewOptions): Promise<Review> {
  const { guard, start = 0, limit = DEFAULT_LIMIT } = options;
  const purpose = UNMERGED_STATES.includes(set.state) ? 'merge' : 'record';
  const reader = new Reader(engine, guard, purpose === 'merge' ? set.id : undefined);
  const { codes } = await engine.locales();
  const [plain, publishing] = [new Inspector(reader, codes, {}), new Inspector(reader, codes, { publish: true })];
  const actions = { create: 0, update: 0, delete: 0, publish: 0, unpublish: 0 };
  const counts = { documents: 0, changes: 0, ...actions, conflicts: 0, problems: 0, blocked: 0 };
  const summary = { counts, types: {} as Review['types'], conflicts: [] as SetConflict[], readsAll: true };
  const listed: (DocumentKey & { hasConflict: boolean })[] = [];
  const pause = pacer();

  // 1. Go through the whole set for the counts, the conflicts and the problems.
  for await (const batch of loadDocuments(engine, set, purpose, await stagedKeys(engine.db, set.id)))
    for (const document of batch) {
      const { model, documentId } = document;
      const masks = await masksOf(reader, document);
      const outcome = purpose === 'merge' ? plain.inspect(document, masks) : outcomeOf(document, purpose);
      if (purpose === 'merge') publishing.inspect(document, masks, model.draftAndPublish ? undefined : outcome);
      const changes = withoutRepeatedDeletes(outcome.changes).filter(({ locale }) => masks.has(locale));
      const conflicts = conflictsOf(reader, document, masks, outcome);
      summary.readsAll &&= readsWhole(document, masks, outcome);
      await pause();
      if (changes.length + conflicts.length === 0) continue;
      for (const { action } of changes) counts[action]++;
      counts.changes += changes.length;
      counts.conflicts += conflicts.length;
      summary.types[model.uid] = (summary.types[model.uid] ?? 0) + 1;
      for (const show of conflicts.slice(0, MOST_LISTED - summary.conflicts.length))
        summary.conflicts.push(await show());
      listed.push({ type: model.uid, documentId, hasConflict: conflicts.length > 0 });
    }
  const [ofMerge, ofPublish] = [await plain.problems(pause), await publishing.problems(pause)];
  const problems = distinctProblems(ofMerge, ofPublish);
  const problemsByDocument = new Map<string, SetProblem[]>();
  for (const problem of problems) remember(problemsByDocument, keyOf(problem), () => []).push(problem);
  const isBlocked = (one: (typeof listed)[number]): boolean => one.hasConflict || problemsByDocument.has(keyOf(one));
  Object.assign(counts, {
    documents: listed.length,
    problems: problems.length,
    blocked: listed.filter(isBlocked).length,
  });

  // 2. Work out the differences of one page.
  const matching = listed.filter(
    (one) =>
      one.type === (options.type ?? one.type) &&
      one.documentId === (options.documentId ?? one.documentId) &&
      (!options.blocked || isBlocked(one)),
  );
  const documents: Review['documents'] = [];
  for await (const batch of loadDocuments(engine, set, purpose, matching.slice(start, start + limit)))
    for (const document of batch) {
      const key = { type: document.model.uid, documentId: document.documentId };
      const masks = await masksOf(reader, document);
      const conflicts = conflictsOf(reader, document, masks, outcomeOf(document, purpose));
      documents.push({
        ...key,
        changes: await changesOf(reader, document, masks, purpose),
        conflicts: await Promise.all(conflicts.map((show) => show())),
        problems: problemsByDocument.get(keyOf(key)) ?? [],
      });
      await pause();
    }

  const seen = ofPublish.flatMap(({ isHidden, outsideChange }) => (isHidden ? [] : (outsideChange ?? [])));
  if (limit > 0) await noteSeenChanges(engine.db, set.id, seen);
  return {
    version: set.version,
    documents,
    total: matching.length,
    ...summary,
    problems: problems.slice(0, MOST_LISTED),
  };
}

export async function readsEveryChange(engine: Engine, set: ChangeSet, guard: Guard | undefined): Promise<boolean> {
  const types = await engine.db.select<{ type: string }>(
    'select distinct type from mortise_change_set_documents where change_set = ?',
    [set.id],
  );
  const models = types.flatMap(({ type }) => engine.models.get(type) ?? []);
  if (models.every((model) => surelyAllows(accessOf(guard, 'read', model), 'all', undefined))) return true;
  return (await reviewSet(engine, set, { guard, limit: 0 })).readsAll;
}

export async function actionsOf(
  engine: Engine,
  set: ChangeSet,
  { publish, revert }: { publish?: boolean; revert?: boolean },
): Promise<TypeAction[]> {
  const found = new Map<string, TypeAction>();
  const pause = pacer();
  for await (const batch of loadDocuments(
    engine,
    set,
    revert ? 'revert' : 'merge',
    await stagedKeys(engine.db, set.id),
  ))
    for (const document of batch) {
      const { model, theirs } = document;
      const { rows } = planDocument(model, document, { publish, isRevert: revert });
      for (const { action } of rowChanges(model, theirs, rows))
        found.set(`${model.uid} ${action}`, { uid: model.uid, action });
      await pause();
    }
  return [...found.values()];
}
