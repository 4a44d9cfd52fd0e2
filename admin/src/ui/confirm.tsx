import type { UsesQuestion } from '#api';
import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import type { ReactNode } from 'react';
import { Uses } from './uses.tsx';

export interface Question {
  title: string;
  message: ReactNode;
  /** The button, such as "Revoke". */
  verb: string;
  /** For a delete: the question then names the documents that use this. */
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
