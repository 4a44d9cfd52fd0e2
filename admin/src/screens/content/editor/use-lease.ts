import type { OpenDocument } from '#api';
import { randomId } from '@mantine/hooks';
import { useEffect, useState } from 'react';
import { api } from '../../../api/client.ts';
import { DOCUMENT } from '../naming.tsx';

const RENEW_EVERY_MS = 30_000;

type OtherHolder = 'person' | 'agent' | null;

/** Keeps agents from changing the document while it is open, and tells who else holds it. */
export function useLease(uid: string, { documentId, locale, can }: OpenDocument): OtherHolder {
  const [otherHolder, setOtherHolder] = useState<OtherHolder>(null);
  useEffect(() => {
    if (!documentId || !can.save) return undefined;
    const lease = { uid, documentId, tab: randomId('') };
    // Failures are ignored, because a lease expires by itself and a save checks the version in any case.
    const take = (): Promise<void> =>
      api.put(`${DOCUMENT}/lease`, { ...lease, locale }).then(
        ({ sharedWith }) => setOtherHolder(sharedWith),
        () => {},
      );
    const release = (): void => void api.delete(`${DOCUMENT}/lease`, lease).catch(() => {});
    let taken = take();
    const timer = setInterval(() => void (taken = take()), RENEW_EVERY_MS);
    addEventListener('pagehide', release);
    return () => {
      clearInterval(timer);
      removeEventListener('pagehide', release);
      void taken.then(release);
    };
  }, [uid, documentId, can.save, locale]);
  return otherHolder;
}
