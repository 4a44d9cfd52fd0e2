import { Button, Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { CodeBlock } from '../../ui/code.tsx';
import { Notice } from '../../ui/labels.tsx';

export const SigningSecret = ({ secret, onClose }: { secret: string; onClose: () => void }): ReactNode => (
  <Stack>
    <Notice tone="warn">
      Each message is signed with this secret, as Standard Webhooks describes. It is shown only now.
    </Notice>
    <CodeBlock label="Signing secret" value={secret} />
    <Group>
      <Button onClick={onClose}>I have copied it</Button>
    </Group>
  </Stack>
);
