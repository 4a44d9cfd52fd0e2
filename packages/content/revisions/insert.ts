import type { Database } from '../../database/index.ts';
import type { Actor } from '../../utils/index.ts';
import { currentSetId, keyInSet } from '../change-sets/overlay.ts';
import { isSecret, type Model, type StoredRow } from '../schema/model.ts';
import { takeId } from '../storage/ids.ts';
import type { ChangeAction } from '../storage/save.ts';
import { needsChunks, storeChunks } from './snapshots.ts';

const COLUMNS =
  'type, document_id, locale, status, action, version, created_at, via, user_id, token_id, source, call_id, snapshot';
const MARKS = COLUMNS.replace(/\w+/g, '?');

export async function insertRevision(
  db: Database,
  model: Model,
  action: ChangeAction,
  row: StoredRow,
  actor: Actor,
): Promise<void> {
  for (const field of model.declared) if (isSecret(field)) row = { ...row, [field.name]: null };
  const json = JSON.stringify(row);
  const snapshot = needsChunks(json) ? await storeChunks(db, keyInSet(row.documentId), json) : json;
  const document = [model.uid, row.documentId, row.locale, row._draft ? 'draft' : 'published'];
  const { via, userId = null, tokenId = null, name = null, callId = null } = actor;
  const values = [...document, action, row._version, Date.now(), via, userId, tokenId, name, callId, snapshot];
  const setId = currentSetId();
  if (setId === undefined) {
    values.push(actor.merge ? JSON.stringify(actor.merge) : null);
    return db.queue(`insert into mortise_revisions (${COLUMNS}, merged_from) values (${MARKS}, ?)`, values);
  }
  // On PostgreSQL the insert takes the id itself, which saves a round trip.
  const [id, ids] =
    db.dialect.name === 'sqlite'
      ? ['?', [await takeId(db, 'mortise_revisions')]]
      : [`nextval(pg_get_serial_sequence('mortise_revisions', 'id'))`, []];
  db.queue(`insert into mortise_change_set_revisions (id, change_set, ${COLUMNS}) values (${id}, ?, ${MARKS})`, [
    ...ids,
    setId,
    ...values,
  ]);
}
