// A schema change must also convert the index of links and the revisions, which lie outside the type's table.
import { quoteName, type Database } from '../../database/index.ts';
import {
  deleteRevisions,
  loadSnapshot,
  needsChunks,
  isChunkList,
  removeUnusedChunks,
  storeChunks,
} from '../revisions/snapshots.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { indexLinks } from '../storage/links.ts';
import { scanRows } from '../storage/rows.ts';
import type { Converter } from './convert.ts';
import type { Step } from './plan.ts';

const BATCH = 500;
const DELETE_BATCH = 10_000;
/** "0" follows "/", so this is every relation that starts with the uid. */
export const OF_TYPE = `relation >= ? || '/' and relation < ? || '0'`;

export const dropLinks = (db: Database, uid: string): void =>
  db.queue(`delete from mortise_links where ${OF_TYPE}`, [uid, uid]);

/** Notes by document when each link was made and whether it is pending, so that the rebuilt index keeps both. */
export async function setLinksAside(db: Database, uid: string, table: string): Promise<void> {
  await db.write(
    `create table mortise_old_links (document_id text, target text, linked_at bigint, draft_pending integer, live_pending integer,
       primary key (document_id, target))`,
  );
  await db.write(
    `insert into mortise_old_links select t.document_id, l.target, min(l.linked_at),
       max(case when t._draft then l.pending else 0 end), max(case when t._draft then 0 else l.pending end)
     from mortise_links l join ${quoteName(table)} t on t.id = l.row_id where ${OF_TYPE} group by t.document_id, l.target`,
    [uid, uid],
  );
  dropLinks(db, uid);
}

export async function rebuildLinks(db: Database, model: Model): Promise<void> {
  for await (const rows of scanRows(db, model)) for (const row of rows) indexLinks(db, model, row.id, undefined, row);
  await db.write(
    `update mortise_links set linked_at = old.linked_at,
       pending = case when t._draft then old.draft_pending else old.live_pending end
     from mortise_old_links old, ${quoteName(model.table)} t
     where ${OF_TYPE} and t.id = mortise_links.row_id and old.document_id = t.document_id and old.target = mortise_links.target`,
    [model.uid, model.uid],
  );
  await db.write('drop table mortise_old_links');
}

export async function dropRevisions(db: Database, uid: string): Promise<void> {
  const batch = `id in (select id from mortise_revisions where type = ? limit ${DELETE_BATCH})`;
  while ((await deleteRevisions(db, batch, [uid])) > 0);
}

/** An old value that has no equal under the new schema is set aside in `_former`, and a restore leaves its field alone. */
export function convertSnapshot(converter: Converter, step: Step, stored: StoredRow): StoredRow {
  const former = { ...stored._former };
  const converted = converter.row(step, stored, (name, value) => (former[name] = value));
  return Object.keys(former).length > 0 ? { ...converted, _former: former } : converted;
}

export async function convertRevisions(
  db: Database,
  converter: Converter,
  step: Step,
  table: string = 'mortise_revisions',
): Promise<void> {
  const isLive = table === 'mortise_revisions';
  const chunkKey = isLive ? 'document_id' : `change_set || ':' || document_id as document_id`;
  const [from, to] = [step.from!, step.to!];
  const rechunked = new Set<string>();
  for (let last: number | undefined = 0; last !== undefined;) {
    const rows: { id: number; document_id: string; snapshot: string }[] = await db.select(
      `select id, ${chunkKey}, snapshot from ${table} where id > ? and type = ? order by id limit ${BATCH}`,
      [last, from.uid],
    );
    for (const { id, document_id: documentId, snapshot } of rows) {
      const json = (await loadSnapshot(db, documentId, snapshot))!;
      const converted = convertSnapshot(converter, step, JSON.parse(json) as StoredRow);
      const text = JSON.stringify(converted);
      if (text === json && from.uid === to.uid) continue;
      // The chunks of a set's revisions go when the set does.
      if (isChunkList(snapshot) && isLive) rechunked.add(documentId);
      db.queue(`update ${table} set type = ?, locale = ?, snapshot = ? where id = ?`, [
        to.uid,
        converted.locale,
        needsChunks(text) ? await storeChunks(db, documentId, text) : text,
        id,
      ]);
    }
    last = rows[BATCH - 1]?.id;
  }
  for (const documentId of rechunked) await removeUnusedChunks(db, documentId);
}
