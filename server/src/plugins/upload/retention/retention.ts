import { currentChangeSet, errors, FILE_UID, MINUTE_MS, runAs, type Content, type Core } from 'mortise-cms/internal';
import { noLongerKept } from '../change-sets/staged-bytes.ts';
import { fieldsOf, ORIGINAL, type FileBytes, type MediaFile } from '../files/media-file.ts';
import { serviceOf } from '../services.ts';
import { pruneSignedUrls } from '../signed/signed-urls.ts';
import type { StoredObject } from '../storage/provider.ts';
import { moveBytes } from './move-bytes.ts';
import * as versions from './versions.ts';
import { retentionCutoff } from './tables.ts';

const MOVE_BYTES = 'media.move-bytes';

const hasSameBytes = (a: FileBytes, b: FileBytes): boolean =>
  a.url === b.url
    ? a.provider_metadata?.[versions.VERSION_KEY] === b.provider_metadata?.[versions.VERSION_KEY]
    : a.hash === b.hash && versions.versionOf(a) === versions.versionOf(b);

/**
 * Makes storage follow the file rows, whatever changes them. A change is noted in its own transaction, and bytes move
 * after the commit. What a crash or a failing store leaves undone, the next sweep does.
 */
export class Retention {
  readonly #strapi: Core.Strapi;
  /** These transactions will sync the storage when they commit. */
  readonly #scheduled = new WeakSet<object>();
  #last: Promise<void> = Promise.resolve();
  #waiting: Promise<void> | undefined;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  async onFileChange({ action, documentId, merge, ...change }: Content.Change): Promise<void> {
    const { db } = this.#strapi;
    const [before, after] = [change.before, change.after] as (FileBytes | undefined)[];
    const bringsKeptBytes = action === 'restore' || merge !== undefined;
    if (before && after ? hasSameBytes(before, after) : !before && !bringsKeptBytes) return;
    const storage = serviceOf(this.#strapi, 'storage');
    const staged = serviceOf(this.#strapi, 'stagedBytes');
    if (before) serviceOf(this.#strapi, 'variants').markStale(documentId);
    if (before && storage.manages(before)) await versions.recordVersion(db, before);
    if (before && merge?.isRevert === false) await staged.pinForRevert(merge.changeSet, documentId, before);
    if (after && bringsKeptBytes && storage.manages(after) && !(merge && (await staged.adopt(after))))
      if (!(await versions.requestRestore(db, after, retentionCutoff(this.#strapi)))) throw noLongerKept(after);
    // Once is enough, and an import may replace any number of files.
    if (this.#scheduled.has(db.current!)) return;
    this.#scheduled.add(db.current!);
    db.afterCommit(() => this.#syncStorage());
  }

  /** Waits until storage has followed the changes to these files. Inside a transaction or a set there is nothing to wait for. */
  async settle(hashes: string[]): Promise<void> {
    const { db } = this.#strapi;
    if (db.inTransaction() || currentChangeSet()) return;
    await this.#syncStorage();
    const failed = await versions.failedHashes(db);
    if (hashes.some((hash) => failed.has(hash)))
      throw new errors.UnavailableError(
        'The change is saved, but the storage failed, so URLs may still answer as before. The server keeps trying.',
      );
  }

  /** Removes a discarded set's bytes once that is committed. */
  onDiscard(): void {
    this.#strapi.db.afterCommit(() => this.#syncStorage());
  }

  /** Finds the retained copy of a file or format, which is recorded before the served bytes change. */
  async copyOf(file: FileBytes, key: string = ORIGINAL): Promise<StoredObject | undefined> {
    // A merge moves copies from the first of these to the second, so this order cannot miss them.
    const staged = await serviceOf(this.#strapi, 'stagedBytes').copiesOf(file);
    return (staged ?? (await versions.findVersion(this.#strapi.db, file))?.copies)?.[key];
  }

  /** Lists deleted and replaced files whose bytes have no copy yet. */
  async uncopied(): Promise<FileBytes[]> {
    return (await versions.uncopiedVersions(this.#strapi.db)).map(({ objects }) => fieldsOf(objects));
  }

  /** Does what is overdue, and removes what is past the retention period. */
  async sweep(): Promise<void> {
    const strapi = this.#strapi;
    await this.#syncStorage();
    await serviceOf(strapi, 'pendingUploads').sweep();
    await serviceOf(strapi, 'privateFiles').sweep();
    await pruneSignedUrls(strapi);
    const cutoff = retentionCutoff(strapi);
    await serviceOf(strapi, 'trash').prune(cutoff);
    for (const version of await versions.takeExpired(strapi.db, cutoff)) {
      try {
        for (const copy of Object.values(version.copies ?? {})) await serviceOf(strapi, 'storage').remove(copy);
        await versions.deleteVersion(strapi.db, version);
      } catch (error) {
        strapi.log.warn(`Removing the expired bytes of "${version.hash}" failed`, error);
      }
    }
  }

  /** Each of these jobs runs on one node at a time, and bytes move only in the first. */
  defineJobs(): void {
    const { jobs } = this.#strapi;
    const repeating = { every: MINUTE_MS, retryAfter: [] };
    jobs.define(MOVE_BYTES, { title: 'Move deleted and replaced files', run: () => this.#moveAll(), ...repeating });
    jobs.define('media.sweep', { title: 'Remove expired files', run: () => this.sweep(), ...repeating });
  }

  stop(): Promise<void> {
    return this.#last;
  }

  /** Callers share the run that has not started yet. */
  #syncStorage(): Promise<void> {
    const { db } = this.#strapi;
    const run = async (): Promise<void> => {
      this.#waiting = undefined;
      if ((await versions.dueVersions(db)).length > 0) await this.#strapi.jobs.runNow(MOVE_BYTES);
      await serviceOf(this.#strapi, 'variants').removeStale();
      await serviceOf(this.#strapi, 'stagedBytes').sweep();
    };
    if (!this.#waiting) {
      this.#waiting = this.#last.then(() => db.detached(() => runAs({ via: 'code' }, run)));
      this.#last = this.#waiting.catch(() => {});
    }
    return this.#waiting;
  }

  async #moveAll(): Promise<void> {
    const strapi = this.#strapi;
    for (;;) {
      // The rows are read second. A change in between is then still pending when this pass ends.
      const due = await versions.dueVersions(strapi.db);
      if (due.length === 0) return;
      const hashes = [...new Set(due.map(({ hash }) => hash))];
      const files = (await strapi.db.query(FILE_UID).findMany({ where: { hash: { $in: hashes } } })) as MediaFile[];
      for (const hash of hashes) {
        const matches = (other: { hash: string }): boolean => other.hash === hash;
        await moveBytes(strapi, due.filter(matches), files.filter(matches)).catch(async (error: unknown) => {
          strapi.log.error(`Moving the bytes of "${hash}" failed`, error);
          await versions.postpone(strapi.db, hash);
        });
      }
    }
  }
}
