// Goes through a whole set for what a review says about all of it: the counts, the conflicts and the problems.
import { hash } from 'node:crypto';
import { inspect } from 'node:util';
import { LRUCache } from 'lru-cache';
import { MINUTE_MS, pacer, remember } from '../../../utils/index.ts';
import { changedFields } from '../../compare/difference.ts';
import type { Engine } from '../../engine.ts';
import { maskOf } from '../../guard/mask.ts';
import type { ChangeSet } from '../sets.ts';
import { Inspector, masksOf, type Inspected, type Masks, type Notes, type Problem } from './inspect.ts';
import { loadDocuments, type Purpose, type SetDocument } from './load.ts';
import { planDocument } from './plan.ts';
import type { Place, Reader } from './reader.ts';
import type { DocumentKey, Review, SetConflict, SetProblem } from './types.ts';
import { rowChanges, versionsIn, withoutRepeatedDeletes, type RowChange } from './versions.ts';

/** Only the summary of a set with more documents than this is kept for its further pages. */
const LARGE_SET = 500;
const KEPT_DOCUMENTS = 100_000;
const FINDINGS_KEPT_MS = 30 * MINUTE_MS;
const BATCH = 100;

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

/** Names the fields that the set edited after this publishing, as far as the caller may read them. */
export function editedAfterPublish({ model, base, mine }: SetDocument, masks: Masks, change: RowChange): string[] {
  const mask = masks.get(change.locale);
  if (change.action !== 'publish' || !mask) return [];
  const { draft, published } = versionsIn(model, mine, change.locale);
  if (!draft || !published) return [];
  const edited = changedFields(model.declared, versionsIn(model, base, change.locale).draft, draft);
  return changedFields(edited, published, draft)
    .filter((field) => mask === true || maskOf(mask, field) === true)
    .map(({ name }) => name);
}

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

/** This is all that a summary needs of a document. */
interface Findings {
  actions: RowChange['action'][];
  editedAfterPublish: number;
  readsAll: boolean;
  /** There are notes for a plain merge, and for one with `publish`. */
  notes: Notes[];
}

/** The key is a document's stamp. Only documents without conflicts or problems of their own are in it. */
type KnownFindings = Map<string, Findings>;

/** Lists a set's documents in order. Each write to one, in the set or outside, adds a revision and so changes its stamp. */
const stampedKeys = ({ db }: Engine, setId: number): Promise<(DocumentKey & { stamp: string })[]> =>
  db.select(
    `select type, document_id as "documentId", id
       || ' ' || (select coalesce(max(r.id + 0), 0) from mortise_change_set_revisions r
         where r.change_set = d.change_set and r.document_id = d.document_id)
       || ' ' || (select coalesce(max(r.id + 0), 0) from mortise_revisions r where r.document_id = d.document_id) as stamp
     from mortise_change_set_documents d where change_set = ? order by id`,
    [setId],
  );

