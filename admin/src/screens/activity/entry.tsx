import type { EntryDetail, VersionChange } from '#api';
import { Anchor, Box, Button, Drawer, Group, Stack, Text, Title } from '@mantine/core';
import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../../api/queries.ts';
import { CHANGE_WORDS } from '../../ui/change-words.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { Difference } from '../../ui/difference.tsx';
import { Subtext, Facts } from '../../ui/facts.tsx';
import { duration, exactTime } from '../../ui/format.ts';
import { Notice, Tag } from '../../ui/labels.tsx';
import { Loaded } from '../../ui/states.tsx';
import { OutcomeTag } from './log.tsx';
import { UndoPreview } from './undo-preview.tsx';
import { OUTCOMES, CHANNELS } from './labels.ts';

function Change({ change }: { change: VersionChange }): ReactNode {
  const { uid, documentId, title, typeName, locale, status, action, before, after } = change;
  const hasPage = action !== 'delete' && !/^plugin::(upload|i18n)\./.test(uid);
  return (
    <Stack gap={8}>
      <Group gap={8} align="baseline">
        <Tag tone={after ? 'plain' : 'bad'}>{CHANGE_WORDS[action] ?? action}</Tag>
        <Text size="sm" fw={550} style={{ overflowWrap: 'anywhere' }}>
          {hasPage ? (
            <Anchor inherit component={Link} to={`/content/${uid}/${documentId}${locale ? `?locale=${locale}` : ''}`}>
              {title}
            </Anchor>
          ) : (
            title
          )}
        </Text>
        <Subtext>{[typeName, locale, status === 'draft' ? 'draft' : 'live'].filter(Boolean).join(' · ')}</Subtext>
      </Group>
      <Difference before={before} after={after} />
    </Stack>
  );
}

function Changes({ entry }: { entry: EntryDetail }): ReactNode {
  const [isUndoing, setUndoing] = useState(false);
  if (entry.changes.length === 0)
    return (
      <Notice>This call changed content that you may not read, or whose history has expired or was erased.</Notice>
    );
  return (
    <Stack>
      <Group justify="space-between">
        <Title order={3}>What it changed</Title>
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
        <Change key={`${change.documentId} ${change.locale} ${change.status}`} change={change} />
      ))}
      {entry.hasMoreChanges && <Subtext>It changed more documents than these. An undo covers them all.</Subtext>}
    </Stack>
  );
}

function Details({ entry }: { entry: EntryDetail }): ReactNode {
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
          Through: [CHANNELS[entry.via], entry.endpoint, entry.client].filter(Boolean).join(' · '),
          'Stopped at': entry.step && `The gate's ${entry.step} step`,
          'Error id': entry.errorId,
        }}
      />
      {entry.message && <Notice tone={OUTCOMES[entry.outcome].tone}>{entry.message}</Notice>}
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
