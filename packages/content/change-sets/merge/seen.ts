// A merge may publish what was changed outside its set only if the merger's own review showed that change.
import type { Database, SqlValue } from '../../../database/index.ts';
import { currentActor } from '../../../utils/index.ts';

function keyOf(setId: number): SqlValue[] {
  const { userId = 0, tokenId = 0 } = currentActor();
  return [setId, userId, tokenId];
}

/** Gives the outside changes that the current actor's reviews have shown. */
export async function seenChanges(db: Database, setId: number): Promise<Set<string>> {
  const [row] = await db.select<{ seen: string }>(
    'select seen from mortise_change_set_reviews where change_set = ? and user_id = ? and token_id = ?',
    keyOf(setId),
  );
  return new Set(row?.seen.split(' '));
}

/** Adds what one page of a review shows. `all` has the outside changes of the whole set, and any others are forgotten. */
export async function noteSeenChanges(
  db: Database,
  setId: number,
  shown: readonly string[],
  all: readonly string[],
): Promise<void> {
  if (shown.length === 0) return;
  const seen = await seenChanges(db, setId);
  if (shown.every((change) => seen.has(change))) return;
  for (const change of shown) seen.add(change);
  await db.write(
    `insert into mortise_change_set_reviews (change_set, user_id, token_id, seen) values (?, ?, ?, ?)
     on conflict (change_set, user_id, token_id) do update set seen = excluded.seen`,
    [...keyOf(setId), all.filter((change) => seen.has(change)).join(' ')],
  );
}
