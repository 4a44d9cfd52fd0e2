import type { Reply } from '#api';
import { List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { CHANGE_WORDS } from '../../ui/change-words.ts';
import { Difference } from '../../ui/difference.tsx';
import { Notice } from '../../ui/labels.tsx';
import { SetLink } from '../../ui/set-link.tsx';
import { UsedByList } from '../../ui/uses.tsx';
import { ValueList } from '../../ui/value-list.tsx';
import { labelOf } from '../content/naming.tsx';

type Held = Reply<'/approvals/:id'>;

function AlsoChanges({ held: { alsoChanges = [], andMore } }: { held: Held }): ReactNode {
  if (alsoChanges.length === 0) return null;
  return (
    <Stack gap={4}>
      <Text size="sm" fw={600}>
        It also changes
      </Text>
      <List size="sm" style={{ overflowWrap: 'anywhere' }}>
        {alsoChanges.map(({ title, typeName, locale, action, changedFields }, index) => (
          <List.Item key={index}>
            {title} (
            {[typeName, locale, CHANGE_WORDS[action], changedFields.map(labelOf).join(', ')]
              .filter(Boolean)
              .join(' · ')}
            )
          </List.Item>
        ))}
        {andMore && <List.Item>and more</List.Item>}
      </List>
    </Stack>
  );
}

/** Shows what a held call would do. Its arguments are in view only where no preview tells that. */
export const HeldChange = ({ held }: { held: Held }): ReactNode => (
  <Stack gap="sm">
    {held.hasHiddenValues && <Notice tone="warn">This call holds values that you may not read.</Notice>}
    {held.changeSet && (
      <Text size="sm">
        Review its changes first: <SetLink set={held.changeSet} />
      </Text>
    )}
    {held.fields && <Difference fields={held.fields} />}
    {held.preview != null && <ValueList value={held.preview} />}
    <AlsoChanges held={held} />
    {held.usedBy && <UsedByList usedBy={held.usedBy} />}
    <details open={!held.fields && held.preview == null}>
      <summary>Arguments</summary>
      <ValueList value={held.args} />
    </details>
  </Stack>
);
