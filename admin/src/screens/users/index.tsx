import type { Reply, User } from '#api';
import { Avatar, Group, Modal, MultiSelect, Switch, TextInput, UnstyledButton } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Form, NewPassword } from '../../ui/form.tsx';
import { nameOf } from '../../ui/format.ts';
import { Tag } from '../../ui/labels.tsx';
import { AddButton, confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';

type Delivery = Reply<'/users'>['delivery'];

const INVITING: Record<Delivery, string> = {
  sent: 'They get a link to choose their own password.',
  logged: "No email provider is configured, so the link goes to the server's log.",
  refused: 'This site cannot send email. Set a password and give it to them, or configure an email provider.',
};

const invited = (delivery?: Delivery): string =>
  delivery === 'logged' ? "The invitation is in the server's log" : 'Invitation sent';

function UserForm({
  user,
  roles,
  delivery,
  onClose,
}: {
  user: Partial<User>;
  roles: Reply<'/users'>['roles'];
  delivery: Delivery;
  onClose: () => void;
}): ReactNode {
  const isSelf = useAdmin().id === user.id;
  const [invite, setInvite] = useState(!user.id && delivery === 'sent');
  const form = useForm({
    initialValues: {
      firstname: user.firstname ?? '',
      lastname: user.lastname ?? '',
      email: user.email ?? '',
      password: '',
      roles: user.roles?.map(({ id }) => String(id)) ?? [],
      blocked: user.blocked === true || user.isActive === false,
    },
  });
  function send(options: object): Promise<object> {
    const { values } = form;
    const password = (!invite && values.password) || undefined;
    const body = { ...values, password, roles: values.roles.map(Number) };
    if (!user.id) return api.post('/users', { ...body, invite });
    const changed = Object.fromEntries(Object.entries(body).filter(([name]) => form.isDirty(name)));
    return api.put(
      '/users/:id',
      { ...changed, ...(form.isDirty('blocked') && { isActive: true }), id: user.id },
      options,
    );
  }
  const save = useSave(user, send, { done: invite ? invited(delivery) : 'User saved', onSuccess: onClose });
  return (
    <Modal opened onClose={onClose} title={user.id ? 'Edit user' : 'New user'}>
      <Form action={save} onSubmit={save.submit} verb={invite ? 'Invite user' : 'Save user'}>
        <Group grow>
          <TextInput label="First name" data-autofocus {...form.getInputProps('firstname')} />
          <TextInput label="Last name" {...form.getInputProps('lastname')} />
        </Group>
        <TextInput label="Email" type="email" autoComplete="off" required {...form.getInputProps('email')} />
        {!user.id && (
          <Switch
            label="Invite by email"
            description={INVITING[delivery]}
            disabled={delivery === 'refused'}
            checked={invite}
            onChange={({ target }) => setInvite(target.checked)}
          />
        )}
        {!isSelf && !invite && (
          <NewPassword
            label={user.id ? 'New password' : 'Password'}
            description={
              user.id
                ? 'Leave it empty to keep theirs. A new one signs them out.'
                : 'At least 8 characters. Without one, they cannot sign in.'
            }
            {...form.getInputProps('password')}
          />
        )}
        <MultiSelect
          label="Roles"
          data={roles.map(({ id, name }) => ({ value: String(id), label: name }))}
          {...form.getInputProps('roles')}
        />
        {user.id && !isSelf && (
          <Switch
            label="Blocked"
            description="Ends their sessions and stops their tokens."
            {...form.getInputProps('blocked', { type: 'checkbox' })}
          />
        )}
      </Form>
    </Modal>
  );
}

function UserStatus({ user: { blocked, isActive, hasPassword } }: { user: User }): ReactNode {
  if (blocked || !isActive) return <Tag tone="bad">{blocked ? 'Blocked' : 'Inactive'}</Tag>;
  return hasPassword ? <Tag tone="good">Active</Tag> : <Tag>No password</Tag>;
}

export default function Users(): ReactNode {
  const { can, id: ownId } = useAdmin();
  const listed = useApi('/users');
  const [editing, setEditing] = useState<Partial<User>>();
  const remove = useAction((id: number) => api.delete('/users/:id', { id }), { done: 'User deleted' });
  const delivery = listed.data?.delivery;
  const invite = useAction((id: number) => api.post('/users/:id/invitation', { id }), { done: invited(delivery) });
  const columns: Column<User>[] = [
    {
      title: 'Name',
      cell: (user) => (
        <Group gap="sm" wrap="nowrap">
          <Avatar name={nameOf(user)} size={32} color="pine" variant="filled" visibleFrom="xs" aria-hidden />
          <div>
            <UnstyledButton
              className="row-link"
              disabled={!can('admin::users.update')}
              onClick={() => setEditing(user)}
            >
              {nameOf(user)}
            </UnstyledButton>
            <Subtext>{nameOf(user) !== user.email && user.email}</Subtext>
          </div>
        </Group>
      ),
    },
    { title: 'Roles', minor: true, cell: ({ roles }) => roles.map(({ name }) => name).join(', ') || 'None' },
    { title: 'Status', cell: (user) => <UserStatus user={user} /> },
  ];
  const actions = (user: User): (RowAction | false)[] => [
    can('admin::users.update') &&
      delivery !== 'refused' &&
      !user.hasPassword && { label: 'Send an invitation', run: () => invite.mutate(user.id) },
    can('admin::users.delete') &&
      user.id !== ownId &&
      confirmed({
        title: `Delete ${nameOf(user)}?`,
        message:
          'Their tokens are revoked, and their work can still be undone. To keep their name in the history, block them instead.',
        verb: 'Delete',
        onConfirm: () => remove.mutate(user.id),
      }),
  ];
  return (
    <Page
      title="Users"
      description="The people who sign in here and own tokens."
      actions={can('admin::users.create') && <AddButton onClick={() => setEditing({})}>New user</AddButton>}
    >
      <Loaded query={listed}>
        {({ users, ...choices }) => (
          <div className="card">
            <List label="Users" items={users} columns={columns} menu={{ nameOf, actions }} />
            {editing && (
              <Reloadable>
                <UserForm
                  user={users.find(({ id }) => id === editing.id) ?? editing}
                  {...choices}
                  onClose={() => setEditing(undefined)}
                />
              </Reloadable>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
