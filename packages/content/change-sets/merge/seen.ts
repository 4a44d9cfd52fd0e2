// A merge may publish what was changed outside its set only if the merger's own review showed that change.
import type { Database, SqlValue } from '../../../database/index.ts';
import { currentActor } from '../../../utils/index.ts';

function keyOf(setId: number): SqlValue[] {
  const { userId = 0, tokenId = 0 } = currentActor();
  return [setId, userId, tokenId];
}

/** Gives the outside changes that the current actor's last review showed. */
export async function seenChanges(db: Database, setId: number): Promise<Set<string>> {
  const [row] = await db.select<{ seen: string }>(
    'select seen from mortise_change_set_reviews where change_set = ? and user_id = ? and token_id = ?',
    keyOf(setId),
  );
  return new Set(row?.seen.split(' '));
}

export async function noteSeenChanges(db: Database, setId: number, changes: readonly string[]): Promise<void> {
  if (changes.length === 0) return;
  const seen = await seenChanges(db, setId);
  if (changes.every((change) => seen.has(change))) return;
  await db.write(
    `insert into mortise_change_set_reviews (change_set, user_id, token_id, seen) values (?, ?, ?, ?)
     on conflict (change_set, user_id, token_id) do update set seen = excluded.seen`,
    [...keyOf(setId), changes.join(' ')],
  );
}
