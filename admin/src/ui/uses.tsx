import type { UsedBy, UsesQuestion } from '#api';
import { List, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';

export function UsedByList({ usedBy: { documents, andMore } }: { usedBy: UsedBy }): ReactNode {
  if (documents.length === 0) return null;
  return (
    <Stack gap={4} mt="sm">
      <Text size="sm" fw={600}>
        Used by
      </Text>
      <List size="sm" style={{ overflowWrap: 'anywhere' }}>
        {documents.map(({ type, documentId, locale, title, fields, live }) => (
          <List.Item key={`${type} ${documentId} ${locale}`}>
            {title ?? documentId} ({[type, locale, fields.join(', '), live && 'live'].filter(Boolean).join(' · ')})
          </List.Item>
        ))}
        {andMore && <List.Item>and more</List.Item>}
      </List>
    </Stack>
  );
}

/** Lists the documents that use what is about to be deleted. */
export function Uses({ of }: { of: UsesQuestion }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['/uses', of],
    queryFn: () => api.post('/uses', of),
    gcTime: 0,
  });
  if (data) return <UsedByList usedBy={data} />;
  return (
    <Text size="sm" c="dimmed" mt="sm">
      {error?.message ?? 'Looking for documents that use it…'}
    </Text>
  );
}
