import type { OpenDocument, Values } from '#api';
import { useCallback, useState } from 'react';
import { merge, type Merged } from '../../../../../packages/content/compare/merge.ts';
import { isSame, toForm, withValue } from './values.ts';

interface State {
  /** The edits were made to this document. */
  source: OpenDocument;
  base: Values;
  values: Values;
}

export interface Draft extends State {
  isDirty: boolean;
  set: (path: string, value: unknown) => void;
  fill: (values: Values) => void;
  /** Previews the result of `rebase`. */
  onTopOf: (document: OpenDocument) => Merged;
  /** Takes a newer document, and keeps the edits. With `sent`, it keeps only those made since that was saved. */
  rebase: (document: OpenDocument, sent?: Values) => void;
  /** Takes a newer document, and drops the edits. */
  reset: (document: OpenDocument) => void;
}

export const versionOf = ({ saved }: OpenDocument): number => saved?.version ?? -1;

function startAt(source: OpenDocument, sent?: Values): State {
  const base = toForm(source.fields, source.values, sent);
  return { source, base, values: base };
}

function rebased(state: State, source: OpenDocument, sent?: Values): State & Merged {
  // An unsaved item must not be mistaken for one that someone else added, so items match by position only after the
  // admin's own save.
  const { base: theirs } = startAt(source, sent ?? state.base);
  return { source, base: theirs, ...merge(source.fields, { base: sent ?? state.base, mine: state.values, theirs }) };
}

/** Holds the form's values. While there are no edits, they follow the document as it is reloaded. */
export function useDraft(latest: OpenDocument, copied?: Values): Draft {
  const [state, setState] = useState(() => {
    const start = startAt(latest);
    return { ...start, values: { ...start.values, ...copied } };
  });
  const isDirty = state.source.fields.some(({ name }) => !isSame(state.base[name], state.values[name]));
  if (!isDirty && versionOf(latest) > versionOf(state.source)) setState(startAt(latest, state.base));
  const set = useCallback(
    (path: string, value: unknown) =>
      setState((now) => ({ ...now, values: withValue(now.values, path.split('.'), value) })),
    [],
  );
  return {
    ...state,
    isDirty,
    set,
    fill: (values) => setState((now) => ({ ...now, values: { ...now.values, ...values } })),
    onTopOf: (document) => rebased(state, document),
    rebase: (document, sent) => setState((now) => rebased(now, document, sent)),
    reset: (document) => setState(startAt(document)),
  };
}
