import type { ContentType } from '#api';
import { useEffect } from 'react';
import { useLocation } from 'react-router';
import { inChangeSet } from '../../api/change-set.ts';
import { ALL_TYPES, screenOf } from './naming.tsx';

const keyOf = (uid: string): string => `mortise-list ${uid}`;

/** Notes the search, filters and page of the list that is on screen, for as long as the tab is open. */
export function RememberList({ uid }: { uid: string }): null {
  const { pathname, search } = useLocation();
  useEffect(() => sessionStorage.setItem(keyOf(uid), pathname + search), [uid, pathname, search]);
  return null;
}

/** Gives the link back from a document, to its list as it was last seen. */
export function listOf({ uid, name, isSingle }: ContentType, locale?: string | null): { to: string; label: string } {
  if (isSingle) return { ...ALL_TYPES, to: inChangeSet(ALL_TYPES.to) };
  return { to: inChangeSet(sessionStorage.getItem(keyOf(uid)) ?? screenOf(uid, '', locale)), label: name };
}
