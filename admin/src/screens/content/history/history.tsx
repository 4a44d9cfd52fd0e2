import type { ContentType, History, HistoryEntry } from '#api';
import { Button, Group, SegmentedControl, UnstyledButton } from '@mantine/core';
import { History as HistoryIcon, RotateCcw } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate, useParams, useSearchParams } from 'react-router';
import { currentChangeSet } from '../../../api/change-set.ts';
import { api } from '../../../api/client.ts';
import { useAction, useApi } from '../../../api/queries.ts';
import { CHANGE_WORDS } from '../../../ui/change-words.ts';
import { confirm } from '../../../ui/confirm.tsx';
import { Difference } from '../../../ui/difference.tsx';
import { Subtext } from '../../../ui/facts.tsx';
import { usePagedApi } from '../../../ui/list-controls.tsx';
import { exactTime } from '../../../ui/format.ts';
import { ErrorNotice, Notice, Tag, Time } from '../../../ui/labels.tsx';
import { Page, Section } from '../../../ui/page.tsx';
import { SetLink } from '../../../ui/set-link.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import classes from '../content.module.css';
import { DOCUMENT, documentParams, labelOf, localeOf, screenOf } from '../naming.tsx';
import { effectOnLocales } from '../shared-fields.ts';

const VIEWS = [
  { value: 'change', label: 'What changed' },
  { value: 'now', label: 'Compare with now' },
];

const OUTCOMES = {
  staged: 'It is restored in the change set. Readers notice nothing until that is merged.',
  live: 'It goes live at once. The history keeps what it replaces.',
  draft: 'It becomes the draft. What is published stays as it is, and the history keeps what it replaces.',
  offline:
    'It was published when it was deleted. It comes back as a draft, and is offline until it is published again.',
};

interface RevisionProps {
  type: ContentType;
  entry: HistoryEntry;
  current: History['current'];
  wasLive: boolean;
}

function Revision({ type, entry, current, wasLive }: RevisionProps): ReactNode {
  const navigate = useNavigate();
  const [view, setView] = useState('change');
  const { id, previousId, documentId, locale, action } = entry;
  const isRemoval = action === 'delete' || action === 'unpublish';
  const ends = view === 'now' ? { from: current?.id, to: id } : isRemoval ? { from: id } : { from: previousId, to: id };
  const comparison = useApi('/content/:uid/comparison', { uid: type.uid, ...ends });
  const restore = useAction(
    () =>
      api.post(`${DOCUMENT}/restore`, {
        ...documentParams(type.uid, documentId),
        revisionId: id,
        expectedVersion: current?.version ?? null,
      }),
    {
      done: 'Version restored',
      showsError: true,
      onSuccess: () =>
        navigate(screenOf(type.uid, documentId, locale), { state: { wasLive: wasLive && type.hasDrafts } }),
    },
  );
  const outcome = currentChangeSet()
    ? OUTCOMES.staged
    : !type.hasDrafts
      ? OUTCOMES.live
      : wasLive
        ? OUTCOMES.offline
        : OUTCOMES.draft;
  const ask = useAction(async () => {
    const effect = await effectOnLocales(type, { documentId, locale, write: 'restore', revisionId: id });
    const message = `${outcome} ${effect}`;
    confirm({ title: 'Restore this version?', message, verb: 'Restore', onConfirm: restore.mutate });
  });
  const button = id !== current?.id && (
    <Button leftSection={<RotateCcw size={16} />} loading={restore.isPending} onClick={() => ask.mutate()}>
      Restore this version
    </Button>
  );
  return (
    <Section
      title={`${CHANGE_WORDS[action] ?? action} by ${entry.by}`}
      description={exactTime(entry.at)}
      actions={button}
    >
      {entry.merge && (
        <Subtext>
          From the change set <SetLink set={entry.merge.set} />, {entry.merge.isRevert ? 'reverted' : 'merged'} by{' '}
          {entry.merge.by}.
        </Subtext>
      )}
      <ErrorNotice error={restore.error} />
      {current && (
        <Group>
          <SegmentedControl size="xs" aria-label="View" data={VIEWS} value={view} onChange={setView} />
        </Group>
      )}
      <Loaded query={comparison}>
        {(sides) => <Difference {...sides} labels={view === 'now' ? ['Now', 'This version'] : undefined} />}
      </Loaded>
    </Section>
  );
}

function Timeline({ type, pages, more }: { type: ContentType; pages: History[]; more: ReactNode }): ReactNode {
  const [chosen, setChosen] = useState<number>();
  const { current, wasLive } = pages[0]!;
  const entries = pages.flatMap((page) => page.entries);
  const entry = entries.find(({ id }) => id === chosen) ?? entries[0];
  if (!entry) return <Empty icon={HistoryIcon} title="No history is kept for this document" />;
  return (
    <>
      {!current && <Notice tone="warn">This document is deleted. Restore a version to bring it back.</Notice>}
      <div className={classes.history}>
        <nav className={`card ${classes.timeline}`} aria-label="Versions">
          {entries.map(({ id, action, at, by, changedFields }) => (
            <UnstyledButton key={id} aria-current={id === entry.id} onClick={() => setChosen(id)}>
              <Group justify="space-between" gap="xs">
                <b>{CHANGE_WORDS[action] ?? action}</b>
                {id === current?.id && <Tag tone="good">Current</Tag>}
              </Group>
              <Subtext>
                <Time at={at} /> · {by}
              </Subtext>
              <Subtext>{changedFields.map(labelOf).join(', ')}</Subtext>
            </UnstyledButton>
          ))}
          {more}
        </nav>
        <Revision {...{ type, entry, current, wasLive }} />
      </div>
    </>
  );
}

export function DocumentHistory({ type }: { type: ContentType }): ReactNode {
  const { documentId } = useParams();
  const locale = localeOf(type, useSearchParams()[0].get('locale'));
  const { query, more } = usePagedApi(
    `${DOCUMENT}/history`,
    { ...documentParams(type.uid, documentId), locale },
    'before',
  );
  const first = query.data?.[0];
  const back = first?.current
    ? { to: screenOf(type.uid, documentId, locale), label: 'Back to the document' }
    : { to: screenOf(type.uid), label: type.name };
  return (
    <Page title="History" description={first && [first.title, locale].filter(Boolean).join(' · ')} back={back}>
      <Loaded query={query}>{(pages) => <Timeline {...{ type, pages, more }} />}</Loaded>
    </Page>
  );
}
