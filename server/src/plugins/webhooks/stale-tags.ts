import { documentTag, everyDocumentTag, remember, typeTag, type Content, type Core } from 'mortise-cms/internal';
import type { WebhookStore } from './store.ts';

export const CACHE_STALE = 'cache.stale';

/** A transaction names this many documents of a type, and after that the tag that stands for all of them. */
const NAMED_DOCUMENTS = 20;

/** Gives a change listener that announces the cache tags which a change to live content has made stale. */
export function announceStaleTags(
  { db }: Core.Strapi,
  store: WebhookStore,
): (change: Content.Change) => Promise<void> | void {
  const announced = new WeakMap<object, Map<string, Set<string>>>();
  return ({ model: { uid }, documentId, before, after }) => {
    if ((after ?? before)!._draft) return;
    const level = db.current!;
    const byType = remember(announced, level.outermost, () => new Map<string, Set<string>>());
    const tags = remember(byType, uid, () => new Set<string>());
    const tag = tags.size < NAMED_DOCUMENTS ? documentTag(uid, documentId) : everyDocumentTag(uid);
    if (tags.has(tag)) return;
    tags.add(tag);
    // A savepoint that rolls back takes the message with it.
    level.onRollback.push(() => tags.delete(tag));
    return store.announce(CACHE_STALE, { uid, tags: [typeTag(uid), tag] });
  };
}