/** Reads only the documents that are not `known`, and adds what it finds there. */
async function summarise(reader: Reader, set: ChangeSet, purpose: Purpose, known?: KnownFindings): Promise<Summary> {
  const { engine } = reader;
  const { codes } = await engine.locales();
  const [plain, publishing] = [new Inspector(reader, codes, {}), new Inspector(reader, codes, { publish: true })];
  const actions = { create: 0, update: 0, delete: 0, publish: 0, unpublish: 0 };
  const counts = { documents: 0, changes: 0, ...actions, conflicts: 0, problems: 0, blocked: 0, editedAfterPublish: 0 };
  const summary = { counts, types: {} as Review['types'], conflicts: [] as SetConflict[], readsAll: true };
  const listed: Summary['listed'] = [];
  const pause = pacer();

  function count({ type, documentId }: DocumentKey, findings: Findings, conflicts: number): void {
    summary.readsAll &&= findings.readsAll;
    if (findings.actions.length + conflicts === 0) return;
    for (const action of findings.actions) counts[action]++;
    counts.changes += findings.actions.length;
    counts.conflicts += conflicts;
    counts.editedAfterPublish += findings.editedAfterPublish;
    summary.types[type] = (summary.types[type] ?? 0) + 1;
    listed.push({ type, documentId, isBlocked: conflicts > 0 });
  }

  async function examine(document: SetDocument, stamp: string): Promise<void> {
    const { model, documentId } = document;
    const masks = await masksOf(reader, document);
    const first = purpose === 'merge' ? plain.inspect(document, masks) : undefined;
    const both = first ? [first, publishing.inspect(document, masks, model.draftAndPublish ? undefined : first)] : [];
    const outcome = first ?? outcomeOf(document, purpose);
    const conflicts = conflictsOf(reader, document, masks, outcome);
    for (const show of conflicts.slice(0, MOST_LISTED - summary.conflicts.length)) summary.conflicts.push(await show());
    const findings = {
      actions: withoutRepeatedDeletes(outcome.changes).flatMap(({ locale, action }) =>
        masks.has(locale) ? action : [],
      ),
      editedAfterPublish: outcome.changes.filter((change) => editedAfterPublish(document, masks, change).length > 0)
        .length,
      readsAll: readsWhole(document, masks, outcome),
      notes: both.map(({ notes }) => notes),
    };
    count({ type: model.uid, documentId }, findings, conflicts.length);
    if (both.every((one) => !one.hasProblems && one.conflicts.length === 0)) known?.set(stamp, findings);
  }

  const keys = await stampedKeys(engine, set.id);
  for (let start = 0; start < keys.length; start += BATCH) {
    const batch = keys.slice(start, start + BATCH).map((key) => ({ findings: known?.get(key.stamp), ...key }));
    const unknown = batch.filter(({ findings }) => !findings);
    const loaded = new Map<string, SetDocument>();
    for await (const documents of loadDocuments(engine, set, purpose, unknown))
      for (const one of documents) loaded.set(keyOf({ type: one.model.uid, documentId: one.documentId }), one);
    for (const key of batch) {
      const { findings, stamp } = key;
      const document = loaded.get(keyOf(key));
      if (document) await examine(document, stamp);
      else if (findings) {
        findings.notes.forEach((notes, index) => (index === 0 ? plain : publishing).note(key, notes));
        count(key, findings, 0);
      }
      await pause();
    }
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

const cacheFor = <Value extends {}>(ttl: number): LRUCache<string, Value> =>
  new LRUCache({ maxSize: KEPT_DOCUMENTS, ttl, ttlAutopurge: true });

const kept = new WeakMap<Engine, LRUCache<string, Promise<Summary>>>();
const keptFindings = new WeakMap<Engine, LRUCache<string, KnownFindings>>();

/**
 * A large set's summary is kept until the set, one of its live documents or the caller's grants change. Only a write to
 * another document, such as one that takes a unique value, goes unnoticed, for a minute. A merge never relies on it.
 * What was found of each document is kept for longer, so that the next summary reads only those that have changed.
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
  const grants = guard && types.map((model) => guard.grants('read', model));
  const unabridged = { depth: null, maxArrayLength: null, maxStringLength: null };
  const view = [set.id, purpose, guard?.hidesPrivate, grants, (await engine.locales()).codes];
  const viewKey = hash('sha256', inspect(view, unabridged));
  const key = JSON.stringify([viewKey, set.version, live]);
  const summaries = remember(kept, engine, () => cacheFor<Promise<Summary>>(MINUTE_MS));
  const found = summaries.get(key);
  if (found) return found;

  // A grant's condition may be about other documents, whose changes no stamp shows.
  const hasConditions = grants?.flat().some(({ filters }) => filters);
  const findings = remember(keptFindings, engine, () => cacheFor<KnownFindings>(FINDINGS_KEPT_MS));
  if (!hasConditions && !findings.has(viewKey)) findings.set(viewKey, new Map(), { size: live!.documents });
  const summary = summarise(reader, set, purpose, findings.get(viewKey));
  summaries.set(key, summary, { size: live!.documents });
  summary.catch(() => summaries.delete(key));
  return summary;
}
