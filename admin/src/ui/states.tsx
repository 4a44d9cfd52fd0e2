import { Button, Center, Skeleton, Stack, Text } from '@mantine/core';
import { CloudAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { plainly } from './wording.ts';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export const Empty = ({ icon: Icon, title, action, children }: EmptyProps): ReactNode => (
  <Stack align="center" ta="center" gap={6} py={56} px="md">
    <Center w={48} h={48} mb={6} bdrs={14} bg="var(--sunken)" c="dimmed">
      <Icon size={22} />
    </Center>
    <Text className="display" size="xl">
      {title}
    </Text>
    <Text component="div" c="dimmed" size="sm" maw="28rem" mb={action ? 'sm' : 0}>
      {children}
    </Text>
    {action}
  </Stack>
);

export const Loading = (): ReactNode => (
  <Stack role="status" aria-label="Loading" gap="sm" p="md">
    {['40%', '100%', '100%', '75%'].map((width, index) => (
      <Skeleton key={index} h={20} w={width} />
    ))}
  </Stack>
);

export const Failed = ({ error, retry }: { error: Error; retry: () => unknown }): ReactNode => (
  <div role="alert">
    <Empty
      icon={CloudAlert}
      title="This could not be loaded"
      action={
        <Button variant="default" onClick={() => void retry()}>
          Try again
        </Button>
      }
    >
      {plainly(error.message)}
    </Empty>
  </div>
);

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** What was loaded stays on screen when reading it again fails, so that a form inside keeps its typing. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  if (data !== undefined) return children(data);
  return error ? <Failed error={error} retry={refetch} /> : <Loading />;
}
