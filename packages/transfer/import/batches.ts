import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Values } from '../../content/index.ts';
import { MEGABYTE } from '../../utils/index.ts';
import type { Job } from './job.ts';

export interface Entity {
  id: number;
  data: Values;
}

export const BATCH_ROWS = 200;
const BATCH_CHARACTERS = 2 * MEGABYTE;

/** A type's entities in the order of their ids. `condition` is SQL about the staged entity `e`. */
export function* batchesOf({ scratch }: Job, uid: string, condition: string = 'true'): Generator<Entity[]> {
  const sql = `select l.text from entities e cross join lines l on l.id = e.line
    where e.type = ? and e.id > ? and ${condition} order by e.id`;
  for (let last = 0; ;) {
    const batch: Entity[] = [];
    let characters = 0;
    for (const { text } of scratch.each<{ text: string }>(sql, uid, last))
      if (batch.push(JSON.parse(text) as Entity) === BATCH_ROWS || (characters += text.length) > BATCH_CHARACTERS)
        break;
    if (batch.length === 0) return;
    last = batch.at(-1)!.id;
    yield batch;
  }
}

/** Writes are queued without waiting. This lets them drain, brings out their errors, and lets a signal through. */
export async function catchUp({ site }: Job): Promise<void> {
  await site.db.select('select 1');
  await nextTurn();
}
