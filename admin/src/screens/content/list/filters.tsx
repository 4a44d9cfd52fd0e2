import type { ListField, ListFilter } from '#api';
import { Button, Group, NativeSelect, Popover, Stack, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { ListFilter as FilterIcon, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ListState } from '../../../ui/list-controls.tsx';
import { exactTime } from '../../../ui/format.ts';
import { labelOf } from '../naming.tsx';

const OPERATORS: Record<string, string> = {
  $containsi: 'contains',
  $notContainsi: 'does not contain',
  $startsWithi: 'starts with',
  $eq: 'is',
  $ne: 'is not',
  $gte: 'is at least',
  $lte: 'is at most',
  $gt: 'is after',
  $lt: 'is before',
  $null: 'is empty',
  $notNull: 'is not empty',
};
const WITHOUT_VALUE = ['$null', '$notNull'];
const NUMBERS = ['integer', 'biginteger', 'decimal', 'float'];
const MOMENT = 'datetime-local';
const INPUTS: Record<string, string> = { date: 'date', time: 'time', datetime: MOMENT, timestamp: MOMENT };

function operatorsFor({ type }: ListField): string[] {
  if (NUMBERS.includes(type)) return ['$eq', '$ne', '$gte', '$lte'];
  if (type in INPUTS) return ['$gt', '$lt', '$eq', '$ne'];
  if (type === 'boolean' || type === 'enumeration') return ['$eq', '$ne'];
  return ['$containsi', '$notContainsi', '$startsWithi', '$eq', '$ne'];
}

/** The server reports filters that are not JSON, so they are ignored here. */
function filtersAt({ query }: ListState): ListFilter[] {
  try {
    return (JSON.parse(query.filters ?? '[]') as ListFilter[]).filter(({ path }) => typeof path === 'string');
  } catch {
    return [];
  }
}

const setFilters = (listing: ListState, filters: ListFilter[]): void =>
  listing.update({ filters: filters.length > 0 ? JSON.stringify(filters) : '' });

function FilterForm({ fields, onAdd }: { fields: ListField[]; onAdd: (filter: ListFilter) => void }): ReactNode {
  const [chosen, setChosen] = useState<Partial<ListFilter>>({});
  const first = fields.find(({ path }) => path !== 'documentId') ?? fields[0]!;
  const field = fields.find(({ path }) => path === chosen.path) ?? first;
  const operators = [...operatorsFor(field), ...WITHOUT_VALUE];
  const choices = field.type === 'boolean' ? ['true', 'false'] : field.enum;
  const { operator = operators[0]!, value = choices?.[0] ?? '' } = chosen;
  const hasValue = !WITHOUT_VALUE.includes(operator);
  const bind = (name: keyof ListFilter, now: string): object => ({
    value: now,
    onChange: ({ target }: { target: { value: string } }) =>
      setChosen({ ...(name !== 'path' && chosen), [name]: target.value }),
  });
  const sent = (): string => (INPUTS[field.type] === MOMENT ? new Date(value).toJSON() : value);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onAdd({ path: field.path, operator, value: hasValue ? sent() : 'true' });
      }}
    >
      <Stack gap="xs">
        <NativeSelect
          label="Field"
          data={fields.map(({ path }) => ({ value: path, label: labelOf(path) }))}
          {...bind('path', field.path)}
        />
        <NativeSelect
          label="Condition"
          data={operators.map((one) => ({ value: one, label: OPERATORS[one]! }))}
          {...bind('operator', operator)}
        />
        {hasValue && choices && <NativeSelect label="Value" data={choices} {...bind('value', value)} />}
        {hasValue && !choices && (
          <TextInput label="Value" required type={INPUTS[field.type]} {...bind('value', value)} />
        )}
        <Button type="submit" mt={4}>
          Add filter
        </Button>
      </Stack>
    </form>
  );
}

export function AddFilter({
  listing,
  fields = [],
}: {
  listing: ListState;
  fields: ListField[] | undefined;
}): ReactNode {
  const [isOpen, { toggle, close }] = useDisclosure();
  function add(filter: ListFilter): void {
    setFilters(listing, [...filtersAt(listing), filter]);
    close();
  }
  return (
    <Popover opened={isOpen} onDismiss={close} width={280} position="bottom-end" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button
          variant="default"
          leftSection={<FilterIcon size={16} />}
          disabled={fields.length === 0}
          onClick={toggle}
        >
          Filter
        </Button>
      </Popover.Target>
      <Popover.Dropdown>{fields.length > 0 && <FilterForm fields={fields} onAdd={add} />}</Popover.Dropdown>
    </Popover>
  );
}

function describe({ path, operator, value }: ListFilter): string {
  const shown = /^[\d-]{10}T[\d:.]{12}Z$/.test(value) ? exactTime(value) : value;
  return `${labelOf(path)} ${OPERATORS[operator] ?? operator} ${WITHOUT_VALUE.includes(operator) ? '' : shown}`.trim();
}

export function ActiveFilters({ listing }: { listing: ListState }): ReactNode {
  const filters = filtersAt(listing);
  if (filters.length === 0) return null;
  return (
    <Group gap="xs">
      {filters.map((filter, index) => (
        <Button
          key={index}
          size="xs"
          variant="default"
          radius="xl"
          maw="100%"
          rightSection={<X size={13} />}
          aria-label={`Remove the filter ${describe(filter)}`}
          onClick={() => setFilters(listing, filters.toSpliced(index, 1))}
        >
          {describe(filter)}
        </Button>
      ))}
    </Group>
  );
}
