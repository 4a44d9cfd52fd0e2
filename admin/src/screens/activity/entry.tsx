import type { EntryDetail } from '#api';
import { Box, Button, Drawer, Group, Stack, Title } from '@mantine/core';
import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { DocumentChanges } from '../../ui/document-changes.tsx';
import { Subtext, Facts } from '../../ui/facts.tsx';
import { duration, exactTime } from '../../ui/format.ts';
import { Notice } from '../../ui/labels.tsx';
import { SetLink } from '../../ui/set-link.tsx';
import { Loaded } from '../../ui/states.tsx';
import { OutcomeTag } from './log.tsx';
import { UndoPreview } from './undo-preview.tsx';
import { CHANNELS, STATUSES } from './labels.ts';

function Changes({ entry }: { entry: EntryDetail }): ReactNode {
  const [isUndoing, setUndoing] = useState(false);
  if (entry.changes.length === 0)
    return (
      <Notice>This call changed content that you may not read, or whose history has expired or was erased.</Notice>
    );
  return (
    <Stack>
      <Group justify="space-between">
        <Title order={2} fz="sm">
          What it changed
        </Title>
        {!isUndoing && (
          <Button variant="default" size="xs" leftSection={<Undo2 size={15} />} onClick={() => setUndoing(true)}>
            Undo this
          </Button>
        )}
      </Group>
      {isUndoing && (
        <Box bg="var(--canvas)" p="md" bdrs={12}>
          <UndoPreview scope={{ entryId: entry.id }} onClose={() => setUndoing(false)} />
        </Box>
      )}
      {entry.changes.map((change) => (
        <DocumentChanges key={change.documentId} document={change} />
      ))}
      {entry.hasMoreChanges && <Subtext>It changed more documents than these. An undo covers them all.</Subtext>}
    </Stack>
  );
}

function Details({ entry }: { entry: EntryDetail }): ReactNode {
  const { tone, note } = STATUSES[entry.status];
  const message = note ?? entry.message;
  const blocks = { Arguments: entry.args, Details: entry.detail, Cause: entry.error };
  return (
    <Stack gap="xl">
      <Facts
        facts={{
          Outcome: <OutcomeTag entry={entry} />,
          When: exactTime(entry.at),
          Took: entry.durationMs !== null && duration(entry.durationMs),
          Token: entry.tokenName,
          [entry.tokenName ? 'Its owner' : 'Admin']: entry.user,
          'Change set': entry.changeSet && <SetLink set={entry.changeSet} />,
          Through: [CHANNELS[entry.via], entry.endpoint, entry.client].filter(Boolean).join(' · '),
          'Stopped at': entry.step && !note && `The gate's ${entry.step} step`,
          'Error id': entry.errorId,
        }}
      />
      {message && <Notice tone={tone}>{message}</Notice>}
      {entry.changed > 0 && entry.kind !== 'import' && <Changes entry={entry} />}
      {entry.hasHiddenValues && <Notice>Values that you may not read are shown as [hidden].</Notice>}
      {Object.entries(blocks).map(
        ([label, value]) =>
          value != null && (
            <Stack key={label} gap={8}>
              <Title order={3}>{label}</Title>
              <CodeBlock label={label} value={value} />
            </Stack>
          ),
      )}
    </Stack>
  );
}

export function EntryDrawer({ id, onClose }: { id: string | null; onClose: () => void }): ReactNode {
  const entry = useApi('/activity/:id', { id: Number(id) }, { enabled: id !== null });
  return (
    <Drawer opened={id !== null} onClose={onClose} size="50rem" title={entry.data?.name ?? 'Entry'}>
      <Loaded query={entry}>{(found) => <Details key={found.id} entry={found} />}</Loaded>
    </Drawer>
  );
}
