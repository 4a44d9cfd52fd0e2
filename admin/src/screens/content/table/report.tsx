import { Anchor, Group, Table, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice, Tag } from '../../../ui/labels.tsx';
import { withLabels, type Output } from './job.tsx';

export type ImportReport = NonNullable<Output['imported']>;

function Rows({ heading, rows }: { heading: string; rows: { row: number; text: string }[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <Table aria-label={heading} layout="fixed">
      <Table.Thead>
        <Table.Tr>
          <Table.Th w="5.5rem">Row</Table.Th>
          <Table.Th>{heading}</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody style={{ overflowWrap: 'anywhere' }}>
        {rows.map(({ row, text }) => (
          <Table.Tr key={row}>
            <Table.Td>{row}</Table.Td>
            <Table.Td>{text}</Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

const listValues = (values: Record<string, string>): string =>
  Object.entries(values)
    .map(([title, value]) => `${title}: ${value || '(empty)'}`)
    .join(' · ');

export function Report({ report }: { report: ImportReport }): ReactNode {
  const { summary, changeSet, created, updated, unchanged, bad, badRows, allBadRows, examples, notes } = report;
  return (
    <>
      <Notice tone={changeSet ? 'good' : bad > 0 ? 'warn' : 'plain'}>
        {withLabels(summary)}{' '}
        {changeSet && (
          <Anchor inherit underline="always" component={Link} to={`/change-sets/${changeSet}`}>
            Review and merge
          </Anchor>
        )}
      </Notice>
      <Group gap="xs">
        <Tag tone="good">{created} new</Tag>
        <Tag tone="warn">{updated} changed</Tag>
        <Tag>{unchanged} unchanged</Tag>
        <Tag tone={bad > 0 ? 'bad' : 'plain'}>{bad} bad</Tag>
      </Group>
      {notes.map((note) => (
        <Text key={note} size="sm" c="dimmed">
          {withLabels(note)}
        </Text>
      ))}
      <Rows heading="What is wrong" rows={badRows.map(({ row, cause }) => ({ row, text: withLabels(cause) }))} />
      {allBadRows && <Anchor href={allBadRows}>Download the list of all {bad} bad rows</Anchor>}
      <Rows heading="The first changes" rows={examples.map(({ row, values }) => ({ row, text: listValues(values) }))} />
    </>
  );
}
