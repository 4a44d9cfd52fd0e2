import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Content } from 'mortise-cms/internal';
import type { OtherChange } from './dry-run.ts';
import type { PlannedWrite } from './writes.ts';

/** The rows here are the stored ones, since a caller may write what they cannot read. */
interface Findings {
  before: readonly Content.StoredRow[];
  after: readonly Content.StoredRow[];
  changes: readonly Content.Difference[];
  alsoChanges: readonly OtherChange[] | undefined;
}

/** Collects the stored values that the write replaces in one locale, and those that it copies from another version. */
function storedValues(
  { type: { model }, changedStatus }: PlannedWrite,
  locale: string,
  { before, after }: Findings,
): unknown[] {
  const version = (rows: Findings['before'], isDraft: boolean): Content.StoredRow | undefined =>
    rows.find((row) => row.locale === locale && row._draft === isDraft);
  const isPublish = changedStatus === 'published' && version(after, false) !== undefined;
  return [true, false].map((isDraft) => {
    const [was, is, other] = [version(before, isDraft), version(after, isDraft), version(before, !isDraft)];
    if (!was && !is) return null;
    const values = model.declared.flatMap(({ name, shared }) => {
      // Publishing another locale puts the same shared values live, which leaves the outcome as it was approved.
      if (isPublish) return isDraft || !shared ? [[name, was?.[name]]] : [];
      if (isDeepStrictEqual(was?.[name] ?? null, is?.[name] ?? null)) return [];
      const source = was || !shared ? other : before.find((row) => row._draft === isDraft);
      return [[name, was?.[name], isDeepStrictEqual(is?.[name], source?.[name]) ? source?.[name] : null]];
    });
    return values.length > 0 || !was !== !is ? [Boolean(was), values] : null;
  });
}

/**
 * Makes a digest that changes when the previewed change does, and not when other fields or locales do. It covers what the
 * write starts from rather than what it makes, which may differ on each run, as new ids and times do.
 */
export function approvalDigest(write: PlannedWrite, findings: Findings): string {
  const { changes, alsoChanges = [] } = findings;
  const inverseLinks = changes.filter(({ path }) => {
    const field = write.type.model.fields.get(path.split('.')[0]!);
    return field?.kind === 'relation' && field.owningField;
  });
  const created = new Set(alsoChanges.flatMap(({ action, documentId }) => (action === 'create' ? [documentId] : [])));
  const otherDocuments = alsoChanges
    .filter(({ documentId }) => documentId !== write.documentId && !created.has(documentId))
    .map((change) => JSON.stringify(change))
    .sort();
  const values = (write.locales ?? [write.locale ?? '']).flatMap((locale) => storedValues(write, locale, findings));
  return hash('sha256', JSON.stringify([values, inverseLinks, otherDocuments]), 'base64url');
}
