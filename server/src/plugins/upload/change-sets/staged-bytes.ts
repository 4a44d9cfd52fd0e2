import { currentChangeSet, errors, FILE_UID, outsideChangeSet, type Content, type Core } from 'mortise-cms/internal';
import { objectsOf, type ByFormat, type FileBytes, type MediaFile } from '../files/media-file.ts';
import { retentionCutoff } from '../retention/tables.ts';
import {
  findVersion,
  IS_NEEDED,
  isKept,
  newSecret,
  recordVersion,
  versionOf,
  type Copies,
} from '../retention/versions.ts';
import { serviceOf } from '../services.ts';

type SqlValue = NonNullable<Parameters<Core.Strapi['db']['select']>[1]>[number];

const NOTHING = '{}';
const ONE = 'hash = ? and version = ? and change_set = ?';

interface StagedRow {
  changeSet: number;
  documentId: string;
  hash: string;
  version: string;
  objects: string;
  secret: string | null;
  copies: string | null;
  previewKey: string;
}

export const noLongerKept = ({ name }: FileBytes): Error =>
  new errors.ConflictError(`The bytes of "${name}" are no longer kept. Upload the file again.`);

/**
 * Tracks the versions of files that change sets have. A set owns the bytes that were uploaded into it, until a merge
 * hands them to the live file. A new file's bytes lie at its own new URL, and a replacement's wait as unserved copies.
 * Any other version that a set has seen is only pinned, which keeps retention from removing it.
 */
export class StagedBytes {
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  /** Records bytes that were stored for the current set. With `kept`, they are copies that wait for the merge. */
  own(documentId: string, file: FileBytes, kept?: Copies): Promise<void> {
    return this.#insert(currentChangeSet()!.id!, documentId, file, JSON.stringify(objectsOf(file)), kept);
  }

