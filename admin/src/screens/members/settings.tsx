import type { Reply } from '#api';
import { Group, Select, Stack, Switch, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { AREAS } from './actions.ts';
import { EditableForm } from './editable.tsx';

function SettingsForm(stored: Reply<'/member-settings'>): ReactNode {
  const { settings, roles } = stored;
  const form = useForm({ initialValues: settings });
  const save = useSave(stored, (options) => api.put('/member-settings', form.values, options), {
    done: 'Settings saved',
  });
  const toggle = (name: keyof typeof settings): object => form.getInputProps(name, { type: 'checkbox' });
  const address = (name: 'email_reset_password' | 'email_confirmation_redirection'): object => ({
    ...form.getInputProps(name),
    value: form.values[name] ?? '',
  });
  return (
    <EditableForm needs={`${AREAS.settings}.update`} action={save} onSubmit={save.submit} verb="Save settings">
      <Section title="Registration">
        <Switch label="Anyone may register" {...toggle('allow_register')} />
        <Switch label="One account for each email address" {...toggle('unique_email')} />
        <Select
          label="Default role"
          description="New members get this role."
          maw="24rem"
          allowDeselect={false}
          data={roles.map(({ type, name }) => ({ value: type, label: name }))}
          {...form.getInputProps('default_role')}
        />
      </Section>
      <Section title="Confirmation and password reset">
        <Switch
          label="Members must confirm their email address"
          description="A member who has not confirmed it cannot sign in."
          {...toggle('email_confirmation')}
        />
        <TextInput
          label="Page after confirming"
          placeholder="https://example.com/welcome"
          {...address('email_confirmation_redirection')}
        />
        <TextInput
          label="Page for a new password"
          description="The link in the reset email leads here."
          placeholder="https://example.com/reset-password"
          {...address('email_reset_password')}
        />
      </Section>
    </EditableForm>
  );
}

export const Settings = (): ReactNode => (
  <Loaded query={useApi('/member-settings')}>
    {(loaded) => (
      <Reloadable>
        <SettingsForm {...loaded} />
      </Reloadable>
    )}
  </Loaded>
);

type Stored = Reply<'/member-templates'>;

const TEMPLATES = {
  email_confirmation: { title: 'Email confirmation', code: 'CODE' },
  reset_password: { title: 'Password reset', code: 'TOKEN' },
};

function TemplateForm({ name, stored }: { name: keyof Stored; stored: Stored }): ReactNode {
  const { from, response_email = '', object, message } = stored[name].options;
  const form = useForm({
    initialValues: { from: { name: from?.name ?? '', email: from?.email ?? '' }, response_email, object, message },
  });
  const save = useSave(stored[name], (options) => api.put('/member-templates', { name, ...form.values }, options), {
    done: 'Email saved',
  });
  const { title, code } = TEMPLATES[name];
  return (
    <Section title={title} description="Without a sender, the email plugin's default is used.">
      <EditableForm needs={`${AREAS.templates}.update`} action={save} onSubmit={save.submit} verb="Save email">
        <Group>
          <TextInput label="Sender's name" flex="1 1 12rem" {...form.getInputProps('from.name')} />
          <TextInput label="Sender's address" type="email" flex="1 1 12rem" {...form.getInputProps('from.email')} />
          <TextInput label="Reply to" type="email" flex="1 1 12rem" {...form.getInputProps('response_email')} />
        </Group>
        <TextInput label="Subject" required {...form.getInputProps('object')} />
        <Textarea
          label="Message"
          description={`HTML, with <%= URL %>, <%= ${code} %> and fields such as <%= USER.username %>.`}
          required
          autosize
          minRows={4}
          {...form.getInputProps('message')}
        />
      </EditableForm>
    </Section>
  );
}

export const Templates = (): ReactNode => (
  <Loaded query={useApi('/member-templates')}>
    {(stored) => (
      <Stack>
        <Reloadable>
          <TemplateForm name="email_confirmation" stored={stored} />
        </Reloadable>
        <Reloadable>
          <TemplateForm name="reset_password" stored={stored} />
        </Reloadable>
      </Stack>
    )}
  </Loaded>
);
