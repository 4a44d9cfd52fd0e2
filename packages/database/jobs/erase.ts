import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import type { Definitions } from './definitions.ts';
import { nameOf, toJob, type JobRow } from './table.ts';

const BATCH = 50;
/** On PostgreSQL a row can commit this long after the time that it records. */
const LATE_MS = 5000;

export interface ErasedDocument {
  documentId: string;
  isMentionedIn(text: string): boolean;
}

/**
 * Searches the jobs for an erased document, and gives the step that clears them in the erasure's transaction. A finished
 * job is removed. One that has yet to finish is cancelled and emptied, unless its `onErase` gives it a new input.
 */
export async function prepareErasure(
  db: Database,
  definitions: Definitions,
  erased: ErasedDocument,
): Promise<() => Promise<void>> {
  const found = new Set<number>();
  const search = async (condition: string, params: SqlValue[], pause?: () => Promise<void>): Promise<void> => {
    for (let after = 0; ; await pause?.()) {
      // Jobs that are taken in batches hold no content.
      const rows = await db.select<JobRow>(
        `select * from mortise_jobs where id > ? and state <> 'batched' ${condition} order by id limit ${BATCH}`,
        [after, ...params],
      );
      for (const { id, key, title, input, checkpoint, output, progress, error } of rows)
        if ([key, title, input, checkpoint, output, progress, error].some((text) => text && erased.isMentionedIn(text)))
          found.add(id);
      if (rows.length < BATCH) return;
      after = rows.at(-1)!.id;
    }
  };
  const unlessMentioning = (text: string | null): string | null => (text && erased.isMentionedIn(text) ? null : text);
  const startedAt = Date.now();
  await search('', [], nextTurn);

  return async () => {
    await search('and coalesce(updated_at, created_at) > ?', [startedAt - LATE_MS]);
    for (const id of found) {
      const [row] = await db.select<JobRow>(`select * from mortise_jobs where id = ?${db.dialect.forUpdate}`, [id]);
      if (!row) continue;
      const name = nameOf(row.queue);
      const input =
        row.due_at === null ? undefined : definitions.single.get(name)?.onErase?.(toJob(row), erased.documentId);
      if (row.due_at === null) db.queue('delete from mortise_jobs where id = ?', [id]);
      else if (input !== undefined)
        db.queue(
          'update mortise_jobs set title = ?, input = ?, checkpoint = null, progress = null, error = null where id = ?',
          [unlessMentioning(row.title), JSON.stringify(input), id],
        );
      else
        db.queue(
          `update mortise_jobs set state = 'cancelled', due_at = null, claim = null, expires_at = ?, updated_at = ?,
             key = ?, title = null, input = 'null', checkpoint = null, output = null, progress = null, error = ? where id = ?`,
          [definitions.expiryOf(name), Date.now(), unlessMentioning(row.key), ERASED, id],
        );
    }
  };
}

export const ERASED = 'The job was stopped, because a document that it held has been erased for good.';
