import { ActionIcon, Button, Menu, Table, VisuallyHidden, type BoxProps } from '@mantine/core';
import { Ellipsis, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { confirm, type Question } from './confirm.tsx';

export interface Column<Item> {
  title: string;
  cell: (item: Item) => ReactNode;
  /** The column is left out on a narrow screen. */
  minor?: boolean;
  width?: string;
  end?: boolean;
}

export interface RowAction {
  label: string;
  run: () => void;
  isDangerous?: boolean;
}

/** Makes a row action that asks for confirmation, and is labelled like the dialog's button. */
export const confirmed = (question: Question, isDangerous: boolean = true): RowAction => ({
  label: question.verb,
  isDangerous,
  run: () => confirm(question),
});

interface ListProps<Item> {
  label: string;
  items: readonly Item[];
  columns: Column<Item>[];
  menu?: { nameOf: (item: Item) => string; actions: (item: Item) => (RowAction | false)[] };
}

function RowMenu({ name, actions }: { name: string; actions: RowAction[] }): ReactNode {
  if (actions.length === 0) return null;
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label={`Actions for ${name}`}>
          <Ellipsis size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {actions.map(({ label, run, isDangerous }) => (
          <Menu.Item key={label} onClick={run} c={isDangerous ? 'var(--bad)' : undefined}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

export function List<Item extends { id: number | string }>({
  label,
  items,
  columns,
  menu,
}: ListProps<Item>): ReactNode {
  const styleOf = ({ minor, width, end }: Column<Item>): BoxProps => ({
    visibleFrom: minor ? 'md' : undefined,
    w: width ? { md: width } : undefined,
    ta: end ? 'end' : undefined,
  });
  return (
    <Table aria-label={label}>
      <Table.Thead>
        <Table.Tr>
          {columns.map((column) => (
            <Table.Th key={column.title} {...styleOf(column)}>
              {column.title}
            </Table.Th>
          ))}
          {menu && (
            <Table.Th w={44} pos="relative">
              <VisuallyHidden>Actions</VisuallyHidden>
            </Table.Th>
          )}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {items.map((item) => (
          <Table.Tr key={item.id}>
            {columns.map((column) => (
              <Table.Td key={column.title} {...styleOf(column)}>
                {column.cell(item)}
              </Table.Td>
            ))}
            {menu && (
              <Table.Td pl={0}>
                <RowMenu name={menu.nameOf(item)} actions={menu.actions(item).filter((action) => action !== false)} />
              </Table.Td>
            )}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

export const AddButton = ({ onClick, children }: { onClick: () => void; children: string }): ReactNode => (
  <Button leftSection={<Plus size={16} />} onClick={onClick}>
    {children}
  </Button>
);