  /** Keeps the bytes that a merge takes from a file, for as long as the merge can be reverted. */
  async pinForRevert(changeSet: number, documentId: string, file: FileBytes): Promise<void> {
    await this.#insert(changeSet, documentId, file, NOTHING);
    this.#strapi.db.queue(`update mortise_media_staged set for_revert = 1 where ${ONE}`, [
      file.hash,
      versionOf(file),
      changeSet,
    ]);
  }

  async onStagedChange({ action, changeSet, documentId, ...change }: Content.Change): Promise<void> {
    const strapi = this.#strapi;
    const [before, after] = [change.before, change.after] as (FileBytes | undefined)[];
    if (before) await this.#insert(changeSet!, documentId, before, NOTHING);
    if (!after || !serviceOf(strapi, 'storage').manages(after)) return;
    if ((await this.#select(ONE, after.hash, versionOf(after), changeSet!)).length > 0) return;
    const isLive = (await this.#liveFiles(after.hash)).some((file) => versionOf(file) === versionOf(after));
    const version = await findVersion(strapi.db, after);
    if (isLive || (version && isKept(version, retentionCutoff(strapi))))
      return this.#insert(changeSet!, documentId, after, NOTHING);
    if (action === 'restore') throw noLongerKept(after);
    return this.own(documentId, after);
  }

  /** Hands a set's bytes to the live file that a merge has just given them. It says whether a set had any. */
  async adopt(file: FileBytes): Promise<boolean> {
    const { db } = this.#strapi;
    const owned = `hash = ? and objects <> '${NOTHING}' and (version = ? or copies is null)`;
    const rows = await this.#select(owned, file.hash, versionOf(file));
    const { secret, copies } = rows.find((row) => row.copies) ?? {};
    if (copies) await recordVersion(db, file, { secret: secret!, copies: JSON.parse(copies) as ByFormat });
    db.queue(`update mortise_media_staged set objects = '${NOTHING}', copies = null where ${owned}`, [
      file.hash,
      versionOf(file),
    ]);
    return rows.length > 0;
  }

  /** Says whether these bytes lie at a URL that no live file has had. */
  async isNew({ hash }: FileBytes): Promise<boolean> {
    return (await this.#select(`hash = ? and objects <> '${NOTHING}' and copies is null`, hash)).length > 0;
  }

  async copiesOf(file: FileBytes): Promise<ByFormat | undefined> {
    const [row] = await this.#select('hash = ? and version = ? and copies is not null', file.hash, versionOf(file));
    return row && (JSON.parse(row.copies!) as ByFormat);
  }

  /** Finds a file as an unmerged set has it, by the key of its preview or, if the set has uploaded it, by its hash. */
  async find(by: { previewKey: string } | { hashes: string[] }): Promise<MediaFile | undefined> {
    const { db, content } = this.#strapi;
    const [row] = await ('previewKey' in by
      ? this.#select('preview_key = ?', by.previewKey)
      : this.#select(
          `${db.dialect.inList('hash')} and objects <> '${NOTHING}' and copies is null`,
          db.dialect.list(by.hashes),
        ));
    if (!row) return undefined;
    const staged = await content.changeSets.stagedRows(row.changeSet, content.model(FILE_UID), [row.documentId]);
    const file = staged.get(row.documentId)?.[0] as MediaFile | undefined;
    return file?.hash === row.hash && versionOf(file) === row.version ? file : undefined;
  }

  /** Gives the preview keys of those of a set's files whose own URL would show something else, by documentId. */
  async previewKeys(changeSet: number, documentIds: readonly string[]): Promise<Map<MediaFile, string>> {
    const { db, content } = this.#strapi;
    const keys = new Map<MediaFile, string>();
    const ofFiles = `change_set = ? and ${db.dialect.inList('document_id')}`;
    const all = await this.#select(ofFiles, changeSet, db.dialect.list(documentIds));
    const rows = all.filter(({ objects, copies }) => objects === NOTHING || copies);
    if (rows.length === 0) return keys;
    const ids = rows.map(({ documentId }) => documentId);
    const staged = await content.changeSets.stagedRows(changeSet, content.model(FILE_UID), ids);
    const looksOf = (file: MediaFile): string => JSON.stringify([file.hash, versionOf(file), file.focalPoint ?? null]);
    const live = new Set((await this.#liveFiles(...rows.map(({ hash }) => hash))).map(looksOf));
    for (const { documentId, hash, version, previewKey } of rows) {
      const file = staged.get(documentId)?.[0] as MediaFile | undefined;
      if (file?.hash === hash && versionOf(file) === version && !live.has(looksOf(file))) keys.set(file, previewKey);
    }
    return keys;
  }

  /** Removes the bytes and pins that no set needs any more. What the storage fails to remove is left for the next call. */
  async sweep(): Promise<void> {
    const { db, log } = this.#strapi;
    const storage = serviceOf(this.#strapi, 'storage');
    for (const row of await this.#select(`not (${IS_NEEDED})`)) {
      try {
        const objects = Object.values(JSON.parse(row.copies ?? row.objects) as ByFormat);
        if (objects.length > 0 && (row.copies ?? !(await this.#isUsedElsewhere(row))))
          for (const object of objects) await storage.removeIfManaged(object);
        await db.write(`delete from mortise_media_staged where ${ONE}`, [row.hash, row.version, row.changeSet]);
      } catch (error) {
        log.warn(`Removing the staged bytes of "${row.hash}" failed`, error);
      }
    }
  }

  /** An import can bring the same file into the live site or into a second set. */
  async #isUsedElsewhere({ hash }: StagedRow): Promise<boolean> {
    const others = await this.#select(`hash = ? and objects <> '${NOTHING}' and copies is null and ${IS_NEEDED}`, hash);
    return others.length > 0 || (await this.#liveFiles(hash)).length > 0;
  }

  #liveFiles(...hashes: string[]): Promise<MediaFile[]> {
    const where = { hash: { $in: hashes } };
    return outsideChangeSet(() => this.#strapi.db.query(FILE_UID).findMany({ where })) as Promise<MediaFile[]>;
  }

  async #insert(changeSet: number, documentId: string, file: FileBytes, objects: string, kept?: Copies): Promise<void> {
    const copies = kept ? JSON.stringify(kept.copies) : null;
    await this.#strapi.db.write(
      'insert into mortise_media_staged values (?, ?, ?, ?, ?, ?, ?, ?, 0) on conflict do nothing',
      [changeSet, documentId, file.hash, versionOf(file), objects, kept?.secret ?? null, copies, newSecret()],
    );
  }

  #select(where: string, ...values: SqlValue[]): Promise<StagedRow[]> {
    return this.#strapi.db.select<StagedRow>(
      `select change_set as "changeSet", document_id as "documentId", hash, version, objects, secret, copies,
       preview_key as "previewKey" from mortise_media_staged staged where ${where}`,
      values,
    );
  }
}
