// Plans every document of a merge or a revert, and throws unless all of it can go ahead. Nothing is written.
import { errors, pacer } from '../../../utils/index.ts';
import type { Engine } from '../../engine.ts';
import type { StoredRow } from '../../schema/model.ts';
import { sharedFields, valuesOf } from '../../write/call.ts';
import { defaultsOf } from '../../write/items.ts';
import { checkWritable } from '../../write/permissions.ts';
import type { ChangeSet } from '../sets.ts';
import type { Claims } from './claims.ts';
import { Inspector, masksOf, type Masks, type Problem } from './inspect.ts';
import { loadDocuments, type SetDocument } from './load.ts';
import { planDocument, WHOLE_ROW } from './plan.ts';
import { Reader } from './reader.ts';
import { seenChanges } from './seen.ts';
import { Spool } from './spool.ts';
import { editedAfterPublish, placeOf } from './summary.ts';
import type { Address, DocumentKey, MergeOptions, MergeResult, RevertOptions, SetConflict } from './types.ts';
import { rowChanges, withoutRepeatedDeletes, type RowChange } from './versions.ts';

const MOST_NAMED = 10;
const MOST_SKIPPED = 100;

type Remarks = Omit<MergeResult, 'callId' | 'documents'>;

export type MergeRequest = MergeOptions & RevertOptions & { isRevert?: boolean };

export interface PlannedDocument extends DocumentKey, Pick<SetDocument, 'id' | 'authors'> {
  /** These are the document's live rows before the merge and after it. */
  before: StoredRow[];
  after: StoredRow[];
  /** These are the rows that the set wants. Only what finds their links is kept. */
  wanted: Pick<StoredRow, 'id' | 'locale' | '_draft' | '_links'>[];
  wasChangedOutside: boolean;
  /** The caller may read each locale that changes, and so may be told which document was refused. */
  isReadable: boolean;
}

const nameOf = ({ type, documentId, locale }: Address): string =>
  `${type} ${documentId}${locale ? ` (${locale})` : ''}`;

async function requirePermission(
  reader: Reader,
  document: SetDocument,
  masks: Masks,
  change: RowChange,
): Promise<void> {
  const { model, documentId, theirs } = document;
  const { action, locale, before, after } = change;
  const isAboutOutcome = action === 'create' || action === 'publish';
  const needed = action === 'unpublish' ? 'publish' : action;
  const writable = await reader.permitted(model, needed, (isAboutOutcome ? after : before)!, isAboutOutcome);
  let reason = writable ? undefined : `You may not ${action} it.`;
  if (writable && (action === 'create' || action === 'update'))
    try {
      const start = before ?? { ...defaultsOf(model), ...(theirs[0] && valuesOf(sharedFields(model), theirs[0])) };
      checkWritable(model, start, after!, writable);
    } catch (error) {
      const isNamed = masks.get(locale) === true;
      reason = isNamed ? (error as Error).message.split(' Leave')[0] : 'You may not change one of its fields.';
    }
  if (!reason) return;
  const what = masks.has(locale) ? nameOf({ type: model.uid, documentId, locale }) : 'a document that you may not read';
  throw new errors.ForbiddenError(`The change set changes ${what}. ${reason} Nothing was changed.`);
}

/** Names the first few things that the caller may read, and says whether there are others. */
function listOf(named: string[], hasHidden: boolean): string {
  const more = named.length > MOST_NAMED ? [`There are ${named.length - MOST_NAMED} more.`] : [];
  const hidden = hasHidden ? ['Something that you may not read is affected. Ask someone who may.'] : [];
  return [...named.slice(0, MOST_NAMED), ...more, ...hidden].join('\n');
}

function refuse(problems: Problem[], outcome: string): never {
  const shown = problems.filter(({ isHidden }) => !isHidden);
  const named = shown.map((problem) => `${nameOf(problem)}: ${problem.message}`);
  const Refusal = problems.every(({ outsideChange }) => outsideChange) ? errors.ConflictError : errors.ValidationError;
  throw new Refusal(`${outcome}\n${listOf(named, shown.length < problems.length)}`, {
    problems: shown.slice(0, MOST_NAMED).map(({ isHidden: _isHidden, outsideChange: _state, ...problem }) => problem),
  });
}

