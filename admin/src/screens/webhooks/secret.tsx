import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { SecretDialog } from '../../ui/secret-dialog.tsx';

export const SigningSecret = (props: { secret: string; onClose: () => void }): ReactNode => (
  <SecretDialog title="New secret" label="Signing secret" {...props}>
    <Text size="sm">Each message is signed with it, as Standard Webhooks describes.</Text>
  </SecretDialog>
);
