import type { Database, SqlValue } from '../../database/index.ts';
import type { Actor } from '../../utils/index.ts';
import { currentSetId, keyInSet } from '../change-sets/overlay.ts';
import { revisionSource } from '../change-sets/sources.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { intersect, type Mask } from '../guard/mask.ts';
import type { Status } from '../query/params.ts';
import { ALWAYS } from '../query/tree.ts';
import { maskForRow } from '../read/row-checks.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import type { ChangeAction } from '../storage/save.ts';
import { loadSnapshot } from './snapshots.ts';

/** A revision is one change to one row. Its snapshot is the state after the change or, for a removal, before it. */
export interface Revision {
  revisionId: number;
  type: string;
  documentId: string;
  locale: string | null;
  status: Status;
  action: ChangeAction;
  version: number;
  createdAt: string;
  via: Actor['via'];
  userId: number | null;
  tokenId: number | null;
  /** This names the tool, route or command. */
  source: string | null;
  callId: string | null;
  /** The merge or the revert of this change set wrote it, and the user and token above are those who asked for that. */
  changeSet?: number;
  isRevert?: boolean;
  /** This user or token made the change in that set. */
  author?: { userId: number | null; tokenId: number | null };
}

export interface RawRevision extends Revision {
  snapshot: StoredRow;
}

export interface ReadRevision {
  revision: Revision;
  model: Model;
  snapshot: StoredRow;
  /** The caller may read these fields of the snapshot. */
  mask: Mask;
}

type RevisionRow = Omit<Revision, 'createdAt'> & {
  createdAt: number;
  snapshot: string;
  mergedFrom: string | null;
  isLive?: boolean;
};

export const SAME_VERSION = 'document_id = ? and type = ? and locale = ? and status = ?';

export const versionKey = ({ documentId, type, locale, status }: Revision): SqlValue[] => [
  documentId,
  type,
  locale ?? '',
  status,
];

/** The newest revision comes first. */
export async function selectRevisions(
  db: Database,
  where: string,
  params: SqlValue[],
  limit: number,
): Promise<RawRevision[]> {
  const isInSet = currentSetId() !== undefined;
  const rows = await db.select<RevisionRow>(
    `select id as "revisionId", type, document_id as "documentId", nullif(locale, '') as locale, status, action, version,
       created_at as "createdAt", via, user_id as "userId", token_id as "tokenId", source, call_id as "callId", merged_from as "mergedFrom",
       snapshot${isInSet ? ', _is_live as "isLive"' : ''}
     from ${revisionSource(db.dialect)} where ${where} order by id desc limit ?`,
    [...params, limit],
  );
  const loaded: RawRevision[] = [];
  for (const { isLive, mergedFrom, ...row } of rows) {
    const json = await loadSnapshot(db, isLive ? row.documentId : keyInSet(row.documentId), row.snapshot);
    if (mergedFrom) Object.assign(row, JSON.parse(mergedFrom));
    if (json) loaded.push({ ...row, createdAt: new Date(row.createdAt).toISOString(), snapshot: JSON.parse(json) });
  }
  return loaded;
}

/** A caller may read a revision as far as they may read both the document as it was and as it last became. */
export async function readableRevision(
  engine: Engine,
  guard: Guard | undefined,
  { snapshot, ...revision }: RawRevision,
): Promise<ReadRevision | undefined> {
  const model = engine.models.get(revision.type);
  if (!model) return undefined;
  const access = accessOf(guard, 'read', model);
  const then = await maskForRow(engine.db, access, snapshot);
  if (!then || access.grants.every(({ condition }) => condition === ALWAYS))
    return then && { revision, model, snapshot, mask: then };
  const [latest] = await selectRevisions(engine.db, SAME_VERSION, versionKey(revision), 1);
  const now = await maskForRow(engine.db, access, latest?.snapshot ?? snapshot);
  return now && { revision, model, snapshot, mask: intersect(then, now) };
}

export async function readRevision(
  engine: Engine,
  guard: Guard | undefined,
  revisionId: number,
): Promise<ReadRevision | undefined> {
  const [row] = Number.isSafeInteger(revisionId) ? await selectRevisions(engine.db, 'id = ?', [revisionId], 1) : [];
  return row && readableRevision(engine, guard, row);
}

export async function latestVersion(db: Database, model: Model, { documentId, locale }: StoredRow): Promise<number> {
  const [row] = await db.select<{ version: number }>(
    `select max(version) as version from ${revisionSource(db.dialect)} where document_id = ? and type = ? and locale = ?`,
    [documentId, model.uid, locale],
  );
  return row!.version;
}

/** Gives the last state of a deleted locale. That is its draft, which a delete removes last. */
export async function lastSnapshot(db: Database, model: Model, { documentId, locale }: StoredRow): Promise<StoredRow> {
  const where = 'document_id = ? and type = ? and locale = ?';
  return (await selectRevisions(db, where, [documentId, model.uid, locale], 1))[0]!.snapshot;
}
