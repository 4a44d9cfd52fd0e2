import type { ActionChoice, Catalog, Permission, TypeChoice } from '#api';
import { ActionIcon, Checkbox, Fieldset, SimpleGrid, Stack, Table, Text } from '@mantine/core';
import { SlidersHorizontal } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Subtext } from '../facts.tsx';
import { EVERY, grant, granting, isLimited, withdraw } from './edits.ts';
import { Limits } from './limits.tsx';
import classes from './picker.module.css';

interface PickerProps {
  catalog: Catalog;
  value: Permission[];
  /** A role gives its saved permissions here. Those that the admin does not hold are shown, and cannot be changed. */
  stored?: Permission[];
  onChange: (permissions: Permission[]) => void;
}

function describeLimits(catalog: Catalog, actions: ActionChoice[], permissions: Permission[]): string[] {
  return permissions.map(({ action, properties: { fields, locales }, conditions }) => {
    const named = conditions.map((id) => catalog.conditions.find((each) => each.id === id)?.name ?? id);
    const limits = [fields?.join(', '), locales && `in ${locales.join(', ')}`, named.join(' or ')];
    return `${actions.find(({ id }) => id === action)!.name}: ${limits.filter(Boolean).join('; ')}`;
  });
}

function TypeGrid({ catalog, value, stored, onChange }: PickerProps): ReactNode {
  const [limiting, setLimiting] = useState<TypeChoice>();
  const actions = catalog.actions.filter(({ subjects }) => subjects);
  const every: TypeChoice = {
    uid: EVERY,
    name: 'Every type',
    localized: catalog.types.some(({ localized }) => localized),
    fields: [...new Set(catalog.types.flatMap(({ fields }) => fields))],
  };
  function holds(action: ActionChoice, { uid }: TypeChoice): boolean {
    if (uid !== EVERY) return action.subjects!.includes(uid);
    // A token may name every type, since its owner's permissions narrow that.
    return stored ? action.isHeldOnEvery : action.isHeld;
  }
  const changeable = (type: TypeChoice): ActionChoice[] => actions.filter((action) => !stored || holds(action, type));
  return (
    <div className={classes.grid}>
      <Table aria-label="Content permissions">
        <Table.Thead>
          <Table.Tr>
            {['Type', ...actions.map(({ name }) => name), 'Limit'].map((title, index) => (
              <Table.Th key={index}>{title}</Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {[every, ...catalog.types].map((type) => {
            const granted = actions.flatMap((action) =>
              granting(stored && !holds(action, type) ? stored : value, action, type.uid),
            );
            const open = granted.filter((each) => !isLimited(each)).map(({ action }) => action);
            const limited = granted.filter(({ action, subject }) => subject === type.uid && !open.includes(action));
            const limits = describeLimits(catalog, actions, limited);
            return (
              <Table.Tr key={type.uid}>
                <Table.Th scope="row">
                  {type.name}
                  {type === every && (
                    <Text size="xs" c="dimmed" visibleFrom="xs">
                      Also those added later
                    </Text>
                  )}
                  {limits.map((line, index) => (
                    <Subtext key={index}>{line}</Subtext>
                  ))}
                </Table.Th>
                {actions.map((action) => {
                  const isOn = granted.some((each) => each.action === action.id);
                  return (
                    <Table.Td key={action.id}>
                      <Checkbox
                        aria-label={`${action.name}: ${type.name}`}
                        checked={isOn}
                        disabled={!holds(action, type) && (!isOn || stored !== undefined)}
                        onChange={() =>
                          onChange(
                            isOn ? withdraw(catalog, value, action, type.uid) : grant(value, action.id, type.uid),
                          )
                        }
                      />
                    </Table.Td>
                  );
                })}
                <Table.Td>
                  {changeable(type).some((action) => granted.some((each) => each.action === action.id)) && (
                    <ActionIcon
                      variant={limits.length > 0 ? 'filled' : 'default'}
                      aria-label={`Limit ${type.name}`}
                      onClick={() => setLimiting(type)}
                    >
                      <SlidersHorizontal size={15} />
                    </ActionIcon>
                  )}
                </Table.Td>
              </Table.Tr>
            );
          })}
        </Table.Tbody>
      </Table>
      {limiting && (
        <Limits
          {...{ catalog, value, onChange }}
          actions={changeable(limiting)}
          type={limiting}
          onClose={() => setLimiting(undefined)}
        />
      )}
    </div>
  );
}

/** `offers` chooses among the actions that are not about a type. One that is granted already is always shown. */
export function PermissionPicker({
  offers,
  ...picker
}: PickerProps & { offers: (action: string) => boolean }): ReactNode {
  const { catalog, value, stored, onChange } = picker;
  const isOn = (id: string): boolean => value.some(({ action }) => action === id);
  const others = catalog.actions
    .filter(({ id, subjects }) => !subjects && (offers(id) || isOn(id)))
    .sort((a, b) => Number(a.group === 'Other') - Number(b.group === 'Other'));
  return (
    <Stack gap="lg">
      <TypeGrid {...picker} />
      <SimpleGrid type="container" cols={{ base: 1, '26rem': 2, '46rem': 3 }} spacing="lg">
        {[...Map.groupBy(others, ({ group }) => group)].map(([group, actions]) => (
          <Fieldset key={group} variant="unstyled" legend={group} classNames={{ legend: classes.legend }}>
            <Stack gap={8}>
              {actions.map(({ id, name, isHeld }) => (
                <Checkbox
                  key={id}
                  label={
                    name.startsWith(`${group}: `) ? (
                      <span className={classes.verb}>{name.slice(group.length + 2)}</span>
                    ) : (
                      name
                    )
                  }
                  checked={isOn(id)}
                  disabled={!isHeld && (!isOn(id) || stored !== undefined)}
                  onChange={() =>
                    onChange(isOn(id) ? value.filter(({ action }) => action !== id) : grant(value, id, null))
                  }
                />
              ))}
            </Stack>
          </Fieldset>
        ))}
      </SimpleGrid>
    </Stack>
  );
}
