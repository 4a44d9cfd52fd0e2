import { setTimeout as sleep } from 'node:timers/promises';
import { clearEntries, contentOfDetails, type Audit } from '../../audit/index.ts';
import type { EraseListener } from '../../content/index.ts';
import type { Database } from '../../database/index.ts';

/** Every node writes its finished calls within this time. */
const LATE_ENTRIES_MS = 250;

/** Takes an erased document's content out of the audit trail, and records the erasure there. */
export const eraseFromAudit =
  (db: Database, audit: Audit): EraseListener =>
  async (erasure) => {
    const { model, documentId } = erasure;
    await audit.flush();
    const only = (details: string): boolean => erasure.isMentionedIn(contentOfDetails(details));
    const matches = await erasure.search('mortise_audit', 'details', { only });
    const clear = async (): Promise<void> => clearEntries(db, documentId, await matches());
    return {
      async erase() {
        audit.recordErasure(model.uid, documentId);
        await clear();
      },
      async finish() {
        await sleep(LATE_ENTRIES_MS);
        await audit.flush();
        await db.transaction(clear);
      },
    };
  };
