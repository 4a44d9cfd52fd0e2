import type { OpenDocument, Reply } from '#api';
import { randomId } from '@mantine/hooks';
import { useEffect, useState } from 'react';
import { currentChangeSet } from '../../../api/change-set.ts';
import { api } from '../../../api/client.ts';
import { queryClient, useApi } from '../../../api/queries.ts';
import { DOCUMENT, documentParams } from '../naming.tsx';

const RENEW_EVERY_MS = 30_000;
const ASK_EVERY_MS = 2000;

export type Presence = Reply<`${typeof DOCUMENT}/presence`>;

/** Keeps agents from changing the document while it is open. */
function useLease(uid: string, { documentId, locale, can }: OpenDocument, tab: string): void {
  // By the time that a lease is released, the address may name another set.
  const changeSet = currentChangeSet() ?? null;
  useEffect(() => {
    if (!documentId || !can.save) return undefined;
    const lease = { uid, documentId, tab };
    // Failures are ignored, because a lease expires by itself and a save checks the version in any case.
    const take = (): Promise<unknown> =>
      api.put(`${DOCUMENT}/lease`, { ...lease, locale }, { changeSet }).catch(() => {});
    const release = (): void => void api.delete(`${DOCUMENT}/lease`, lease, { changeSet }).catch(() => {});
    let taken = take();
    const timer = setInterval(() => void (taken = take()), RENEW_EVERY_MS);
    addEventListener('pagehide', release);
    return () => {
      clearInterval(timer);
      removeEventListener('pagehide', release);
      void taken.then(release);
    };
  }, [uid, documentId, can.save, locale, tab, changeSet]);
}

/** Tells others that the document is open here and says who else has it open. It reloads the document when it changes. */
export function usePresence(uid: string, latest: OpenDocument): Presence | undefined {
  const [tab] = useState(() => randomId(''));
  useLease(uid, latest, tab);
  const { documentId, locale, saved } = latest;
  const { data, dataUpdatedAt } = useApi(
    `${DOCUMENT}/presence`,
    { ...documentParams(uid, documentId), locale, tab },
    { enabled: documentId !== null, refetchInterval: ASK_EVERY_MS, gcTime: 0 },
  );
  const isOutdated = data?.saved && (data.saved.version !== saved?.version || data.saved.status !== saved.status);
  const noticedAt = isOutdated && dataUpdatedAt;
  useEffect(() => {
    if (noticedAt) void queryClient.invalidateQueries({ queryKey: [DOCUMENT] }, { cancelRefetch: false });
  }, [noticedAt]);
  return data;
}
