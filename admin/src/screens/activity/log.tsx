import type { Entry, Input } from '#api';
import { Box, Button, Center, Text, UnstyledButton } from '@mantine/core';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { Subtext } from '../../ui/facts.tsx';
import { counted, duration } from '../../ui/format.ts';
import { Tag, Time } from '../../ui/labels.tsx';
import { List, type Column } from '../../ui/list.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { nameOfUid } from '../../ui/wording.ts';
import { CHANNELS, STATUSES } from './labels.ts';

const whoOf = ({ tokenName, user, via }: Entry): string => tokenName ?? user ?? CHANNELS[via]!;

function changeOf({ title, changed, changeSet }: Entry): string {
  // The title of a member's permission is the id of its action.
  const documents =
    title?.replace(/^(api|plugin)::\S+$/, nameOfUid) ?? (changed > 0 ? counted(changed, 'document') : '');
  const set = changeSet && `Change set ${changeSet.title === undefined ? changeSet.id : `“${changeSet.title}”`}`;
  return [documents, set].filter(Boolean).join(' · ');
}

export function OutcomeTag({ entry: { status, decision } }: { entry: Entry }): ReactNode {
  if (decision) return decision === 'approved' ? <Tag tone="good">Approved</Tag> : <Tag tone="warn">Rejected</Tag>;
  return <Tag tone={STATUSES[status].tone}>{STATUSES[status].label}</Tag>;
}

const dimmed = (content: ReactNode): ReactNode => (
  <Text component="span" size="sm" c="dimmed" style={{ whiteSpace: 'nowrap' }}>
    {content}
  </Text>
);

const columnsOf = (onOpen: (id: number) => void): Column<Entry>[] => [
  {
    title: 'Call',
    cell: (entry) => (
      <>
        <UnstyledButton className="row-link mono" onClick={() => onOpen(entry.id)}>
          {entry.name || entry.kind}
        </UnstyledButton>
        <Box hiddenFrom="md">
          <Subtext>
            {[changeOf(entry), whoOf(entry)].filter(Boolean).join(' · ')} · <Time at={entry.at} />
          </Subtext>
        </Box>
      </>
    ),
  },
  {
    title: 'Changed',
    minor: true,
    width: '27%',
    cell: (entry) => (
      <Text size="sm" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
        {changeOf(entry)}
      </Text>
    ),
  },
  { title: 'By', minor: true, cell: whoOf },
  { title: 'Outcome', width: '7.5rem', cell: (entry) => <OutcomeTag entry={entry} /> },
  {
    title: 'Took',
    minor: true,
    end: true,
    cell: ({ durationMs }) => durationMs !== null && dimmed(duration(durationMs)),
  },
  { title: 'When', minor: true, end: true, cell: ({ at }) => dimmed(<Time at={at} />) },
];

interface LogProps {
  filter: Input<'/activity'>;
  onOpen: (id: number) => void;
  /** This lifts the limit in time, if the filter has one. */
  onShowAll: () => void;
}

export function Log({ filter, onOpen, onShowAll }: LogProps): ReactNode {
  const log = useInfiniteQuery({
    queryKey: ['/activity', filter],
    queryFn: ({ pageParam, signal }) => api.get('/activity', { ...filter, after: pageParam }, { signal }),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    // Someone who reads older pages does not want them to move.
    refetchInterval: ({ state }) => state.data?.pages.length === 1 && 10_000,
  });
  const showAll = filter.since !== undefined && (
    <Button variant="default" onClick={onShowAll}>
      Look further back
    </Button>
  );
  return (
    <Loaded query={log}>
      {({ pages }) => {
        const entries = pages.flatMap((page) => page.entries);
        if (entries.length === 0)
          return (
            <Empty icon={SearchX} title="Nothing matches" action={showAll}>
              No entry that you may see fits these filters.
            </Empty>
          );
        return (
          <>
            <List label="Entries" items={entries} columns={columnsOf(onOpen)} />
            {!log.hasNextPage && showAll && <Center p="md">{showAll}</Center>}
            {log.hasNextPage && (
              <Center p="md">
                <Button variant="default" loading={log.isFetchingNextPage} onClick={() => void log.fetchNextPage()}>
                  Show older
                </Button>
              </Center>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
