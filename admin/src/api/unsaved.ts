// The browser keeps unsaved edits in its local storage. This file names their entries, and removes those that must go.
import type { Admin } from '#api';
import { currentChangeSet } from './change-set.ts';
import { api } from './client.ts';

const PREFIX = 'mortise-unsaved ';
const KEPT_MS = 7 * 24 * 60 * 60_000;

type Address = [panel: string, adminId: number, documentId: string | undefined, ...more: unknown[]];

/** A browser may refuse storage, or have none left. A form then works without a backup. */
export function withStorage<Result>(work: (storage: Storage) => Result): Result | undefined {
  try {
    return work(localStorage);
  } catch {
    return undefined;
  }
}

/** Gives the start of an entry's key. Its value must be JSON that has the time of the last edit in `at`. */
export const unsavedKey = ({ id, email }: Admin, uid: string, documentId?: string | null, locale?: unknown): string =>
  PREFIX + JSON.stringify([document.baseURI, id, documentId, email, currentChangeSet(), uid, locale]);

function entries(): { key: string; at: number; adminId: number; documentId: string | undefined }[] {
  const read = (storage: Storage): ReturnType<typeof entries> =>
    Object.keys(storage).flatMap((key) => {
      if (!key.startsWith(PREFIX)) return [];
      const [panel, adminId, documentId] = JSON.parse(key.slice(PREFIX.length, key.lastIndexOf(']') + 1)) as Address;
      const { at } = JSON.parse(storage.getItem(key)!) as { at: number };
      return panel === document.baseURI ? { key, at, adminId, documentId } : [];
    });
  return withStorage(read) ?? [];
}

export function forgetUnsaved(isGone: (entry: ReturnType<typeof entries>[number]) => boolean): void {
  for (const { key } of entries().filter(isGone)) localStorage.removeItem(key);
}

export const hasUnsaved = ({ id }: Admin): boolean => entries().some(({ adminId }) => adminId === id);

/** Removes every admin's edits that have expired, or whose document has been erased. */
export async function sweepUnsaved(): Promise<void> {
  forgetUnsaved(({ at }) => at < Date.now() - KEPT_MS);
  for (const documentId of new Set(entries().flatMap((entry) => entry.documentId ?? []))) {
    const reply = await api.get('/erased', { documentId }).catch(() => undefined);
    if (reply?.isErased) forgetUnsaved((entry) => entry.documentId === documentId);
  }
}
