// A merge looks at a document one locale at a time. This file has that view of its rows.
import { remember } from '../../../utils/index.ts';
import { changedFields } from '../../compare/difference.ts';
import type { MergeField } from '../../compare/merge.ts';
import type { Status } from '../../query/params.ts';
import type { Model, StoredField, StoredRow } from '../../schema/model.ts';
import { editableRow, publishedRow } from '../../write/call.ts';
import type { SetAction } from './types.ts';

/** In a type without drafts, the only row counts as the draft, since edits go to it. */
export type Versions = Partial<Record<Status, StoredRow>>;

/** Describes what happens to one row. `before` is absent for a new row, and `after` for a removed one. */
export interface RowChange {
  action: SetAction;
  locale: string;
  status: Status;
  before: StoredRow | undefined;
  after: StoredRow | undefined;
}

export const STATUSES = ['draft', 'published'] as const;

export const versionsIn = (model: Model, rows: readonly StoredRow[], locale: string): Versions => ({
  draft: editableRow(model, rows, locale),
  published: model.draftAndPublish ? publishedRow(rows, locale) : undefined,
});

export const rowsIn = (locales: readonly Versions[]): StoredRow[] =>
  locales.flatMap((versions) => STATUSES.flatMap((status) => versions[status] ?? []));

export function localesOf(...lists: (readonly StoredRow[])[]): string[] {
  const locales: string[] = [];
  for (const rows of lists) for (const { locale } of rows) if (!locales.includes(locale)) locales.push(locale);
  return locales.sort();
}

export const differs = (fields: readonly StoredField[], a: StoredRow | undefined, b: StoredRow | undefined): boolean =>
  a !== b && (!a || !b || changedFields(fields, a, b).length > 0);

/** A write that leaves every value as it was counts too, as one to the inverse side of a relation does. */
export const wasWritten = (model: Model, a: StoredRow | undefined, b: StoredRow | undefined): boolean =>
  a?._version !== b?._version || a?.publishedAt !== b?.publishedAt || differs(model.stored, a, b);

/** A merge with `publish` publishes a draft whose values the set changed, unless the set takes down its published row. */
export const isLeftToPublish = (model: Model, base: Versions, mine: Versions): boolean =>
  !(base.published && !mine.published) && differs(model.stored, base.draft, mine.draft);

/** Lists what turns one state of a document into another, in the order in which direct writes would do it. */
export function rowChanges(model: Model, from: readonly StoredRow[], to: readonly StoredRow[]): RowChange[] {
  return localesOf(from, to).flatMap((locale) => {
    const [was, is] = [versionsIn(model, from, locale), versionsIn(model, to, locale)];
    const isDeleted = !is.draft && !is.published;
    // A deleted draft goes last, so that it is the newest revision and the one that a restore brings back.
    return (isDeleted ? STATUSES.toReversed() : STATUSES).flatMap((status): RowChange[] => {
      const [before, after] = [was[status], is[status]];
      if (!wasWritten(model, before, after)) return [];
      const edit = !after ? 'delete' : before ? 'update' : 'create';
      const action = status === 'draft' || isDeleted ? edit : after ? 'publish' : 'unpublish';
      return [{ action, locale, status, before, after }];
    });
  });
}

/** A delete removes the draft and the published row, and people see that as one change. */
export const withoutRepeatedDeletes = (changes: readonly RowChange[]): RowChange[] =>
  changes.filter(({ action, locale }, index) => action !== 'delete' || changes[index + 1]?.locale !== locale);

export interface StoredMergeField extends MergeField {
  stored: StoredField;
}

const mergeFields = new WeakMap<Model['stored'], StoredMergeField[]>();

export const mergeFieldsOf = (model: Model): StoredMergeField[] =>
  remember(mergeFields, model.stored, () =>
    model.stored.map((stored): StoredMergeField => {
      const { name } = stored;
      if (stored.kind === 'scalar') return { stored, name, type: stored.type };
      if (stored.kind !== 'component') return { stored, name, many: stored.many, link: stored };
      const components = stored.components.map((inner) => ({ uid: inner.uid, fields: mergeFieldsOf(inner) }));
      return { stored, name, many: stored.many, components };
    }),
  );
