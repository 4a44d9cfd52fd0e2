import { Button, Group, SegmentedControl, Select, Switch } from '@mantine/core';
import { useForceUpdate, useInterval } from '@mantine/hooks';
import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { useApi } from '../../api/queries.ts';
import { useAddress } from '../../ui/address.ts';
import { optionsOf } from '../../ui/format.ts';
import { SearchBox } from '../../ui/list-controls.tsx';
import { Page } from '../../ui/page.tsx';
import { Charts, NoAgents } from './charts.tsx';
import { EntryDrawer } from './entry.tsx';
import { Log } from './log.tsx';
import { UndoToken } from './undo-token.tsx';
import { CHANNELS, STATUSES } from './labels.ts';
import { RANGES, type Range } from './ranges.ts';

const FILTERS = ['tokenId', 'name', 'status', 'via', 'changed', 'documentId'];

export default function Activity(): ReactNode {
  const { can } = useAdmin();
  const [query, set] = useAddress();
  const filter = Object.fromEntries(FILTERS.flatMap((name) => (query[name] ? [[name, query[name].trim()]] : [])));
  // A document's past is of interest however long ago it was.
  const usualRange = query.documentId ? 'all' : '24h';
  const range = Object.hasOwn(RANGES, query.range ?? '') ? (query.range as Range) : usualRange;
  // The steps of a range move on with the clock.
  useInterval(useForceUpdate(), 60_000, { autoInvoke: true });
  const starts = RANGES[range].starts();
  const { data: tokens = [], isSuccess } = useApi('/activity/tokens');
  const hasNoAgents = isSuccess && !tokens.some(({ isUsed }) => isUsed) && Object.keys(filter).length === 0;
  const tokenChoices = tokens.map(({ id, name }) => ({ value: String(id), label: name }));
  const choices = {
    tokenId: ['Token', 'Any token', tokenChoices],
    status: ['Outcome', 'Any outcome', Object.entries(STATUSES).map(([value, { label }]) => ({ value, label }))],
    via: ['Way in', 'Any way in', optionsOf(CHANNELS)],
  } as const;

  return (
    <Page
      title="Activity"
      description={`What ${can('admin::audit-logs.read') ? 'agents and people' : 'you and your tokens'} did, and the way back.`}
      actions={
        <>
          <SegmentedControl
            aria-label="Time range"
            data={Object.entries(RANGES).map(([value, { label }]) => ({ value, label }))}
            value={range}
            onChange={(value) => set('range', value)}
          />
          {tokens.length > 0 && (
            <Button variant="default" leftSection={<Undo2 size={16} />} onClick={() => set('undo', 'token')}>
              Undo a token's work
            </Button>
          )}
        </>
      }
    >
      {hasNoAgents ? <NoAgents /> : range !== 'all' && <Charts range={range} starts={starts} filter={filter} />}
      <section className="card" aria-label="Log">
        <Group className="toolbar" gap="xs">
          <SearchBox
            label="Exact tool name"
            listing={{ query: { q: query.name }, update: ({ q }) => set('name', q, { replace: true }) }}
          />
          {Object.entries(choices).map(([name, [label, placeholder, data]]) => (
            <Select
              key={name}
              aria-label={label}
              placeholder={placeholder}
              data={data}
              flex="1 1 9rem"
              clearable
              value={query[name] ?? null}
              onChange={(value) => set(name, value)}
            />
          ))}
          <Switch
            label="Changes only"
            ml={6}
            checked={'changed' in query}
            onChange={(event) => set('changed', event.currentTarget.checked ? 'true' : null)}
          />
          {query.documentId && (
            <Button variant="default" onClick={() => set('documentId', null)}>
              Show all documents
            </Button>
          )}
        </Group>
        <Log
          filter={{ ...filter, since: starts[0] }}
          onOpen={(id) => set('entry', String(id))}
          onShowAll={() => set('range', 'all')}
        />
      </section>
      <EntryDrawer id={query.entry ?? null} onClose={() => set('entry', null)} />
      {query.undo && (
        <UndoToken tokens={tokenChoices} chosen={query.tokenId ?? null} onClose={() => set('undo', null)} />
      )}
    </Page>
  );
}
