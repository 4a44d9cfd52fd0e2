import { Code, Group, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { Form, NewPassword } from '../ui/form.tsx';
import { CardPage } from './card-page.tsx';

export function Setup(): ReactNode {
  const secret = useLocation().hash.slice(1);
  const form = useForm({ initialValues: { firstname: '', lastname: '', email: '', password: '' } });
  const create = useAction(() => api.post('/setup', { ...form.values, secret }), { showsError: true });
  if (!secret)
    return (
      <CardPage
        title="Nobody can sign in yet"
        description="Open the one-time link that the server printed at its start."
      >
        <Text size="sm">
          If it is gone, restart the server for a new one, or run <Code>mortise admin:create-user</Code>.
        </Text>
      </CardPage>
    );
  return (
    <CardPage title="Create your account" description="You will be this site's first super admin.">
      <Form action={create} onSubmit={create.mutate} verb="Create account" wide>
        <Group grow>
          <TextInput label="First name" autoComplete="given-name" {...form.getInputProps('firstname')} />
          <TextInput label="Last name" autoComplete="family-name" {...form.getInputProps('lastname')} />
        </Group>
        <TextInput label="Email" type="email" autoComplete="username" required {...form.getInputProps('email')} />
        <NewPassword label="Password" required {...form.getInputProps('password')} />
      </Form>
    </CardPage>
  );
}
