import type { ChangeSet, SetState } from '#api';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { OWN_ZONE } from '../../ui/format.ts';
import { Tag, type Tone } from '../../ui/labels.tsx';

/** Each part of the review page gets this. */
export interface Reviewing {
  set: ChangeSet;
  /** This is the version of the set that the reviewer has before them. */
  seen: number;
  /** Call it with the reply to a change that the reviewer made to the set. */
  onChanged: (reply: { version: number }) => void;
  /** Compares the set with the site again. */
  reload: () => void;
}

const STATES: Record<SetState, { label: string; tone: Tone }> = {
  open: { label: 'Open', tone: 'plain' },
  submitted: { label: 'Waiting for review', tone: 'warn' },
  scheduled: { label: 'Scheduled', tone: 'good' },
  merged: { label: 'Merged', tone: 'good' },
  reverted: { label: 'Reverted', tone: 'bad' },
  discarded: { label: 'Discarded', tone: 'plain' },
};

export const StateTag = ({ state }: { state: SetState }): ReactNode => (
  <Tag tone={STATES[state].tone}>{STATES[state].label}</Tag>
);

export const isUnmerged = (state: SetState): boolean => ['open', 'submitted', 'scheduled'].includes(state);

/** Spells a schedule in its own time zone, which it names. */
export function scheduleText({ at, timeZone }: { at: string; timeZone?: string | null }): string {
  const zone = timeZone ?? OWN_ZONE;
  return `${new Date(at).toLocaleString(undefined, { dateStyle: 'full', timeStyle: 'short', timeZone: zone })} (${zone})`;
}

export function WaitingSets(): ReactNode {
  const { data } = useApi('/change-sets/count', {}, { refetchInterval: 10_000 });
  return data && data.count > 0 && <Tag tone="warn">{data.count}</Tag>;
}
