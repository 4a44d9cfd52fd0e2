import { Group, PasswordInput, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Form, NewPassword } from '../../ui/form.tsx';
import { Page, Section } from '../../ui/page.tsx';

function NameForm(): ReactNode {
  const admin = useAdmin();
  const form = useForm({ initialValues: { firstname: admin.firstname ?? '', lastname: admin.lastname ?? '' } });
  const save = useSave(admin, (options) => api.put('/account', form.values, options), { done: 'Name saved' });
  return (
    <Form action={save} onSubmit={save.submit} verb="Save name">
      <Group grow>
        <TextInput label="First name" {...form.getInputProps('firstname')} />
        <TextInput label="Last name" {...form.getInputProps('lastname')} />
      </Group>
    </Form>
  );
}

export default function Account(): ReactNode {
  const { email } = useAdmin();
  const passwords = useForm({ initialValues: { currentPassword: '', password: '' } });
  const change = useAction(() => api.put('/account/password', passwords.values), {
    done: 'Password changed',
    showsError: true,
    onSuccess: passwords.reset,
  });
  return (
    <Page title="Your account" description={email}>
      <Stack maw="36rem" gap="lg">
        <Section title="Name">
          <Reloadable>
            <NameForm />
          </Reloadable>
        </Section>
        <Section title="Password" description="Changing it signs you out everywhere else. Your tokens keep working.">
          <Form action={change} onSubmit={change.mutate} verb="Change password">
            <PasswordInput
              label="Current password"
              autoComplete="current-password"
              required
              {...passwords.getInputProps('currentPassword')}
            />
            <NewPassword label="New password" required {...passwords.getInputProps('password')} />
          </Form>
        </Section>
      </Stack>
    </Page>
  );
}
