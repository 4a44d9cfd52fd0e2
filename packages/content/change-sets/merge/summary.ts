// Goes through a whole set for what a review says about all of it: the counts, the conflicts and the problems.
import { hash } from 'node:crypto';
import { inspect } from 'node:util';
import { LRUCache } from 'lru-cache';
import { MINUTE_MS, remember } from '../../../utils/index.ts';
import { changedFields } from '../../compare/difference.ts';
import type { Engine } from '../../engine.ts';
import { maskOf } from '../../guard/mask.ts';
import type { ChangeSet } from '../sets.ts';
import { stagedKeys } from '../staged.ts';
import { Inspector, masksOf, type Inspected, type Masks, type Problem } from './inspect.ts';
import { loadDocuments, pacer, type Purpose, type SetDocument } from './load.ts';
import { planDocument } from './plan.ts';
import type { Place, Reader } from './reader.ts';
import type { DocumentKey, Review, SetConflict, SetProblem } from './types.ts';
import { rowChanges, withoutRepeatedDeletes } from './versions.ts';

/** Only the summary of a set with more documents than this is kept for its further pages. */
const LARGE_SET = 500;
const KEPT_DOCUMENTS = 100_000;

export interface Summary {
  totals: Pick<Review, 'counts' | 'types' | 'conflicts' | 'problems' | 'readsAll'>;
  /** These are the documents that the caller sees, in order. */
  listed: (DocumentKey & { isBlocked: boolean })[];
  problemsByDocument: ReadonlyMap<string, SetProblem[]>;
  /** These name the states of each document's drafts that were changed outside the set. */
  outsideChanges: ReadonlyMap<string, string[]>;
}

/** A review lists this many of the whole set's conflicts, and as many problems. */
const MOST_LISTED = 100;

export const keyOf = ({ type, documentId }: DocumentKey): string => `${type} ${documentId}`;

export const placeOf = ({ model }: SetDocument, masks: Masks, locale: string): Place | undefined =>
  masks.has(locale) ? { model, locale, mask: masks.get(locale)! } : undefined;

export function outcomeOf(document: SetDocument, purpose: Purpose): Inspected {
  const plan =
    purpose === 'record'
      ? { rows: document.mine, nextBase: document.base, conflicts: [], changedOutside: [] }
      : planDocument(document.model, document, { isRevert: purpose === 'revert' });
  return { ...plan, changes: rowChanges(document.model, document.theirs, plan.rows) };
}

/** Gives a function for each conflict that the caller may know of, since showing the values can take queries. */
export const conflictsOf = (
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

async function summarise(reader: Reader, set: ChangeSet, purpose: Purpose): Promise<Summary> {
  const { engine } = reader;
  const { codes } = await engine.locales();
  const [plain, publishing] = [new Inspector(reader, codes, {}), new Inspector(reader, codes, { publish: true })];
  const actions = { create: 0, update: 0, delete: 0, publish: 0, unpublish: 0 };
  const counts = { documents: 0, changes: 0, ...actions, conflicts: 0, problems: 0, blocked: 0 };
  const summary = { counts, types: {} as Review['types'], conflicts: [] as SetConflict[], readsAll: true };
  const listed: Summary['listed'] = [];
  const pause = pacer();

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
      listed.push({ type: model.uid, documentId, isBlocked: conflicts.length > 0 });
    }
  const [ofMerge, ofPublish] = [await plain.problems(pause), await publishing.problems(pause)];
  const problems = distinctProblems(ofMerge, ofPublish);
  const problemsByDocument = new Map<string, SetProblem[]>();
  for (const problem of problems) remember(problemsByDocument, keyOf(problem), () => []).push(problem);
  for (const one of listed) one.isBlocked ||= problemsByDocument.has(keyOf(one));
  Object.assign(counts, {
    documents: listed.length,
    problems: problems.length,
    blocked: listed.filter(({ isBlocked }) => isBlocked).length,
  });

  const outsideChanges = new Map<string, string[]>();
  for (const problem of ofPublish)
    if (problem.outsideChange && !problem.isHidden)
      remember(outsideChanges, keyOf(problem), () => []).push(problem.outsideChange);
  return {
    totals: { ...summary, problems: problems.slice(0, MOST_LISTED) },
    listed,
    problemsByDocument,
    outsideChanges,
  };
}

const kept = new WeakMap<Engine, LRUCache<string, Promise<Summary>>>();

/**
 * A large set's summary is kept until the set, one of its live documents or the caller's grants change. Only a write to
 * another document, such as one that takes a unique value, goes unnoticed, for a minute. A merge never relies on it.
 */
export async function summaryOf(reader: Reader, set: ChangeSet, purpose: Purpose): Promise<Summary> {
  const { engine, guard } = reader;
  const [live] = await engine.db.select<{ documents: number; revisions: number }>(
    `select count(*) as documents, sum((select count(*) from mortise_revisions r
       where r.document_id = d.document_id and r.id + 0 > d.last_revision)) as revisions
     from mortise_change_set_documents d where d.change_set = ?`,
    [set.id],
  );
  if (live!.documents <= LARGE_SET || engine.db.inTransaction()) return summarise(reader, set, purpose);
  const types = [...engine.models.values()].filter(({ kind }) => kind !== 'component');
  const grants = guard && [guard.hidesPrivate, ...types.map((model) => guard.grants('read', model))];
  const unabridged = { depth: null, maxArrayLength: null, maxStringLength: null };
  const key = hash('sha256', inspect([set.id, set.version, purpose, live, grants], unabridged));
  const summaries = remember(
    kept,
    engine,
    () => new LRUCache({ maxSize: KEPT_DOCUMENTS, ttl: MINUTE_MS, ttlAutopurge: true }),
  );
  const summary = summaries.get(key) ?? summarise(reader, set, purpose);
  if (!summaries.has(key)) summaries.set(key, summary, { size: live!.documents });
  summary.catch(() => summaries.delete(key));
  return summary;
}
