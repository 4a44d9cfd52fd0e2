import { changedFields, type Content } from 'mortise-cms/internal';

/** One locale and status of a document must return to `revision`, or be removed if there is none. */
export interface Target {
  locale: string;
  isEditable: boolean;
  revision: Content.RawRevision | undefined;
}

export type Plan =
  | { verdict: 'undo'; targets: Target[] }
  | { verdict: 'unchanged' }
  | { verdict: 'expired' }
  /** `by` is missing after an import, which leaves no revision. */
  | { verdict: 'conflict'; by: Content.RawRevision | undefined };

type State = Map<string, Content.RawRevision | undefined>;
type Row = Content.StoredRow | undefined;

const keyOf = ({ locale, _draft }: Content.StoredRow): string => `${locale} ${_draft}`;
export const isRemoval = ({ action }: { action: string }): boolean => action === 'delete' || action === 'unpublish';

/** Publishing the same values again is a change too, since sites show and sort by its date. */
const isSame = (model: Content.Model, a: Row, b: Row): boolean =>
  a && b
    ? changedFields(model.declared, a, b).length === 0 && (!model.draftAndPublish || a.publishedAt === b.publishedAt)
    : a === b;

/** Finds the state before revision `from`. A removal and an import's first revision both hold the earlier state. */
function stateBefore(trail: readonly Content.RawRevision[], from: number): State {
  const earlier = trail.filter((revision) => revision.revisionId < from && !isRemoval(revision));
  const state: State = new Map();
  for (const revision of trail) {
    const key = keyOf(revision.snapshot);
    if (revision.revisionId < from || state.has(key)) continue;
    const holdsIt = isRemoval(revision) || revision.action === 'import';
    state.set(key, holdsIt ? revision : earlier.find(({ snapshot }) => keyOf(snapshot) === key));
  }
  return state;
}

/**
 * Decides how to take the revisions `own` out of a document. A change that others made in between or afterwards is a
 * conflict, unless it ended in a state that the document had already been in, as an earlier undo does.
 */
export function planUndo(
  model: Content.Model,
  trail: readonly Content.RawRevision[],
  own: readonly number[],
  rows: readonly Content.StoredRow[],
): Plan {
  const base = stateBefore(trail, own[0]!);
  const keys = [...base.keys()];
  const differences = (a: State, b: State): string[] =>
    keys.filter((key) => !isSame(model, a.get(key)?.snapshot, b.get(key)?.snapshot));
  const state = new Map(base);
  const seen = [base];
  const isNew = (): boolean => seen.every((earlier) => differences(earlier, state).length > 0);
  const ownIds = new Set(own);
  let other: Content.RawRevision | undefined;
  let conflicting: Content.RawRevision | undefined;
  for (const revision of trail) {
    if (revision.revisionId < own[0]! || revision.action === 'import') continue;
    const key = keyOf(revision.snapshot);
    const isOwn = ownIds.has(revision.revisionId);
    if (isOwn && revision.action === 'update' && !state.get(key)) return { verdict: 'expired' };
    if (isOwn && other && isNew()) conflicting = other;
    state.set(key, isRemoval(revision) ? undefined : revision);
    if (isOwn) seen.push(new Map(state));
    other = isOwn ? undefined : revision;
  }
  if (other && isNew()) conflicting = other;

  const rowAt = (key: string): Row => rows.find((row) => keyOf(row) === key);
  if (keys.some((key) => rowAt(key)?._version !== state.get(key)?.version))
    return { verdict: 'conflict', by: undefined };
  const changed = differences(base, state);
  if (changed.length === 0) return { verdict: 'unchanged' };
  if (conflicting) return { verdict: 'conflict', by: conflicting };
  const targets = changed.map((key): Target => {
    const { locale, _draft } = (base.get(key) ?? state.get(key))!.snapshot;
    return { locale, isEditable: _draft === model.draftAndPublish, revision: base.get(key) };
  });
  return { verdict: 'undo', targets };
}