export async function checkMerge(
  engine: Engine,
  set: ChangeSet,
  keys: readonly DocumentKey[],
  { guard, publish, isRevert, skipConflicts, expectedVersion, outsideChanges }: MergeRequest,
): Promise<{ planned: Spool<PlannedDocument>; claims: Claims; outsideChanges: string[]; remarks: Remarks }> {
  const outcome = `The change set was not ${isRevert ? 'reverted' : 'merged'}, and nothing was changed.`;
  const unknown = keys.find(({ type }) => !engine.models.has(type));
  if (unknown)
    throw new errors.ConflictError(`${outcome} It changes ${unknown.type}, and this server has no schema for that.`);
  const reader = new Reader(engine, guard, isRevert ? undefined : set.id);
  const inspector = new Inspector(reader, (await engine.locales()).codes, { publish, isRevert, skipConflicts });
  const [planned, pause] = [new Spool<PlannedDocument>(), pacer()];
  const conflicts = { shown: [] as SetConflict[], named: [] as string[], hasHidden: false };
  const remarks: Remarks = skipConflicts ? { skipped: [] } : {};

  for await (const batch of loadDocuments(engine, set, isRevert ? 'revert' : 'merge', keys)) {
    const documents: PlannedDocument[] = [];
    for (const document of batch) {
      const { id, model, documentId, authors, base, mine, theirs } = document;
      const masks = await masksOf(reader, document);
      const plan = inspector.inspect(document, masks);
      for (const change of guard ? withoutRepeatedDeletes(plan.changes) : [])
        await requirePermission(reader, document, masks, change);
      for (const change of isRevert || publish ? [] : plan.changes)
        if (editedAfterPublish(document, masks, change).length > 0)
          remarks.editedAfterPublish = (remarks.editedAfterPublish ?? 0) + 1;
      // A plan that skips conflicts has none, so they are found in one that does not.
      for (const conflict of skipConflicts ? planDocument(model, document, { isRevert }).conflicts : []) {
        const { locale, status, path } = conflict;
        const place = placeOf(document, masks, locale);
        if (place && reader.maskOfConflict(place, conflict) && remarks.skipped!.length < MOST_SKIPPED)
          remarks.skipped!.push({ type: model.uid, documentId, locale: locale || null, status, path });
        else remarks.skippedMore = true;
      }
      for (const conflict of plan.conflicts) {
        const { locale, path } = conflict;
        const place = placeOf(document, masks, locale);
        if (!place || !reader.maskOfConflict(place, conflict)) {
          conflicts.hasHidden = true;
          continue;
        }
        const what =
          path === WHOLE_ROW ? 'one side removed it, and the other changed it' : `both sides changed ${path}`;
        conflicts.named.push(`${nameOf({ type: model.uid, documentId, locale })}: ${what}.`);
        if (conflicts.shown.length < MOST_NAMED)
          conflicts.shown.push(await reader.conflict(place, documentId, conflict));
      }
      const wanted = mine.map((row) => ({ id: row.id, locale: row.locale, _draft: row._draft, _links: row._links }));
      const wasChangedOutside = rowChanges(model, base, theirs).length > 0;
      const after = plan.rows.map(({ _links, ...row }) => row);
      const isReadable = plan.changes.every(({ locale }) => masks.has(locale));
      const key = { id, type: model.uid, documentId };
      documents.push({ authors, before: theirs, after, wanted, wasChangedOutside, isReadable, ...key });
      await pause();
    }
    await planned.add(documents);
  }

  if (conflicts.named.length > 0 || conflicts.hasHidden) {
    const advice = isRevert
      ? 'It conflicts with later edits. Take those back first, or skip the conflicts to revert the rest.'
      : 'It conflicts with edits made outside it. Resolve each conflict, or drop its change.';
    throw new errors.ConflictError(`${outcome} ${advice}\n${listOf(conflicts.named, conflicts.hasHidden)}`, {
      conflicts: conflicts.shown,
    });
  }
  const seen = new Set(outsideChanges ?? (expectedVersion === undefined ? [] : await seenChanges(engine.db, set.id)));
  const found = await inspector.problems(pause);
  const problems = found.filter(({ outsideChange }) => !outsideChange || !seen.has(outsideChange));
  if (problems.length > 0) refuse(problems, outcome);
  return {
    planned,
    remarks,
    claims: inspector.claims,
    outsideChanges: found.map(({ outsideChange }) => outsideChange!),
  };
}
