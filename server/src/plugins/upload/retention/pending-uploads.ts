import { FILE_UID, type Core } from 'mortise-cms/internal';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';

const BATCH = 200;

/** Tracks bytes that an import stores ahead of their file's row, and removes them if the row never commits. */
export class PendingUploads {
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  /** Call it outside the transaction, with objects that storage does not hold yet. */
  register(pendingUploads: readonly { fileHash: string; object: StoredObject }[]): Promise<void> {
    const { db } = this.#strapi;
    const provider = serviceOf(this.#strapi, 'storage').providerName;
    return db.transaction(() => {
      for (const { fileHash, object } of pendingUploads)
        db.queue('insert into mortise_media_strays (hash, object) values (?, ?)', [
          fileHash,
          JSON.stringify({ ...object, provider }),
        ]);
    });
  }

  /** Keeps sweeps waiting until the current transaction ends. Call it before writing the bytes. */
  lock(): void {
    this.#strapi.db.lock('upload:strays');
  }

  async sweep(): Promise<void> {
    const { db, content } = this.#strapi;
    const storage = serviceOf(this.#strapi, 'storage');
    const next = (): Promise<{ id: number; object: string }[]> =>
      db.select(`select id, object from mortise_media_strays order by id limit ${BATCH}`);
    while ((await next()).length > 0)
      await db.transaction(async () => {
        this.lock();
        const files = db.connection(content.model(FILE_UID).table).select('hash');
        await db.connection('mortise_media_strays').whereIn('hash', files).delete();
        for (const row of await next()) {
          await storage.removeIfManaged(JSON.parse(row.object) as StoredObject);
          db.queue('delete from mortise_media_strays where id = ?', [row.id]);
        }
      });
  }
}
