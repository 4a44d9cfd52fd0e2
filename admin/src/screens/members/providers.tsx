import type { Reply } from '#api';
import { Group, Modal, PasswordInput, Stack, Switch, TextInput, UnstyledButton } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Tag } from '../../ui/labels.tsx';
import { AddButton, List, type Column } from '../../ui/list.tsx';
import { Loaded } from '../../ui/states.tsx';
import { AREAS } from './actions.ts';
import { EditableForm } from './editable.tsx';

type Provider = Reply<'/member-providers'>[number];

const NAMES: Record<string, string> = { email: 'Email and password', google: 'Google', github: 'GitHub' };

const BLANK = { enabled: true, key: '', callback: '', issuer: '', subdomain: '', jwksurl: '' };

/** These providers are found by a setting of their own in place of an issuer. */
const LOCATED_BY: Record<string, ['subdomain' | 'jwksurl', string]> = {
  auth0: ['subdomain', 'Subdomain of auth0.com'],
  cas: ['subdomain', 'Host and path'],
  keycloak: ['subdomain', 'Host and path of the realm'],
  cognito: ['jwksurl', 'JWKS URL'],
};

const nameOf = ({ id }: Provider): string => NAMES[id] ?? id.charAt(0).toUpperCase() + id.slice(1);

function ProviderForm({ provider, onClose }: { provider?: Provider; onClose: () => void }): ReactNode {
  const { id = '', hasSecret, redirectUri, version: _version, ...stored } = { ...BLANK, ...provider };
  const form = useForm({ initialValues: { ...stored, name: id, isNew: !provider, secret: '' } });
  const [locator, label] = LOCATED_BY[id] ?? (!provider || provider.issuer ? ['issuer', 'Issuer URL'] : []);
  const save = useSave(provider, (options) => api.put('/member-providers', form.values, options), {
    done: 'Provider saved',
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title={provider ? nameOf(provider) : 'New OpenID provider'}>
      <EditableForm needs={`${AREAS.providers}.update`} action={save} onSubmit={save.submit} verb="Save provider">
        {!provider && (
          <TextInput
            label="Name"
            description="It is part of the sign-in address."
            required
            {...form.getInputProps('name')}
          />
        )}
        <Switch label="Members may sign in this way" {...form.getInputProps('enabled', { type: 'checkbox' })} />
        {id !== 'email' && (
          <>
            {locator && <TextInput label={label} {...form.getInputProps(locator)} />}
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
              placeholder={`https://example.com/connect/${form.values.name || 'name'}/redirect`}
              {...form.getInputProps('callback')}
            />
            {redirectUri && (
              <TextInput label="Redirect URI" description="Give this to the provider." readOnly value={redirectUri} />
            )}
          </>
        )}
      </EditableForm>
    </Modal>
  );
}

export function Providers(): ReactNode {
  const listed = useApi('/member-providers');
  const [editing, setEditing] = useState<{ provider?: Provider }>();
  const { can } = useAdmin();
  const columns: Column<Provider>[] = [
    {
      title: 'Provider',
      cell: (provider) => (
        <UnstyledButton className="row-link" onClick={() => setEditing({ provider })}>
          {nameOf(provider)}
        </UnstyledButton>
      ),
    },
    { title: 'Status', end: true, cell: ({ enabled }) => (enabled ? <Tag tone="good">On</Tag> : <Tag>Off</Tag>) },
  ];
  return (
    <Stack>
      {can(`${AREAS.providers}.update`) && (
        <Group justify="flex-end">
          <AddButton onClick={() => setEditing({})}>New OpenID provider</AddButton>
        </Group>
      )}
      <div className="card">
        <Loaded query={listed}>{(providers) => <List label="Providers" items={providers} columns={columns} />}</Loaded>
      </div>
      {editing && (
        <Reloadable>
          <ProviderForm
            provider={listed.data?.find(({ id }) => id === editing.provider?.id)}
            onClose={() => setEditing(undefined)}
          />
        </Reloadable>
      )}
    </Stack>
  );
}
