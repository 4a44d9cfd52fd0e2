import { Button, Group, SegmentedControl, Select, Switch, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { Search, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { useApi } from '../../api/queries.ts';
import { optionsOf } from '../../ui/format.ts';
import { Page } from '../../ui/page.tsx';
import { Charts, RANGES, type Range } from './charts.tsx';
import { EntryDrawer } from './entry.tsx';
import { Log } from './log.tsx';
import { UndoToken } from './undo-token.tsx';
import { OUTCOMES, CHANNELS } from './labels.ts';

const FILTERS = ['tokenId', 'name', 'outcome', 'via', 'changed', 'documentId'];

export default function Activity(): ReactNode {
  const { can } = useAdmin();
  const [params, setParams] = useSearchParams();
  const [range, setRange] = useState<Range>('24 hours');
  const set = (name: string, value: string | null): void =>
    setParams(
      (before) => [
        ...[...before].filter(([key]) => key !== name),
        ...(value ? [[name, value] as [string, string]] : []),
      ],
      { replace: true, preventScrollReset: true },
    );
  const setName = useDebouncedCallback((name: string) => set('name', name.trim()), 300);
  const tokens = useApi('/activity/tokens').data ?? [];
  const tokenChoices = tokens.map(({ id, name }) => ({ value: String(id), label: name }));
  const choices = {
    tokenId: ['Token', 'Any token', tokenChoices],
    outcome: ['Outcome', 'Any outcome', Object.entries(OUTCOMES).map(([value, { label }]) => ({ value, label }))],
    via: ['Way in', 'Any way in', optionsOf(CHANNELS)],
  } as const;

  return (
    <Page
      title="Activity"
      description={`What ${can('admin::audit-logs.read') ? 'agents and people' : 'you and your tokens'} did, and the way back.`}
      actions={
        <>
          <SegmentedControl<Range>
            aria-label="Span of the charts"
            data={Object.keys(RANGES) as Range[]}
            value={range}
            onChange={setRange}
          />
          {tokens.length > 0 && (
            <Button variant="default" leftSection={<Undo2 size={16} />} onClick={() => set('undo', 'token')}>
              Undo a token's work
            </Button>
          )}
        </>
      }
    >
      <Charts range={range} tokenId={params.get('tokenId')} />
      <section className="card" aria-label="Log">
        <Group className="toolbar" gap="xs">
          <TextInput
            type="search"
            aria-label="Tool name"
            placeholder="Exact tool name"
            leftSection={<Search size={15} />}
            flex="2 1 9rem"
            defaultValue={params.get('name') ?? ''}
            onChange={(event) => setName(event.currentTarget.value)}
          />
          {Object.entries(choices).map(([name, [label, placeholder, data]]) => (
            <Select
              key={name}
              aria-label={label}
              placeholder={placeholder}
              data={data}
              flex="1 1 9rem"
              clearable
              value={params.get(name)}
              onChange={(value) => set(name, value)}
            />
          ))}
          <Switch
            label="Changes only"
            ml={6}
            checked={params.has('changed')}
            onChange={(event) => set('changed', event.currentTarget.checked ? 'true' : null)}
          />
          {params.has('documentId') && (
            <Button variant="default" onClick={() => set('documentId', null)}>
              Show all documents
            </Button>
          )}
        </Group>
        <Log
          filter={Object.fromEntries([...params].filter(([name]) => FILTERS.includes(name)))}
          onOpen={(id) => set('entry', String(id))}
        />
      </section>
      <EntryDrawer id={params.get('entry')} onClose={() => set('entry', null)} />
      {params.has('undo') && (
        <UndoToken tokens={tokenChoices} chosen={params.get('tokenId')} onClose={() => set('undo', null)} />
      )}
    </Page>
  );
}
