import type { Reply } from '#api';
import { Modal, PasswordInput, Switch, TextInput, UnstyledButton } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Tag } from '../../ui/labels.tsx';
import { List, type Column } from '../../ui/list.tsx';
import { Loaded } from '../../ui/states.tsx';
import { AREAS } from './actions.ts';
import { EditableForm } from './editable.tsx';

type Provider = Reply<'/member-providers'>[number];

const NAMES: Record<string, string> = { email: 'Email and password', google: 'Google', github: 'GitHub' };

const nameOf = ({ id }: Provider): string => NAMES[id] ?? id;

function ProviderForm({ provider, onClose }: { provider: Provider; onClose: () => void }): ReactNode {
  const { id, enabled, key, callback, hasSecret, redirectUri } = provider;
  const form = useForm({ initialValues: { name: id, enabled, key, secret: '', callback } });
  const save = useAction(() => api.put('/member-providers', form.values), {
    done: 'Provider saved',
    showsError: true,
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title={nameOf(provider)}>
      <EditableForm needs={`${AREAS.providers}.update`} action={save} onSubmit={save.mutate} verb="Save provider">
        <Switch label="Members may sign in this way" {...form.getInputProps('enabled', { type: 'checkbox' })} />
        {id !== 'email' && (
          <>
            <TextInput label="Client ID" autoComplete="off" {...form.getInputProps('key')} />
            <PasswordInput
              label="Client secret"
              description={hasSecret && 'Leave it empty to keep the stored one.'}
              autoComplete="new-password"
              {...form.getInputProps('secret')}
            />
            <TextInput
              label="Front-end address"
              description="Members come back to this page after they sign in."
              placeholder={`https://example.com/connect/${id}/redirect`}
              {...form.getInputProps('callback')}
            />
            <TextInput label="Redirect URI" description="Give this to the provider." readOnly value={redirectUri} />
          </>
        )}
      </EditableForm>
    </Modal>
  );
}

export function Providers(): ReactNode {
  const listed = useApi('/member-providers');
  const [editing, setEditing] = useState<Provider>();
  const columns: Column<Provider>[] = [
    {
      title: 'Provider',
      cell: (provider) => (
        <UnstyledButton className="row-link" onClick={() => setEditing(provider)}>
          {nameOf(provider)}
        </UnstyledButton>
      ),
    },
    { title: 'Status', end: true, cell: ({ enabled }) => (enabled ? <Tag tone="good">On</Tag> : <Tag>Off</Tag>) },
  ];
  return (
    <div className="card">
      <Loaded query={listed}>{(providers) => <List label="Providers" items={providers} columns={columns} />}</Loaded>
      {editing && <ProviderForm provider={editing} onClose={() => setEditing(undefined)} />}
    </div>
  );
}
