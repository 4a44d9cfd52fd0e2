import { Button, Group, Modal, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { CodeBlock } from './code.tsx';
import { Notice } from './labels.tsx';

interface SecretDialogProps {
  title: string;
  label: string;
  secret: string;
  onClose: () => void;
  children?: ReactNode;
}

/** The secret cannot be shown again, so only the button closes this dialog. */
export const SecretDialog = ({ title, label, secret, onClose, children }: SecretDialogProps): ReactNode => (
  <Modal opened onClose={() => undefined} withCloseButton={false} title={title} size="46rem">
    <Stack>
      <Notice tone="warn">Copy the secret now. It cannot be shown again.</Notice>
      <CodeBlock label={label} value={secret} />
      {children}
      <Group>
        <Button onClick={onClose}>I have copied it</Button>
      </Group>
    </Stack>
  </Modal>
);
