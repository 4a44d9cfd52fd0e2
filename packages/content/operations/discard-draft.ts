import type { StoredRow } from '../schema/model.ts';
import { restoreLinkOrder } from '../storage/link-order.ts';
import { draftedInverseFields } from '../storage/pending-links.ts';
import { lockDocument } from '../storage/rows.ts';
import { workingRow, type Call } from '../write/call.ts';
import { saveWithHooks } from '../write/hooks.ts';
import { discardLinks } from '../write/inverse-links.ts';
import { changedFields, shareWithLocales } from '../write/knock-on.ts';
import { revertedTo } from '../write/revert.ts';
import type { DocumentParams, Written } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

/** Sets the draft back to what is published, with the links that were changed from its side. */
export async function discardDraft(call: Call, params: DocumentParams): Promise<Written> {
  requireDrafts(call);
  const { engine, model } = call;
  const targets = await lockTargets(call, 'update', params, ({ _draft }) => !_draft, draftedInverseFields(model));
  const drafts: StoredRow[] = [];
  for (const published of targets.rows) {
    // One locale's discard may have changed the shared fields of the next.
    const versions = drafts.length > 0 ? await lockDocument(engine.db, model, targets.documentId) : targets.versions;
    const draft = workingRow(model, versions, published.locale);
    const after = draft
      ? await revertedTo(call, draft, published)
      : { ...published, id: 0, publishedAt: null, _draft: true };
    if (changedFields(model.stored, after, published).length === 0) after.updatedAt = published.updatedAt;
    const saved = await saveWithHooks(call, 'discard', draft, after);
    restoreLinkOrder(engine.db, model, draft, saved, published._version);
    await shareWithLocales(call, saved, changedFields(model.stored, draft ?? saved, saved), versions);
    await discardLinks(call, saved, targets.pending);
    drafts.push(saved);
  }
  return { documentId: targets.documentId, rows: drafts };
}
