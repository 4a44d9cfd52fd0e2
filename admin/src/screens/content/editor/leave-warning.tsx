import { Button, Group, Modal, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useBeforeUnload, useBlocker } from 'react-router';

export function LeaveWarning({ isDirty, onLeave }: { isDirty: boolean; onLeave: () => void }): ReactNode {
  const blocker = useBlocker(
    // The editor's own navigation after a write replaces the address. Going back to it later does not, and still warns.
    ({ nextLocation, historyAction }) =>
      isDirty && !(String(historyAction) === 'REPLACE' && (nextLocation.state as { isSaved?: true } | null)?.isSaved),
  );
  useBeforeUnload((event) => isDirty && event.preventDefault());
  return (
    <Modal opened={blocker.state === 'blocked'} onClose={() => blocker.reset?.()} title="Leave without saving?">
      <Text size="sm">Your changes to this document will be lost.</Text>
      <Group justify="flex-end" gap="xs" mt="md">
        <Button variant="default" data-autofocus onClick={blocker.reset}>
          Keep editing
        </Button>
        <Button
          color="red"
          onClick={() => {
            onLeave();
            blocker.proceed?.();
          }}
        >
          Leave
        </Button>
      </Group>
    </Modal>
  );
}
