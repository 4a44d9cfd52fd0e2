// The row of a change set. Whatever changes a set locks this row first, so such changes take turns.

import { refreshStatistics, type Database, type SqlValue } from '../../database/index.ts';
import { errors, outsideChangeSet } from '../../utils/index.ts';

export type ChangeSetState = 'open' | 'submitted' | 'scheduled' | 'merged' | 'reverted' | 'discarded';

export interface ChangeSet {
  id: number;
  title: string;
  description: string | null;
  state: ChangeSetState;
  /** This rises with every change to the set's content. */
  version: number;
  /** The set belongs to this admin user and, if an agent opened it, to this token. */
  userId: number | null;
  tokenId: number | null;
  /** A merged or reverted set has passed the retention period, so its changes are no longer kept. */
  isExpired: boolean;
  createdAt: string;
  updatedAt: string;
}

/** A set in one of these states still holds its changes. */
export const UNMERGED_STATES: readonly ChangeSetState[] = ['open', 'submitted', 'scheduled'];

export const IS_UNMERGED = `state in ('open', 'submitted', 'scheduled')`;

export const SET_COLUMNS = `id, title, description, state, version, user_id as "userId", token_id as "tokenId",
  is_expired as "isExpired", created_at as "createdAt", updated_at as "updatedAt"`;

export const toChangeSet = (row: ChangeSet): ChangeSet => ({
  ...row,
  isExpired: Boolean(row.isExpired),
  createdAt: new Date(row.createdAt).toISOString(),
  updatedAt: new Date(row.updatedAt).toISOString(),
});

export async function selectSets(db: Database, rest: string, params: SqlValue[]): Promise<ChangeSet[]> {
  return (await db.select<ChangeSet>(`select ${SET_COLUMNS} from mortise_change_sets ${rest}`, params)).map(
    toChangeSet,
  );
}

export async function readSet(db: Database, id: number, lock: string = ''): Promise<ChangeSet | undefined> {
  return Number.isSafeInteger(id) ? (await selectSets(db, `where id = ?${lock}`, [id]))[0] : undefined;
}

export interface SetMerger extends Pick<ChangeSet, 'userId' | 'tokenId'> {
  at: string;
}

/** The revisions that a merge or a revert wrote say who made it, for as long as they are kept. */
export async function readMerger(db: Database, id: number, isRevert: boolean): Promise<SetMerger | undefined> {
  const [found] = await db.select<SetMerger>(
    `select r.user_id as "userId", r.token_id as "tokenId", r.created_at as "at"
     from mortise_change_set_documents d cross join mortise_revisions r
     where d.change_set = ? and r.document_id = d.document_id and r.merged_from like ? limit 1`,
    [id, `{"changeSet":${id},"isRevert":${isRevert}%`],
  );
  return found && { ...found, at: new Date(found.at).toISOString() };
}

export function requireSet(id: number, set: ChangeSet | undefined): ChangeSet {
  if (!set) throw new errors.NotFoundError(`There is no change set ${id}.`);
  return set;
}

/** Reads a set and locks it until the transaction ends. It throws if there is none. */
export const lockSet = async (db: Database, id: number): Promise<ChangeSet> =>
  requireSet(id, await readSet(db, id, db.dialect.forUpdate));

export function requireUnmerged(id: number, found: ChangeSet | undefined): ChangeSet {
  const set = requireSet(id, found);
  if (UNMERGED_STATES.includes(set.state)) return set;
  throw new errors.ConflictError(`The change set ${id} is ${set.state}. Open a new one for further changes.`);
}

export function requireUnexpired(set: ChangeSet): ChangeSet {
  if (!set.isExpired) return set;
  throw new errors.ConflictError(
    `The change set ${set.id} is past the retention period of revisions, so its changes are no longer kept.`,
  );
}

export function requireVersion({ version }: ChangeSet, expectedVersion: number | undefined): void {
  if (expectedVersion === undefined || expectedVersion === version) return;
  throw new errors.ConflictError(
    `The change set has changed since version ${expectedVersion} and is now at version ${version}. Review it again.`,
    { expectedVersion, version },
  );
}

const STAGED_TABLES = /^mortise_(staged_|change_set_(documents|links)$)/;
const FIRST_STATISTICS_AT = 64;

/**
 * Until autovacuum comes round, PostgreSQL takes a new set for empty, and its plans make reads in the set ten times slower.
 * So the statistics are renewed each time a set has doubled. A failure costs only speed.
 */
function refreshPlans(db: Database, version: number): void {
  if (version < FIRST_STATISTICS_AT || !Number.isInteger(Math.log2(version))) return;
  const refresh = (): Promise<void> => outsideChangeSet(() => refreshStatistics(db, STAGED_TABLES).catch(() => {}));
  outsideChangeSet(() => db.afterCommit(refresh));
}

/** Raises a set's version and makes it open again, so that what goes live is what was seen. It throws if it is closed. */
export async function touchSet(db: Database, id: number): Promise<void> {
  const [touched] = await db.write<{ version: number }>(
    `update mortise_change_sets set version = version + 1, state = 'open', updated_at = ?
     where id = ? and ${IS_UNMERGED} returning version`,
    [Date.now(), id],
  );
  if (touched) refreshPlans(db, touched.version);
  else requireUnmerged(id, await readSet(db, id));
}
