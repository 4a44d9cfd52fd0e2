import type { OpenDocument } from '#api';
import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useApi } from '../../../api/queries.ts';
import { Difference } from '../../../ui/difference.tsx';
import { Notice } from '../../../ui/labels.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { versionOf, type Draft } from '../draft/use-draft.ts';
import { DOCUMENT, documentParams, labelOf } from '../naming.tsx';

interface ConflictProps {
  uid: string;
  draft: Draft;
  newer: OpenDocument;
  onClose: () => void;
}

const listed = (names: string[]): string => new Intl.ListFormat('en').format(names);

export function Conflict({ uid, draft, newer, onClose }: ConflictProps): ReactNode {
  const query = { ...documentParams(uid, newer.documentId), locale: newer.locale, since: versionOf(draft.source) };
  const changes = useApi(`${DOCUMENT}/changes`, query, { gcTime: 0 });
  const clashes = [...new Set(draft.onTopOf(newer).conflicts.map(({ path }) => path.split('.')[0]!))];
  const choose = (take: (document: OpenDocument) => void) => () => {
    take(newer);
    onClose();
  };
  return (
    <Modal opened onClose={onClose} title="This document has changed" size="64rem">
      <Stack>
        <Text size="sm">
          {listed(changes.data?.by ?? []) || 'Someone'} changed it while you had it open, so nothing was written.
          {draft.isDirty && ' Your edits are still here.'}
        </Text>
        <Loaded query={changes}>{(sides) => <Difference {...sides} labels={['Before', 'Now']} />}</Loaded>
        {clashes.length > 0 && (
          <Notice tone="warn">
            You also changed {listed(clashes.map(labelOf))}. There, your edits replace theirs.
          </Notice>
        )}
        {draft.isDirty && clashes.length === 0 && <Notice tone="good">Your edits and theirs fit together.</Notice>}
        <Group gap="xs">
          <Button data-autofocus onClick={choose(draft.rebase)}>
            {draft.isDirty ? 'Keep my edits on top' : 'Load their changes'}
          </Button>
          {draft.isDirty && (
            <Button variant="default" onClick={choose(draft.reset)}>
              Drop my edits
            </Button>
          )}
          <Text size="sm" c="dimmed">
            You can look it over before you save.
          </Text>
        </Group>
      </Stack>
    </Modal>
  );
}
