import { randomBytes } from 'node:crypto';
import { FILE_UID, type Database } from 'mortise-cms/internal';
import { objectsOf, type FileBytes, type ByFormat } from '../files/media-file.ts';
import type { StoredObject } from '../storage/provider.ts';

/** A replaced file keeps its hash, so this key of `provider_metadata` tells its bytes apart. */
export const VERSION_KEY = 'contentVersion';

const BATCH = 200;
const RETRY_MS = 30_000;
const ONE = 'hash = ? and version = ?';
const EXPIRED = 'expired ';

/** Tests a row of mortise_media_staged, as `staged`. A dropped or erased file is no longer among its set's documents. */
export const IS_NEEDED = `exists (
  select 1 from mortise_change_sets s join mortise_change_set_documents d on d.change_set = s.id
  where s.id = staged.change_set and d.type = '${FILE_UID}' and d.document_id = staged.document_id
  and (s.state in ('open', 'submitted', 'scheduled')
    or s.state = 'merged' and staged.for_revert = 1 and d.before_merge is not null))`;

const IS_PINNED = `exists (select 1 from mortise_media_staged staged
  where staged.hash = mortise_media_versions.hash and staged.version = mortise_media_versions.version and ${IS_NEEDED})`;

export interface Copies {
  secret: string;
  copies: ByFormat;
}

/** A version is one state of a file's bytes. Without `copies`, they exist only where they are served. */
export interface Version {
  hash: string;
  version: string;
  objects: ByFormat;
  secret: string;
  copies: ByFormat | null;
  changedAt: number;
  pending: number;
  /** A change set needs it, however old it is. */
  isPinned: boolean | number;
}

export const isKept = ({ isPinned, changedAt }: Version, cutoff: number): boolean =>
  Boolean(isPinned) || changedAt >= cutoff;

export const newSecret = (): string => randomBytes(16).toString('hex');

export const versionOf = ({ provider, ext, provider_metadata }: FileBytes): string =>
  JSON.stringify([provider, ext, provider_metadata?.[VERSION_KEY] ?? null]);

export function retainedCopy(object: StoredObject, secret: string, key: string): StoredObject {
  const { name, ext, mime, size, sizeInBytes, provider } = object;
  return { name, ext, mime, size, sizeInBytes, provider, hash: `${secret}_${key}`, retained: true };
}

/** Records a version whose copies are staged, or which a row has just stopped using. */
export async function recordVersion(db: Database, file: FileBytes, staged?: Copies): Promise<void> {
  const copies = staged ? JSON.stringify(staged.copies) : null;
  await db.write(
    `insert into mortise_media_versions (hash, version, objects, secret, copies, changed_at, pending, retry_at)
     values (?, ?, ?, ?, ?, ?, 1, 0) on conflict (hash, version) do update
     set objects = excluded.objects, changed_at = excluded.changed_at, pending = mortise_media_versions.pending + 1, retry_at = 0`,
    [file.hash, versionOf(file), JSON.stringify(objectsOf(file)), staged?.secret ?? newSecret(), copies, Date.now()],
  );
}

/** Asks for a version to be served again. Gives false when it is no longer kept. */
export async function requestRestore(db: Database, file: FileBytes, cutoff: number): Promise<boolean> {
  const rows = await db.write(
    `update mortise_media_versions set changed_at = ?, pending = pending + 1, retry_at = 0
     where ${ONE} and (changed_at >= ? or ${IS_PINNED}) returning hash`,
    [Date.now(), file.hash, versionOf(file), cutoff],
  );
  return rows.length > 0;
}

async function select(db: Database, where: string, ...values: (string | number)[]): Promise<Version[]> {
  const rows = await db.select<Omit<Version, 'objects' | 'copies'> & { objects: string; copies: string | null }>(
    `select hash, version, objects, secret, copies, changed_at as "changedAt", pending, ${IS_PINNED} as "isPinned"
     from mortise_media_versions where ${where}`,
    values,
  );
  return rows.map((row) => ({
    ...row,
    objects: JSON.parse(row.objects) as ByFormat,
    copies: JSON.parse(row.copies ?? 'null') as ByFormat | null,
  }));
}

export const findVersion = async (db: Database, file: FileBytes): Promise<Version | undefined> =>
  (await select(db, ONE, file.hash, versionOf(file)))[0];

export const uncopiedVersions = (db: Database): Promise<Version[]> => select(db, 'pending > 0 and copies is null');

/** Gives all pending versions of a batch of files. */
export const dueVersions = (db: Database): Promise<Version[]> =>
  select(
    db,
    `pending > 0 and hash in (select hash from mortise_media_versions where pending > 0 and retry_at <= ? limit ${BATCH})`,
    Date.now(),
  );

export async function failedHashes(db: Database): Promise<Set<string>> {
  return new Set((await select(db, 'pending > 0 and retry_at > ?', 0)).map(({ hash }) => hash));
}

export const saveCopies = (db: Database, { hash, version }: Version, copies: ByFormat): Promise<unknown> =>
  db.write(`update mortise_media_versions set copies = ? where ${ONE}`, [JSON.stringify(copies), hash, version]);

/** Has no effect if the version has changed again since it was read. */
export const markDone = (db: Database, { hash, version, pending }: Version): Promise<unknown> =>
  db.write(`update mortise_media_versions set pending = 0 where ${ONE} and pending = ?`, [hash, version, pending]);

export const postpone = (db: Database, hash: string): Promise<unknown> =>
  db.write('update mortise_media_versions set retry_at = ? where hash = ?', [Date.now() + RETRY_MS, hash]);

/** Renames them first, so that no later change can count on copies that are about to go. */
export async function takeExpired(db: Database, cutoff: number): Promise<Version[]> {
  const expired = `pending = 0 and changed_at < ? and not ${IS_PINNED}`;
  if ((await select(db, `${expired} limit 1`, cutoff)).length === 0) return [];
  await db.write(`update mortise_media_versions set version = '${EXPIRED}' || secret where ${expired}`, [cutoff]);
  return select(db, `${expired} and version like '${EXPIRED}%'`, cutoff);
}

export const deleteVersion = (db: Database, { hash, version }: Version): Promise<unknown> =>
  db.write(`delete from mortise_media_versions where ${ONE}`, [hash, version]);
