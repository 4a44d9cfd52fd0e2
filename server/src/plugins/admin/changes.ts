import {
  itemsOf,
  modelOfItem,
  populateEverything,
  remember,
  type AuditEntry,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import { convertBlocks, MarkdownConverter } from '../../shared/markdown/index.ts';
import { documentName, titleField } from './names.ts';
import type { VersionChange } from './shapes/activity.ts';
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

/** Prepares values for a comparison on screen, in which a link shows as its target's title. */
function forDisplay(view: Content.View, model: Content.Model, values: Content.Values): Content.Values {
  const valueOf = (field: Content.StoredField, value: unknown): unknown => {
    if (field.kind === 'scalar' || field.kind === 'morph') return value;
    const items = itemsOf(value).map((item) => {
      if (field.kind === 'relation') return item[titleField(view.across(field))] ?? item.documentId;
      const inner = modelOfItem(field, item)!;
      return { ...(field.zone && { component: inner.uid }), ...forDisplay(view.inside(field, inner), inner, item) };
    });
    if (field.kind === 'relation') return items.map(String).join('\n');
    // Items are keyed by position, so that a change inside one item is shown as only that.
    return field.many ? Object.fromEntries(items.map((item, index) => [index + 1, item])) : items[0];
  };
  const present = model.declared.filter(({ name, attribute }) =>
    attribute.type === 'blocks' ? Boolean(values[name]) : itemsOf(values[name]).length > 0,
  );
  return Object.fromEntries(present.map((field) => [field.name, valueOf(field, values[field.name])]));
}

/** Reads a revision's values. The revision of a removal holds the state before it, and has no state after it. */
export async function valuesAt(
  { content }: Core.Strapi,
  guard: Content.Guard,
  uid: string,
  revisionId: number | null,
  side: 'before' | 'after' = 'after',
  converter?: MarkdownConverter,
): Promise<Content.Values | null> {
  const view = content.view(uid, guard);
  const populate = populateEverything(view, (field) =>
    field.kind === 'morph' ? { fields: 'documentId' } : field.kind === 'relation' && !field.owningField,
  );
  const revision = revisionId && (await content.revisions.get(revisionId, { populate }, guard));
  if (!revision || (side === 'after' && isRemoval(revision))) return null;
  const { document } = revision;
  await convertBlocks(view.model, [document], converter);
  return forDisplay(view, view.model, document);
}

/** Lists each changed version with its values before and after, as far as the guard allows. */
export async function changesOf(
  strapi: Core.Strapi,
  guard: Content.Guard,
  documents: readonly Content.ChangedDocument[],
): Promise<VersionChange[]> {
  const changes: VersionChange[] = [];
  const converter = new MarkdownConverter();
  for (const { type, revisionIds } of documents) {
    const name = await documentName(strapi, guard, type, revisionIds.at(-1)!);
    const versions = new Map<string, Content.ListedRevision[]>();
    for (const id of name ? revisionIds : []) {
      const revision = await strapi.content.revisions.get(id, { fields: 'id' }, guard);
      if (revision) remember(versions, `${revision.locale} ${revision.status}`, () => []).push(revision);
    }
    for (const revisions of versions.values()) {
      const [first, last] = [revisions[0]!, revisions.at(-1)!];
      const before = isRemoval(first)
        ? await valuesAt(strapi, guard, type, first.revisionId, 'before', converter)
        : await valuesAt(strapi, guard, type, first.previousId, 'after', converter);
      const after = await valuesAt(strapi, guard, type, last.revisionId, 'after', converter);
      const action = isRemoval(last) ? last.action : first.action;
      changes.push({ ...name!, locale: last.locale, status: last.status, action, before, after });
    }
  }
  return changes;
}
