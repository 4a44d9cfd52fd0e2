import { Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { inChangeSet } from '../api/change-set.ts';

interface HeadingProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export const Page = ({ back, ...page }: HeadingProps & { back?: { to: string; label: string } }): ReactNode => (
  <Stack gap="lg">
    <title>{`${page.title} · Mortise`}</title>
    <Group justify="space-between" align="flex-end">
      <Box miw={0} flex="1 1 18rem">
        {back && (
          <Anchor component={Link} to={inChangeSet(back.to)} c="dimmed" size="sm" display="inline-flex" mb={4} ml={-4}>
            <ChevronLeft size={16} style={{ alignSelf: 'center' }} /> {back.label}
          </Anchor>
        )}
        <Title>{page.title}</Title>
        {page.description && (
          <Text component="div" c="dimmed" mt={2} maw="46rem">
            {page.description}
          </Text>
        )}
      </Box>
      {page.actions && <Group gap="xs">{page.actions}</Group>}
    </Group>
    {page.children}
  </Stack>
);

export const Section = ({ title, description, actions, children }: HeadingProps): ReactNode => (
  <section className="card" aria-label={title}>
    <Group justify="space-between" p="md" pb={0}>
      <Box miw={0} flex="1 1 14rem">
        <Title order={2}>{title}</Title>
        {description && (
          <Text size="sm" c="dimmed">
            {description}
          </Text>
        )}
      </Box>
      {actions}
    </Group>
    <Stack p="md">{children}</Stack>
  </section>
);
