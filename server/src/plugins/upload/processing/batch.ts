import { createReadStream } from 'node:fs';
import type { Core } from 'mortise-cms/internal';
import type { Slots } from '../files/media-file.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import type { Prepared } from './prepare.ts';

export type Store = (prepared: Slots<Prepared>) => Promise<Slots>;

/** Bytes go to storage before their rows are written, so they are taken back if `work` fails or is rolled back. */
export async function withBatch<Result>(strapi: Core.Strapi, work: (store: Store) => Promise<Result>): Promise<Result> {
  const storage = serviceOf(strapi, 'storage');
  const written: StoredObject[] = [];

  const store: Store = async (prepared) => {
    const slots: Slots = {};
    for (const [slot, { object, filepath }] of Object.entries(prepared)) {
      // Noted first, since a write that fails may still have reached the store.
      const index = written.push(object) - 1;
      slots[slot] = written[index] = await storage.write(object, createReadStream(filepath));
    }
    return slots;
  };

  async function takeBack(): Promise<void> {
    for (const object of written)
      await storage.remove(object).catch((error) => strapi.log.warn(`Could not remove "${object.hash}"`, error));
  }

  try {
    const result = await work(store);
    if (strapi.db.inTransaction()) await strapi.db.transaction((transaction) => transaction.onRollback(takeBack));
    return result;
  } catch (error) {
    if (!(error instanceof CommitInDoubt)) await takeBack();
    throw error;
  }
}

/** The rows may be there after all, such as when the connection dropped during the commit, so the bytes must stay. */
class CommitInDoubt extends Error {}

/** Writes the rows of a batch. */
export async function commit<Result>(strapi: Core.Strapi, write: () => Promise<Result>): Promise<Result> {
  let isWritten = false;
  try {
    return await strapi.db.transaction(async () => {
      const result = await write();
      // Shows the failure of any write that was only queued.
      await strapi.db.select('select 1');
      isWritten = true;
      return result;
    });
  } catch (error) {
    throw isWritten ? new CommitInDoubt('The commit of an upload failed.', { cause: error }) : error;
  }
}
