import type { OpenDocument, Values } from '#api';
import { useCallback, useState } from 'react';
import { merge, type Merged, type Resolution } from '../../../../../packages/content/compare/merge.ts';
import { isSame, toForm, withValue } from './values.ts';

/** These saves got no reply. They share a key, so the server writes at most one of them. */
export interface Attempts {
  key: string;
  sent: Values[];
}

export interface Edits {
  /** The edits were made to this document. */
  source: OpenDocument;
  base: Values;
  values: Values;
  attempts?: Attempts;
  /** The form has taken over what others saved after this version. */
  followedSince?: number;
}

export interface Draft extends Edits {
  isDirty: boolean;
  set: (path: string, value: unknown) => void;
  update: (change: (now: Edits) => Partial<Edits>) => void;
  /** Takes a newer document, and keeps the edits. */
  rebase: (document: OpenDocument, options?: RebaseOptions) => void;
  /** Takes a newer document, and drops the edits. */
  reset: (document: OpenDocument) => void;
}

interface RebaseOptions {
  /** These values were saved as the newer document, so only the edits that were made since are kept. */
  sent?: Values;
  resolutions?: Record<string, Resolution>;
}

export const versionOf = ({ saved }: OpenDocument): number => saved?.version ?? -1;

export const editedFields = ({ source, base, values }: Edits): string[] =>
  source.fields.map(({ name }) => name).filter((name) => !isSame(base[name], values[name]));

function startAt(source: OpenDocument, sent?: Values): Edits {
  const base = toForm(source.fields, source.values, sent);
  return { source, base, values: base };
}

export function rebased(edits: Edits, source: OpenDocument, options: RebaseOptions = {}): Edits & Merged {
  // An unsaved item must not be mistaken for one that someone else added, so items match by position only after the
  // admin's own save.
  const base = options.sent ?? edits.base;
  const { base: theirs } = startAt(source, base);
  return { source, base: theirs, ...merge(source.fields, { base, mine: edits.values, theirs }, options.resolutions) };
}

/** Holds the form's values. While there are no edits, they follow the document as it is reloaded. */
export function useDraft(latest: OpenDocument, copied?: Values): Draft {
  const [edits, setEdits] = useState<Edits>(() => {
    const start = startAt(latest);
    return { ...start, values: { ...start.values, ...copied } };
  });
  const isDirty = editedFields(edits).length > 0;
  if (!isDirty && versionOf(latest) > versionOf(edits.source))
    setEdits({ ...startAt(latest, edits.base), followedSince: edits.followedSince ?? versionOf(edits.source) });
  const update = useCallback<Draft['update']>((change) => setEdits((now) => ({ ...now, ...change(now) })), []);
  const set = useCallback<Draft['set']>(
    (path, value) => update(({ values }) => ({ values: withValue(values, path.split('.'), value) })),
    [update],
  );
  return {
    ...edits,
    isDirty,
    set,
    update,
    rebase: (document, options) => setEdits((now) => rebased(now, document, options)),
    reset: (document) => setEdits(startAt(document)),
  };
}
