import type { ContentType, DocumentList, ListField, Status } from '#api';
import { Button, Group, NativeSelect, Stack, Table, UnstyledButton } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { ArrowDown, ArrowUp, Files, Plus, SearchX, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../../../api/queries.ts';
import { Pager, SearchBox, useListStateInUrl, type ListState } from '../../../ui/list-controls.tsx';
import { exactTime, optionsOf } from '../../../ui/format.ts';
import { Time } from '../../../ui/labels.tsx';
import { Page } from '../../../ui/page.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import classes from '../content.module.css';
import { ALL_TYPES, labelOf, localeOf, screenOf, STATUSES, StatusTag } from '../naming.tsx';
import { ActiveFilters, AddFilter } from './filters.tsx';

const NEWEST_FIRST = 'updatedAt:desc';
const BY_STATUS = optionsOf({ '': 'Any status', ...STATUSES });

function cellText({ type }: ListField, value: unknown): string {
  if (value == null) return '';
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (type === 'datetime' || type === 'timestamp')
    return exactTime(type === 'datetime' ? (value as string) : Number(value));
  return String(value as string);
}

function Sortable(props: { listing: ListState; path: string; label?: string; from?: 'sm' | 'md' }): ReactNode {
  const { listing, path, label = labelOf(path), from } = props;
  const [sortedBy, direction] = (listing.query.sort ?? NEWEST_FIRST).split(':');
  const order = sortedBy !== path ? undefined : direction === 'desc' ? 'descending' : 'ascending';
  const Arrow = order === 'descending' ? ArrowDown : ArrowUp;
  return (
    <Table.Th aria-sort={order} visibleFrom={from}>
      <UnstyledButton
        className={classes.sort}
        onClick={() => listing.update({ sort: `${path}:${order === 'ascending' ? 'desc' : 'asc'}` })}
      >
        {label} <Arrow size={13} visibility={order ? undefined : 'hidden'} />
      </UnstyledButton>
    </Table.Th>
  );
}

function Rows({ type, list, listing }: { type: ContentType; list: DocumentList; listing: ListState }): ReactNode {
  const { titleField, columns, rows } = list;
  return (
    <Table aria-label={type.name}>
      <Table.Thead>
        <Table.Tr>
          <Sortable listing={listing} path={titleField} />
          {columns.map(({ path }) => (
            <Sortable key={path} listing={listing} path={path} from="md" />
          ))}
          {type.hasDrafts && <Table.Th>Status</Table.Th>}
          <Sortable listing={listing} path="updatedAt" label="Updated" from="sm" />
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map(({ id, documentId, locale, title, cells, status, updatedAt }) => (
          <Table.Tr key={id}>
            <Table.Td>
              <Link className="row-link" to={screenOf(type.uid, documentId, locale)}>
                {title}
              </Link>
            </Table.Td>
            {columns.map((column) => (
              <Table.Td key={column.path} visibleFrom="md" className={classes.cell}>
                {cellText(column, cells[column.path])}
              </Table.Td>
            ))}
            {type.hasDrafts && (
              <Table.Td w="7.5rem">
                <StatusTag status={status} />
              </Table.Td>
            )}
            <Table.Td visibleFrom="sm" c="dimmed" w="9rem">
              <Time at={updatedAt} />
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

export function Documents({ type }: { type: ContentType }): ReactNode {
  const listing = useListStateInUrl();
  const { q, filters, status = '', sort, page } = listing.query;
  const locale = localeOf(type, listing.query.locale);
  const query = { uid: type.uid, q, filters, status: status as Status, sort, page, locale };
  const list = useApi('/content/:uid/documents', query, { placeholderData: keepPreviousData });
  const actions = (
    <>
      <Button component={Link} to={screenOf(type.uid, 'deleted')} variant="default" leftSection={<Trash2 size={16} />}>
        Deleted
      </Button>
      {type.canCreate && (
        <Button component={Link} to={screenOf(type.uid, 'new', locale)} leftSection={<Plus size={16} />}>
          New document
        </Button>
      )}
    </>
  );
  const nothing =
    q || filters || status || page ? (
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
          {type.locales.length > 1 && (
            <NativeSelect
              aria-label="Locale"
              data={type.locales.map(({ code, name }) => ({ value: code, label: name }))}
              value={locale}
              onChange={({ target }) => listing.update({ locale: target.value })}
            />
          )}
          {type.hasDrafts && (
            <NativeSelect
              aria-label="Status"
              data={BY_STATUS}
              value={status}
              onChange={({ target }) => listing.update({ status: target.value })}
            />
          )}
          <AddFilter listing={listing} fields={list.data?.filterable} />
        </Group>
        <ActiveFilters listing={listing} />
        <div className={`card ${classes.results}`} aria-busy={list.isPlaceholderData}>
          <Loaded query={list}>
            {(data) => (data.rows.length > 0 ? <Rows {...{ type, listing }} list={data} /> : nothing)}
          </Loaded>
        </div>
        {list.data && <Pager listing={listing} noun="document" {...list.data} />}
      </Stack>
    </Page>
  );
}
