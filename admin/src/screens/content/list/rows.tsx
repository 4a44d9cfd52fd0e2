import type { ContentType, DocumentList, ListField, ListRow } from '#api';
import { Box, Checkbox, Group, Table, Text, UnstyledButton } from '@mantine/core';
import { ArrowDown, ArrowUp } from 'lucide-react';
import { useRef, type ChangeEvent, type ReactNode } from 'react';
import { Link } from 'react-router';
import { exactTime } from '../../../ui/format.ts';
import { Tag, Time } from '../../../ui/labels.tsx';
import type { ListState } from '../../../ui/list-controls.tsx';
import shared from '../content.module.css';
import { labelOf, screenOf, StatusTag } from '../naming.tsx';
import classes from './list.module.css';
import type { Selection } from './selection.ts';

const NEWEST_FIRST = 'updatedAt:desc';
const NAMED_AT_MOST = 3;

const firstFew = (names: string[]): string =>
  names.slice(0, NAMED_AT_MOST).join(', ') + (names.length > NAMED_AT_MOST ? ', …' : '');

function cellText(column: ListField, value: unknown): string {
  if (value == null) return '';
  if (Array.isArray(value)) return firstFew(value.map((each) => cellText(column, each)));
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (column.type === 'datetime') return exactTime(value as string);
  return column.type === 'timestamp' ? exactTime(Number(value)) : String(value as string);
}

function Sortable(props: { listing: ListState; path: string; label?: string; from?: 'sm' | 'md' }): ReactNode {
  const { listing, path, label = labelOf(path), from } = props;
  const [sortedBy, direction] = (listing.query.sort ?? NEWEST_FIRST).split(':');
  const order = sortedBy !== path ? undefined : direction === 'desc' ? 'descending' : 'ascending';
  const Arrow = order === 'descending' ? ArrowDown : ArrowUp;
  return (
    <Table.Th aria-sort={order} visibleFrom={from}>
      <UnstyledButton
        className={shared.sort}
        onClick={() => listing.update({ sort: `${path}:${order === 'ascending' ? 'desc' : 'asc'}` })}
      >
        {label} <Arrow size={13} visibility={order ? undefined : 'hidden'} />
      </UnstyledButton>
    </Table.Th>
  );
}

function Translations({ row: { translations } }: { row: ListRow }): ReactNode {
  const { missing = [], outdated = [] } = translations ?? {};
  if (missing.length + outdated.length === 0) return null;
  return (
    <Group gap={4}>
      {outdated.length > 0 && <Tag tone="warn">Outdated: {firstFew(outdated)}</Tag>}
      {missing.length > 0 && <Tag>Missing: {firstFew(missing)}</Tag>}
    </Group>
  );
}

/** A narrow screen has no room for the columns, so their values stand under the title. */
function Summary({ row, columns }: { row: ListRow; columns: ListField[] }): ReactNode {
  const parts = columns.flatMap((column) => {
    const text = cellText(column, row.cells[column.path]);
    return text ? `${labelOf(column.path)}: ${text}` : [];
  });
  return (
    <Box hiddenFrom="md">
      <Text size="xs" c="dimmed" lineClamp={2} mb={2} style={{ overflowWrap: 'anywhere' }}>
        {parts.join(' · ')}
      </Text>
      <Translations row={row} />
    </Box>
  );
}

interface RowsProps {
  type: ContentType;
  list: DocumentList;
  listing: ListState;
  selection: Selection;
}

export function Rows({ type, list, listing, selection }: RowsProps): ReactNode {
  const { titleField, columns, rows, can } = list;
  const [isSelectable, isTranslated] = [can.publish || can.delete, type.locales.length > 1];
  const ids = rows.map(({ id }) => id);
  const isPageSelected = ids.every(selection.has);
  const lastTicked = useRef(0);
  /** With Shift, the rows from the last one that was ticked go along. */
  function tick(id: number, { target, nativeEvent }: ChangeEvent<HTMLInputElement>): void {
    const from = (nativeEvent as MouseEvent).shiftKey && ids.includes(lastTicked.current) ? lastTicked.current : id;
    const ends = [ids.indexOf(from), ids.indexOf(id)];
    selection.set(ids.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
    lastTicked.current = id;
  }
  return (
    <div className={classes.scroller}>
      <Table aria-label={type.name}>
        <Table.Thead>
          <Table.Tr>
            {isSelectable && (
              <Table.Th className={classes.tick}>
                <label>
                  <Checkbox
                    size="xs"
                    aria-label="Select this page"
                    checked={isPageSelected}
                    indeterminate={!isPageSelected && ids.some(selection.has)}
                    onChange={() => selection.set(ids, !isPageSelected)}
                  />
                </label>
              </Table.Th>
            )}
            <Sortable listing={listing} path={titleField} />
            {columns.map(({ path }) => (
              <Sortable key={path} listing={listing} path={path} from="md" />
            ))}
            {isTranslated && <Table.Th visibleFrom="md">Translations</Table.Th>}
            {type.hasDrafts && <Table.Th>Status</Table.Th>}
            <Sortable listing={listing} path="updatedAt" label="Updated" from="sm" />
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={row.id}>
              {isSelectable && (
                <Table.Td className={classes.tick}>
                  <label>
                    <Checkbox
                      size="xs"
                      aria-label={`Select ${row.title}`}
                      checked={selection.has(row.id)}
                      onChange={(event) => tick(row.id, event)}
                    />
                  </label>
                </Table.Td>
              )}
              <Table.Td miw={{ md: '12rem' }}>
                <Link className="row-link" to={screenOf(type.uid, row.documentId, row.locale)}>
                  {row.title}
                </Link>
                <Summary row={row} columns={columns} />
              </Table.Td>
              {columns.map((column) => (
                <Table.Td key={column.path} visibleFrom="md" className={shared.cell}>
                  {cellText(column, row.cells[column.path])}
                </Table.Td>
              ))}
              {isTranslated && (
                <Table.Td visibleFrom="md">
                  <Translations row={row} />
                </Table.Td>
              )}
              {type.hasDrafts && (
                <Table.Td w={{ base: '6rem', md: '7.5rem' }}>
                  <StatusTag status={row.status} />
                </Table.Td>
              )}
              <Table.Td visibleFrom="sm" c="dimmed" w="9rem">
                <Time at={row.updatedAt} />
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}
