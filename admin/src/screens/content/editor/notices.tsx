import type { OpenDocument } from '#api';
import { Button, Group, Modal } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { confirm } from '../../../ui/confirm.tsx';
import { Notice, Time } from '../../../ui/labels.tsx';
import type { Backup } from '../draft/use-backup.ts';
import { editedFields, versionOf, type Draft } from '../draft/use-draft.ts';
import { isSame } from '../draft/values.ts';
import { labelOf, listed } from '../naming.tsx';
import { ChangesMade, useChanges, whoMade } from './conflict.tsx';
import type { Presence } from './use-presence.ts';
import { DELETED, type Writes } from './use-writes.ts';

/** This is a notice with a button for each of its actions. */
export const Offer = (props: { actions: Record<string, (() => void) | false>; children: ReactNode }): ReactNode => (
  <Notice tone="warn">
    <Group gap="6px 10px">
      <span>{props.children}</span>
      {Object.entries(props.actions).map(
        ([label, onClick]) =>
          onClick && (
            <Button key={label} size="compact-xs" variant="default" onClick={onClick}>
              {label}
            </Button>
          ),
      )}
    </Group>
  </Notice>
);

export function UnsavedWork({ backup, draft }: { backup: Backup; draft: Draft }): ReactNode {
  const { found, restore, dismiss } = backup;
  if (!found) return null;
  const names = Object.keys(found.values);
  const typedOver = editedFields(draft).filter(
    (name) => names.includes(name) && !isSame(found.values[name], draft.values[name]),
  );
  const message = `It replaces what you have now typed in ${listed(typedOver.map(labelOf))}.`;
  const ask = (): void =>
    confirm({ title: 'Restore the unsaved edits?', message, verb: 'Replace', onConfirm: restore });
  return (
    <Offer actions={{ 'Restore them': typedOver.length > 0 ? ask : restore, 'Discard them': dismiss }}>
      Your edits to {listed(names.map(labelOf))} from <Time at={found.at} /> were not saved.
    </Offer>
  );
}

interface OthersProps {
  uid: string;
  latest: OpenDocument;
  draft: Draft;
  writes: Writes;
}

function Followed({ uid, draft }: OthersProps): ReactNode {
  const changes = useChanges(uid, draft.source, draft.followedSince!);
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Offer actions={{ 'See what changed': open, Dismiss: () => draft.update(() => ({ followedSince: undefined })) }}>
        {whoMade(changes)} changed this document. The form now shows the new version.
      </Offer>
      <Modal opened={isOpen} onClose={close} title="What changed" size="64rem">
        <ChangesMade changes={changes} />
      </Modal>
    </>
  );
}

function Overtaken({ uid, latest, draft, writes }: OthersProps): ReactNode {
  const changes = useChanges(uid, latest, versionOf(draft.source));
  return (
    <Offer actions={{ 'Review and merge': () => writes.setNewer(latest) }}>
      {whoMade(changes)} saved changes while you were editing.
    </Offer>
  );
}

/** Says who else has the document open, and what they have done to it. */
export function Others({ presence, ...props }: OthersProps & { presence: Presence | undefined }): ReactNode {
  const { latest, draft, writes } = props;
  const { people = [], hasAgent, hasOwnTab } = presence ?? {};
  // Until a save has its reply, a newer version may be that very save.
  const isSettled = !writes.running && !draft.attempts;
  const isDeleted = isSettled && !writes.error && latest.saved && presence?.saved === null;
  return (
    <div role="status" style={{ display: 'contents' }}>
      {people.length > 0 && (
        <Notice>
          {listed(people)} {people.length > 1 ? 'have' : 'has'} this document open too.
        </Notice>
      )}
      {hasOwnTab && <Notice>This document is, or just was, open in another tab of yours.</Notice>}
      {hasAgent && <Notice>An agent is working on this document.</Notice>}
      {isDeleted && <Notice tone="warn">{draft.isDirty ? DELETED : 'This document has been deleted.'}</Notice>}
      {draft.followedSince !== undefined && <Followed key={versionOf(draft.source)} {...props} />}
      {isSettled && versionOf(latest) > versionOf(draft.source) && (
        <Overtaken key={`${versionOf(latest)} `} {...props} />
      )}
    </div>
  );
}
