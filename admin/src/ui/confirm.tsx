import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import type { ReactNode } from 'react';

export interface Question {
  title: string;
  message: ReactNode;
  /** The button, such as "Revoke". */
  verb: string;
  onConfirm: () => void;
}

/** Asks before something that is hard to take back. */
export function confirm({ title, message, verb, onConfirm }: Question): void {
  modals.openConfirmModal({
    title,
    children: <Text size="sm">{message}</Text>,
    labels: { confirm: verb, cancel: 'Cancel' },
    confirmProps: { color: 'red' },
    onConfirm,
  });
}
