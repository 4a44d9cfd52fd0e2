import type { OpenDocument, Reply } from '#api';
import { Button, Group, Modal, Stack, Text, Title } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { useMemo, useState, type ReactNode } from 'react';
import type { Resolution } from '../../../../../packages/content/compare/merge.ts';
import { useApi } from '../../../api/queries.ts';
import { Difference } from '../../../ui/difference.tsx';
import { Notice } from '../../../ui/labels.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { placeOf } from '../draft/paths.ts';
import { rebased, versionOf, type Draft } from '../draft/use-draft.ts';
import { DOCUMENT, documentParams, listed } from '../naming.tsx';
import { Clash } from './clash.tsx';

type Changes = UseQueryResult<Reply<`${typeof DOCUMENT}/changes`>>;

/** Loads what was saved after a version, and by whom. */
export function useChanges(uid: string, { documentId, locale }: OpenDocument, since: number): Changes {
  return useApi(`${DOCUMENT}/changes`, { ...documentParams(uid, documentId), locale, since }, { gcTime: 0 });
}

export const whoMade = ({ data }: Changes): string => listed(data?.by ?? []) || 'Someone';

export const ChangesMade = ({ changes }: { changes: Changes }): ReactNode => (
  <Loaded query={changes}>{(sides) => <Difference {...sides} labels={['Before', 'Now']} />}</Loaded>
);

interface ConflictProps {
  uid: string;
  draft: Draft;
  newer: OpenDocument;
  onClose: () => void;
}

export function Conflict({ uid, draft, newer, onClose }: ConflictProps): ReactNode {
  const { source, base, values, isDirty } = draft;
  const changes = useChanges(uid, newer, versionOf(source));
  const [resolutions, setResolutions] = useState<Record<string, Resolution>>({});
  const merged = useMemo(() => rebased({ source, base, values }, newer), [source, base, values, newer]);
  const { conflicts } = merged;
  const isOpen = conflicts.some(({ path }) => !resolutions[path]);
  function finish(keepsEdits: boolean): void {
    if (keepsEdits) draft.rebase(newer, { resolutions });
    else draft.reset(newer);
    onClose();
  }
  return (
    <Modal opened onClose={onClose} title="This document has changed" size="64rem">
      <Stack>
        <Text size="sm">
          {whoMade(changes)} changed it while you had it open.
          {isDirty && ' Your edits are still here, and not saved yet.'}
        </Text>
        {conflicts.length > 0 && (
          <Notice tone="warn">You both changed what follows. Choose what to keep. Everything else is merged.</Notice>
        )}
        {conflicts.map((conflict) => (
          <Clash
            key={conflict.path}
            conflict={conflict}
            place={placeOf(newer.fields, merged.values, conflict.path)}
            resolution={resolutions[conflict.path]}
            onResolve={(resolution) => setResolutions({ ...resolutions, [conflict.path]: resolution })}
          />
        ))}
        {isDirty && conflicts.length === 0 && <Notice tone="good">Your edits and theirs fit together.</Notice>}
        <Group gap="xs">
          <Button data-autofocus={!isOpen || undefined} disabled={isOpen} onClick={() => finish(true)}>
            {isDirty ? 'Merge' : 'Load their changes'}
          </Button>
          {isDirty && (
            <Button variant="default" onClick={() => finish(false)}>
              Drop my edits
            </Button>
          )}
          <Text size="sm" c="dimmed">
            You can look it over before you save.
          </Text>
        </Group>
        <Title order={3}>What they changed</Title>
        <ChangesMade changes={changes} />
      </Stack>
    </Modal>
  );
}
