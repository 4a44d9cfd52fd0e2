import { remember, type AuditEntry, type Content, type Core } from 'mortise-cms/internal';
import { Differences, populateForComparison } from './difference/fields.ts';
import { authorNames, changedDocumentName, documentName } from './names.ts';
import type { DocumentChange, VersionChange } from './shapes/activity.ts';
import { isRemoval } from './undo/plan.ts';

/** An audit entry's time is at most this much later than its revision's. */
const LAG_MS = 1000;

export async function revisionScopeOf(
  strapi: Core.Strapi,
  { documents: [change], callId, at }: AuditEntry,
): Promise<Content.RevisionScope | undefined> {
  return change && (callId ? { callId } : scopeByTime(strapi, change, Date.parse(at)));
}

/** Entries that the first release stored may lack a call id. Each is one change, whose revision was written just before it. */
async function scopeByTime(
  { content }: Core.Strapi,
  { documentId, action }: AuditEntry['documents'][number],
  until: number,
): Promise<Content.RevisionScope | undefined> {
  const near = { documentId, action, since: until - LAG_MS, until };
  // A delete removes the draft and the published version, and each has an entry.
  if (action === 'delete') return { ...near, until: until + LAG_MS };
  const [touched] = await content.storage.changedDocuments(near, Number.MAX_SAFE_INTEGER, 1);
  const revision = touched && (await content.revisions.get(touched.revisionIds.at(-1)!, { fields: 'id' }));
  return revision && { ...near, since: Date.parse(revision.createdAt) };
}

/** Reads a revision's values. The revision of a removal holds the state before it, and has no state after it. */
export async function valuesAt(
  { content }: Core.Strapi,
  guard: Content.Guard,
  uid: string,
  revisionId: number | null,
  side: 'before' | 'after' = 'after',
): Promise<Content.Values | null> {
  const populate = populateForComparison(content.view(uid, guard));
  const revision = revisionId && (await content.revisions.get(revisionId, { populate }, guard));
  return !revision || (side === 'after' && isRemoval(revision)) ? null : revision.document;
}

/** Lists each changed document with the difference in each of its versions, as far as the guard allows. */
export async function changesOf(
  strapi: Core.Strapi,
  guard: Content.Guard,
  documents: readonly Content.ChangedDocument[],
): Promise<DocumentChange[]> {
  const changes: DocumentChange[] = [];
  const differences = new Differences({ strapi, guard });
  for (const document of documents) {
    const { type, revisionIds } = document;
    const name = await changedDocumentName(strapi, guard, document);
    if (!name) continue;
    const byVersion = new Map<string, Content.ListedRevision[]>();
    for (const id of revisionIds) {
      const revision = await strapi.content.revisions.get(id, { fields: 'id' }, guard);
      if (revision) remember(byVersion, `${revision.locale} ${revision.status}`, () => []).push(revision);
    }
    const versions: VersionChange[] = [];
    for (const revisions of byVersion.values()) {
      const [first, last] = [revisions[0]!, revisions.at(-1)!];
      const before = isRemoval(first)
        ? await valuesAt(strapi, guard, type, first.revisionId, 'before')
        : await valuesAt(strapi, guard, type, first.previousId);
      const after = await valuesAt(strapi, guard, type, last.revisionId);
      versions.push({
        locale: last.locale,
        status: last.status,
        action: isRemoval(last) ? last.action : first.action,
        author: last.author && (await authorNames(strapi, [last.author]))(last.author),
        title: (await documentName(strapi, guard, type, last.revisionId))?.title,
        fields: await differences.ofDocuments(type, before, after),
      });
    }
    changes.push({ ...name, versions });
  }
  return changes;
}
