import type { UsedBy, UsesQuestion } from '#api';
import { Anchor, List, Stack, Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../api/client.ts';
import { labelOf, screenOf } from '../screens/content/naming.tsx';
import { Subtext } from './facts.tsx';
import { plainly } from './wording.ts';

export function UsedByList({ usedBy: { documents, andMore } }: { usedBy: UsedBy }): ReactNode {
  if (documents.length === 0) return null;
  return (
    <Stack gap={4} mt="sm">
      <Text size="sm" fw={600}>
        Used by
      </Text>
      <List size="sm" listStyleType="none" p={0} spacing={6} style={{ overflowWrap: 'anywhere' }}>
        {documents.map(({ type, uid, typeName = type, documentId, locale, title = documentId, fields, live }) => (
          <List.Item key={`${type} ${documentId} ${locale}`}>
            {uid ? (
              <Anchor component={Link} inherit to={screenOf(uid, documentId, locale)} onClick={() => modals.closeAll()}>
                {title}
              </Anchor>
            ) : (
              title
            )}
            <Subtext>
              {[typeName, locale, fields.map(labelOf).join(', '), live ? 'live' : 'draft'].filter(Boolean).join(' · ')}
            </Subtext>
          </List.Item>
        ))}
        {andMore && <List.Item>and more</List.Item>}
      </List>
    </Stack>
  );
}

/** Lists the documents that use a file or a document, or shows `nothing` if there are none. */
export function Uses({ of, nothing }: { of: UsesQuestion; nothing?: ReactNode }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['/uses', of],
    queryFn: () => api.post('/uses', of),
    gcTime: 0,
  });
  if (data) return data.documents.length > 0 ? <UsedByList usedBy={data} /> : nothing;
  return (
    <Text size="sm" c="dimmed" mt="sm">
      {error ? plainly(error.message) : 'Looking for documents that use it…'}
    </Text>
  );
}
