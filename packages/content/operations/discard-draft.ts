import { changedFields } from '../compare/difference.ts';
import { restoreLinkOrder } from '../storage/link-order.ts';
import { draftedInverseFields } from '../storage/pending-links.ts';
import { lockDocument } from '../storage/rows.ts';
import { editableRow, type Call } from '../write/call.ts';
import { discardLinks } from '../write/inverse-links.ts';
import { copySharedFields } from '../write/related-rows.ts';
import { revertedTo, saveReverted } from '../write/revert.ts';
import type { DocumentParams, Written, WrittenRow } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

/** Sets the draft back to what is published, with the links that were changed from its side. */
export async function discardDraft(call: Call, params: DocumentParams): Promise<Written> {
  requireDrafts(call);
  const { engine, model } = call;
  const targets = await lockTargets(call, 'update', params, ({ _draft }) => !_draft, draftedInverseFields(model));
  const drafts: WrittenRow[] = [];
  for (const published of targets.rows) {
    // One locale's discard may have changed the shared fields of the next.
    const versions = drafts.length > 0 ? await lockDocument(engine.db, model, targets.documentId) : targets.versions;
    const draft = editableRow(model, versions, published.locale);
    const after = draft
      ? await revertedTo(call, draft, published)
      : { ...published, id: 0, publishedAt: null, _draft: true };
    if (changedFields(model.stored, after, published).length === 0) after.updatedAt = published.updatedAt;
    const written = await saveReverted(call, 'discard', draft, after);
    const saved = written.row;
    restoreLinkOrder(engine.db, model, draft, saved, published._version);
    await copySharedFields(call, saved, changedFields(model.stored, draft ?? saved, saved), versions);
    await discardLinks(call, saved, targets.pending);
    drafts.push(written);
  }
  return { documentId: targets.documentId, rows: drafts };
}
