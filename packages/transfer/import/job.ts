import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Values } from '../../content/index.ts';
import { MEGABYTE } from '../../utils/index.ts';
import type { Report } from '../report.ts';
import type { Scope } from '../scope.ts';
import type { AdminIds, Site } from '../site.ts';
import type { StagedArchive } from './stage-archive.ts';

export interface ImportMode {
  /** Adds and updates documents, and deletes none. */
  merge?: boolean;
  /** Does everything but store files, and then rolls back. */
  dryRun?: boolean;
}

export interface ImportJob extends StagedArchive, ImportMode {
  site: Site;
  scope: Scope;
  report: Report;
  /** This is set once Strapi's admins are imported. */
  admins?: AdminIds;
}

/** Messages call what is being imported by this name. */
export const sourceName = ({ adminEntries }: ImportJob): string => (adminEntries ? "Strapi's database" : 'the archive');

export interface Entity {
  id: number;
  data: Values;
  /** An outdated translation has the text of its source from which it was made. */
  translatedFrom?: { sourceLocale: string; text: Values }[];
}

export const BATCH_ROWS = 200;
const BATCH_CHARACTERS = 2 * MEGABYTE;

/** Yields a type's entities by id. `condition` is SQL about the staged entity `e`. */
export function* batchesOf({ scratch }: ImportJob, uid: string, condition: string = 'true'): Generator<Entity[]> {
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

/** Waits for queued writes, throws their errors, and lets a signal through. */
export async function flushWrites({ site }: ImportJob): Promise<void> {
  await site.db.select('select 1');
  await nextTurn();
}
