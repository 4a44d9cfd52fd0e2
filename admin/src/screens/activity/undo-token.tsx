import { Button, Group, Modal, Select, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { localTime } from '../../ui/format.ts';
import { UndoPreview } from './undo-preview.tsx';

const HOUR_MS = 3_600_000;

interface UndoTokenProps {
  tokens: { value: string; label: string }[];
  chosen: string | null;
  onClose: () => void;
}

export function UndoToken({ tokens, chosen, onClose }: UndoTokenProps): ReactNode {
  const [scope, setScope] = useState<{ tokenId: number; since: string }>();
  const [anHourAgo] = useState(() => localTime(new Date(Date.now() - HOUR_MS)).slice(0, 16));
  const form = useForm({
    initialValues: { tokenId: chosen, since: anHourAgo },
    onValuesChange: () => setScope(undefined),
  });
  const preview = form.onSubmit(({ tokenId, since }) =>
    setScope({ tokenId: Number(tokenId), since: new Date(since).toISOString() }),
  );
  return (
    <Modal opened onClose={onClose} title="Undo a token's work" size="42rem">
      <form onSubmit={preview}>
        <Stack>
          <Text size="sm" c="dimmed">
            Each document that the token changed goes back to how it was. One that someone else has changed since is
            left alone. If the agent is still at work, revoke its token first.
          </Text>
          <Group>
            <Select
              label="Token"
              placeholder="Choose a token"
              flex="1 1 12rem"
              data={tokens}
              allowDeselect={false}
              {...form.getInputProps('tokenId')}
            />
            <TextInput label="Since" type="datetime-local" flex="1 1 12rem" required {...form.getInputProps('since')} />
          </Group>
          {scope ? (
            <UndoPreview scope={scope} onClose={onClose} />
          ) : (
            <Group>
              <Button type="submit" disabled={!form.values.tokenId}>
                Preview
              </Button>
            </Group>
          )}
        </Stack>
      </form>
    </Modal>
  );
}
