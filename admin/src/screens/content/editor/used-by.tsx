import { Box, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Uses } from '../../../ui/uses.tsx';
import type { SidebarProps } from './action.tsx';

export function UsedBy({ type: { uid }, latest: { documentId, locale } }: SidebarProps): ReactNode {
  const nothing = (
    <Text size="sm" c="dimmed" mt="sm">
      No document that you may read links to this one.
    </Text>
  );
  return (
    <Box className="card" px="md" pb="sm" component="section" aria-label="Used by">
      <Uses of={{ uid, documentIds: [documentId!], locale }} nothing={nothing} />
    </Box>
  );
}
