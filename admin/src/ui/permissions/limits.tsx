import type { ActionChoice, Catalog, Permission, TypeChoice } from '#api';
import { Button, Fieldset, Group, Modal, MultiSelect, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Subtext } from '../facts.tsx';
import { EVERY, granting, isLimited, withdraw } from './edits.ts';

interface LimitsProps {
  catalog: Catalog;
  type: TypeChoice;
  actions: ActionChoice[];
  value: Permission[];
  onChange: (permissions: Permission[]) => void;
  onClose: () => void;
}

/** Permissions add up. So one without limits stands for all that give its action, and equal ones are shown once. */
function distinct(permissions: Permission[]): Permission[] {
  const open = permissions.find((each) => !isLimited(each));
  if (open) return [open];
  return [...new Map(permissions.map((each) => [JSON.stringify([each.properties, each.conditions]), each])).values()];
}

export function Limits({ catalog, type, actions, value, onChange, onClose }: LimitsProps): ReactNode {
  const [original] = useState(() => actions.flatMap((action) => distinct(granting(value, action, type.uid))));
  const [drafts, setDrafts] = useState(original);

  function apply(): void {
    const changed = actions.filter(({ id }) =>
      drafts.some((draft, index) => draft.action === id && draft !== original[index]),
    );
    const rest = changed.reduce((left, action) => withdraw(catalog, left, action, type.uid), value);
    const own = drafts.filter((draft) => changed.some(({ id }) => id === draft.action));
    onChange([...rest, ...own.map((draft) => ({ ...draft, subject: type.uid }))]);
    onClose();
  }

  return (
    <Modal opened onClose={onClose} title={`Limits: ${type.name}`} size="50rem">
      <Stack>
        <Text size="sm" c="dimmed">
          An empty list sets no limit.
        </Text>
        {drafts.map((draft, index) => {
          const action = actions.find(({ id }) => id === draft.action)!;
          const edit = (changes: Partial<Permission>): void => setDrafts(drafts.with(index, { ...draft, ...changes }));
          const list = (name: 'fields' | 'locales', label: string, known: string[]): ReactNode => (
            <MultiSelect
              label={label}
              placeholder={draft.properties[name] ? undefined : 'All'}
              searchable
              flex="1 1 10rem"
              miw={0}
              data={[...new Set([...known, ...(draft.properties[name] ?? [])])]}
              value={draft.properties[name] ?? []}
              onChange={(chosen) =>
                edit({ properties: { ...draft.properties, [name]: chosen.length > 0 ? chosen : undefined } })
              }
            />
          );
          const isFurther = drafts[index - 1]?.action === action.id;
          const withOwn = catalog.types.filter(
            ({ uid }) => type.uid === EVERY && value.some((each) => each.action === action.id && each.subject === uid),
          );
          return (
            <Fieldset key={index} legend={<b>{isFurther ? `${action.name}, in addition` : action.name}</b>}>
              <Group align="flex-start" gap="sm">
                {action.hasFields && list('fields', 'Fields', type.fields)}
                {type.localized && list('locales', 'Locales', catalog.locales)}
                <MultiSelect
                  label="Only if"
                  placeholder={draft.conditions.length > 0 ? undefined : 'Always'}
                  flex="1 1 10rem"
                  miw={0}
                  data={catalog.conditions.map(({ id, name }) => ({ value: id, label: name }))}
                  value={draft.conditions}
                  onChange={(conditions) => edit({ conditions })}
                />
              </Group>
              {withOwn.length > 0 && (
                <Subtext>
                  These limits do not narrow what is granted in the rows of {withOwn.map(({ name }) => name).join(', ')}
                  .
                </Subtext>
              )}
            </Fieldset>
          );
        })}
        <Group gap="xs">
          <Button onClick={apply}>Apply</Button>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
