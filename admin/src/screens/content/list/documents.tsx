import type { ContentType, DocumentList, Status } from '#api';
import { Anchor, Button, Group, NativeSelect, Stack } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { Files, Plus, SearchX, Sheet, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { currentChangeSet } from '../../../api/change-set.ts';
import { useApi } from '../../../api/queries.ts';
import { useAddress } from '../../../ui/address.ts';
import { optionsOf } from '../../../ui/format.ts';
import { Pager, SearchBox, useListStateInUrl, type ListState } from '../../../ui/list-controls.tsx';
import { Page } from '../../../ui/page.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import classes from '../content.module.css';
import { ALL_TYPES, localeOf, screenOf, STATUSES } from '../naming.tsx';
import { SelectionBar } from './bulk.tsx';
import { ChooseColumns } from './columns.tsx';
import { ActiveFilters, AddFilter } from './filters.tsx';
import { Rows } from './rows.tsx';
import { RunReport } from './run.tsx';
import { useSelection, type Match } from './selection.ts';

const BY_STATUS = optionsOf({ '': 'Any status', ...STATUSES });

function Choices({ type, listing, locale }: { type: ContentType; listing: ListState; locale?: string }): ReactNode {
  const choice = (label: string, name: string, data: ReturnType<typeof optionsOf>, value?: string): ReactNode => (
    <NativeSelect
      aria-label={label}
      flex={{ base: '1 1 9rem', sm: 'none' }}
      data={data}
      value={value ?? listing.query[name] ?? ''}
      onChange={({ target }) => listing.update({ [name]: target.value })}
    />
  );
  const locales = type.locales.map(({ code, name }) => ({ value: code, label: name }));
  const byTranslation = [
    { value: '', label: 'Any translation' },
    ...locales.map(({ value, label }) => ({ value: `missing:${value}`, label: `Missing in ${label}` })),
    ...locales.map(({ value, label }) => ({ value: `outdated:${value}`, label: `Outdated in ${label}` })),
  ].filter(({ value }) => value !== `missing:${locale}` || value === listing.query.translation);
  return (
    <>
      {locales.length > 1 && choice('Locale', 'locale', locales, locale)}
      {type.hasDrafts && choice('Status', 'status', BY_STATUS)}
      {locales.length > 1 && choice('Translations', 'translation', byTranslation)}
    </>
  );
}

function Total({ list, listing, match }: { list: DocumentList; listing: ListState; match: Match }): ReactNode {
  const [askedFor, setAskedFor] = useState<string>();
  const isAsked = list.hasMore && askedFor === JSON.stringify(match);
  const { data, isFetching } = useApi('/content/:uid/count', match, { enabled: isAsked, gcTime: 0 });
  const exact = isAsked ? data?.total : list.hasMore ? undefined : list.total;
  const more = exact === undefined && (
    <Anchor component="button" inherit underline="always" onClick={() => setAskedFor(JSON.stringify(match))}>
      {isFetching ? 'Counting…' : 'Count them all'}
    </Anchor>
  );
  return <Pager {...{ listing, more }} noun="document" total={exact ?? list.total} pageCount={list.pageCount} />;
}

export function Documents({ type }: { type: ContentType }): ReactNode {
  const { uid } = type;
  const listing = useListStateInUrl();
  const [, setAddress] = useAddress();
  const { q, filters, status, translation, sort, page, columns, run } = listing.query;
  const locale = localeOf(type, listing.query.locale);
  const match = { uid, q, filters, status: status as Status, translation, locale };
  const query = { ...match, sort, page, columns };
  const list = useApi('/content/:uid/documents', query, { placeholderData: keepPreviousData });
  const selection = useSelection(
    JSON.stringify([match, currentChangeSet()]),
    list.data?.rows.map(({ id }) => id) ?? [],
  );
  // While another list loads, the rows on screen are those of the last one, and cannot be selected.
  const selectable = list.isPlaceholderData ? { ...selection, set: () => undefined } : selection;
  const actions = (
    <>
      <Button component={Link} to={screenOf(uid, 'deleted')} variant="default" leftSection={<Trash2 size={16} />}>
        Deleted
      </Button>
      <Button component={Link} to={screenOf(uid, 'table')} variant="default" leftSection={<Sheet size={16} />}>
        Import and export
      </Button>
      {type.canCreate && (
        <Button component={Link} to={screenOf(uid, 'new', locale)} leftSection={<Plus size={16} />}>
          New document
        </Button>
      )}
    </>
  );
  const nothing = list.data?.total ? (
    <Empty icon={SearchX} title="This page is empty">
      The list ends on an earlier page.
    </Empty>
  ) : q || filters || status || translation ? (
    <Empty icon={SearchX} title="No document matches">
      Try other words, or remove a filter.
    </Empty>
  ) : (
    <Empty icon={Files} title="No documents yet">
      What you or an agent write appears here.
    </Empty>
  );
  return (
    <Page title={type.name} description={type.description} back={ALL_TYPES} actions={actions}>
      <Stack gap="sm">
        <Group gap="xs">
          <SearchBox label="Search" listing={listing} />
          <Choices {...{ type, listing, locale }} />
          <AddFilter listing={listing} fields={list.data?.filterable} />
          <ChooseColumns uid={uid} list={list.data} />
        </Group>
        <ActiveFilters listing={listing} />
        {run && <RunReport key={run} uid={uid} id={run} onClose={() => setAddress('run', null, { replace: true })} />}
        <div className={`card ${classes.results}`} aria-busy={list.isPlaceholderData}>
          <Loaded query={list}>
            {(data) =>
              data.rows.length > 0 ? <Rows {...{ type, listing }} list={data} selection={selectable} /> : nothing
            }
          </Loaded>
        </div>
        {list.data && <SelectionBar {...{ type, match, selection }} list={list.data} />}
        {list.data && <Total {...{ listing, match }} list={list.data} />}
      </Stack>
    </Page>
  );
}
