import type { Member, Reply } from '#api';
import { Anchor, Group, Modal, Select, Stack, Switch, TextInput, UnstyledButton } from '@mantine/core';
import { useForm } from '@mantine/form';
import { keepPreviousData } from '@tanstack/react-query';
import { Contact } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { useErase } from '../../ui/erase.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Form, NewPassword } from '../../ui/form.tsx';
import { Tag, Time } from '../../ui/labels.tsx';
import { Pager, SearchBox, useListStateInUrl } from '../../ui/list-controls.tsx';
import { AddButton, confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';

const USER = 'plugin::users-permissions.user';

type Roles = Reply<'/members'>['roles'];

const nameOf = ({ username, email, documentId }: Member): string => username ?? email ?? documentId;

function MemberForm({ member, roles, onClose }: { member?: Member; roles: Roles; onClose: () => void }): ReactNode {
  const form = useForm({
    initialValues: {
      username: member?.username ?? '',
      email: member?.email ?? '',
      password: '',
      role: (member ? member.role : roles.find(({ isDefault }) => isDefault)?.id)?.toString() ?? null,
      confirmed: member ? Boolean(member.confirmed) : true,
      blocked: member?.blocked ?? false,
    },
  });
  function send(options: object): Promise<object> {
    const values = { ...form.values, role: Number(form.values.role) || undefined };
    if (!member) return api.post('/members', values);
    const changed = Object.fromEntries(Object.entries(values).filter(([name]) => form.isDirty(name)));
    return api.put('/members/:documentId', { ...changed, documentId: member.documentId }, options);
  }
  const save = useSave(member, send, { done: 'Member saved', onSuccess: onClose });
  const allFields = member && (
    <Anchor component={Link} to={`/content/${USER}/${member.documentId}`} size="sm" ml="auto">
      All fields and history
    </Anchor>
  );
  return (
    <Modal opened onClose={onClose} title={member ? 'Edit member' : 'New member'}>
      <Form action={save} onSubmit={save.submit} verb="Save member" beside={allFields}>
        <TextInput label="Username" required={!member} data-autofocus {...form.getInputProps('username')} />
        <TextInput label="Email" type="email" autoComplete="off" required={!member} {...form.getInputProps('email')} />
        <NewPassword
          label={member ? 'New password' : 'Password'}
          description={member && 'Leave it empty to keep theirs. A new one signs them out.'}
          minLength={undefined}
          required={!member}
          {...form.getInputProps('password')}
        />
        {roles.length > 0 && (
          <Select
            label="Role"
            allowDeselect={false}
            data={roles.map(({ id, name }) => ({ value: String(id), label: name }))}
            {...form.getInputProps('role')}
          />
        )}
        <Switch label="Email confirmed" {...form.getInputProps('confirmed', { type: 'checkbox' })} />
        <Switch
          label="Blocked"
          description="Ends their sessions, and stops them from signing in."
          {...form.getInputProps('blocked', { type: 'checkbox' })}
        />
      </Form>
    </Modal>
  );
}

function Status({ member: { blocked, confirmed: isConfirmed } }: { member: Member }): ReactNode {
  if (blocked) return <Tag tone="bad">Blocked</Tag>;
  if (isConfirmed === undefined) return null;
  return isConfirmed ? <Tag tone="good">Active</Tag> : <Tag>Unconfirmed</Tag>;
}

function MemberTable({ page, onEdit }: { page: Reply<'/members'>; onEdit: (member: Member) => void }): ReactNode {
  const { members, roles, can } = page;
  const erase = useErase();
  const remove = useAction((documentId: string) => api.delete('/members/:documentId', { documentId }), {
    done: 'Member deleted',
  });
  const block = useAction(
    ({ documentId, blocked }: Member) => api.put('/members/:documentId', { documentId, blocked: !blocked }),
    { done: 'Member saved' },
  );
  const columns: Column<Member>[] = [
    {
      title: 'Name',
      cell: (member) => (
        <div style={{ overflowWrap: 'anywhere' }}>
          <UnstyledButton className="row-link" disabled={!can.update} onClick={() => onEdit(member)}>
            {nameOf(member)}
          </UnstyledButton>
          <Subtext>{member.email}</Subtext>
        </div>
      ),
    },
    { title: 'Role', minor: true, cell: ({ role }) => roles.find(({ id }) => id === role)?.name },
    { title: 'Joined', minor: true, cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
    { title: 'Status', cell: (member) => <Status member={member} /> },
  ];
  const actions = (member: Member): (RowAction | false)[] => [
    can.update && { label: member.blocked ? 'Unblock' : 'Block', run: () => block.mutate(member) },
    can.delete &&
      confirmed({
        title: `Delete ${nameOf(member)}?`,
        message: 'They are signed out. Their history stays, and can bring the account back without its password.',
        verb: 'Delete',
        onConfirm: () => remove.mutate(member.documentId),
      }),
    can.delete && erase({ kind: 'member', name: nameOf(member), target: { uid: USER, documentId: member.documentId } }),
  ];
  if (members.length === 0) return <Empty icon={Contact} title="No members found" />;
  return <List label="Members" items={members} columns={columns} menu={{ nameOf, actions }} />;
}

export function MemberList(): ReactNode {
  const listing = useListStateInUrl();
  const { q, page } = listing.query;
  const listed = useApi('/members', { q, page }, { placeholderData: keepPreviousData });
  const [editing, setEditing] = useState<{ member?: Member }>();
  return (
    <Loaded query={listed}>
      {(loaded) => (
        <Stack>
          <Group gap="xs">
            <SearchBox label="Search members" listing={listing} />
            <Anchor component={Link} to={`/content/${USER}/deleted`} size="sm" px="xs">
              Deleted
            </Anchor>
            {loaded.can.create && <AddButton onClick={() => setEditing({})}>New member</AddButton>}
          </Group>
          <div className="card">
            <MemberTable page={loaded} onEdit={(member) => setEditing({ member })} />
          </div>
          <Pager listing={listing} noun="member" total={loaded.total} pageCount={loaded.pageCount} />
          {editing && (
            <Reloadable>
              <MemberForm
                member={loaded.members.find(({ id }) => id === editing.member?.id) ?? editing.member}
                roles={loaded.roles}
                onClose={() => setEditing(undefined)}
              />
            </Reloadable>
          )}
        </Stack>
      )}
    </Loaded>
  );
}
