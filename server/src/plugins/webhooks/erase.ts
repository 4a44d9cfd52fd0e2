import { isRecord, type Content, type Database } from 'mortise-cms/internal';

const TABLE = 'mortise_webhook_deliveries';

/**
 * Drops the unsent messages about an erased document. Receivers must still hear that it is gone, and of changes to the
 * documents that link to it, so those messages stay and name it only by its ids.
 */
export async function eraseFromOutbox(db: Database, erasure: Content.Erasure): Promise<Content.EraseSteps> {
  const matches = await erasure.search(TABLE, 'body');
  const isErased = (value: unknown): value is Content.Values =>
    isRecord(value) && value.documentId === erasure.documentId;
  const onlyIds = (_key: string, value: unknown): unknown =>
    isErased(value) ? { id: value.id, documentId: value.documentId, locale: value.locale } : value;

  async function erase(): Promise<void> {
    const rows = await db.select<{ id: number; event: string; body: string; due_at: number | null }>(
      `select id, event, body, due_at from ${TABLE} where ${db.dialect.inList('id')}`,
      [db.dialect.list(await matches())],
    );
    for (const { id, event, body, due_at } of rows) {
      const message = JSON.parse(body) as Content.Values;
      const subject = message.entry ?? message.media;
      // A front end that is not told to drop a cached page would go on showing it.
      const isNeeded = subject ? !isErased(subject) || event.endsWith('.delete') : event === 'cache.revalidate';
      if (isNeeded && due_at !== null)
        db.queue(`update ${TABLE} set body = ? where id = ?`, [JSON.stringify(message, onlyIds), id]);
      else db.queue(`delete from ${TABLE} where id = ?`, [id]);
    }
  }
  return { erase };
}
