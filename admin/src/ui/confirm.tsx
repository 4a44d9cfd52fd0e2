import type { UsesQuestion } from '#api';
import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import type { ReactNode } from 'react';
import { Uses } from './uses.tsx';

export interface Question {
  title: string;
  message: ReactNode;
  /** This labels the button, such as "Revoke". */
  verb: string;
  /** With this, the dialog lists the documents that use what is being deleted. */
  usesOf?: UsesQuestion;
  onConfirm: () => void;
}

/** Asks before something that is hard to take back. */
export function confirm({ title, message, verb, usesOf, onConfirm }: Question): void {
  modals.openConfirmModal({
    title,
    children: (
      <>
        <Text size="sm">{message}</Text>
        {usesOf && <Uses of={usesOf} />}
      </>
    ),
    labels: { confirm: verb, cancel: 'Cancel' },
    confirmProps: { color: 'red' },
    onConfirm,
  });
}
