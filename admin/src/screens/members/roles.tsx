import type { MemberRole } from '#api';
import { Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { counted } from '../../ui/format.ts';
import { AddButton, confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Loaded } from '../../ui/states.tsx';
import { AREAS } from './actions.ts';

const COLUMNS: Column<MemberRole>[] = [
  {
    title: 'Name',
    cell: ({ id, name, description }) => (
      <>
        <Link className="row-link" to={`/members/roles/${id}`}>
          {name}
        </Link>
        <Subtext>{description}</Subtext>
      </>
    ),
  },
  { title: 'Holds', minor: true, cell: ({ grants }) => counted(Object.keys(grants).length, 'permission') },
  { title: 'Members', end: true, cell: ({ members }) => members },
];

export function RoleList(): ReactNode {
  const { can } = useAdmin();
  const navigate = useNavigate();
  const listed = useApi('/member-roles');
  const remove = useAction((id: number) => api.delete('/member-roles/:id', { id }), { done: 'Role deleted' });
  const actions = (role: MemberRole): (RowAction | false)[] => [
    can(`${AREAS.roles}.delete`) &&
      role.type !== 'public' &&
      confirmed({
        title: `Delete ${role.name}?`,
        message: 'Its members get the Public role.',
        verb: 'Delete',
        onConfirm: () => remove.mutate(role.id),
      }),
  ];
  return (
    <Stack>
      {can(`${AREAS.roles}.create`) && (
        <Group justify="flex-end">
          <AddButton onClick={() => void navigate('/members/roles/new')}>New role</AddButton>
        </Group>
      )}
      <div className="card">
        <Loaded query={listed}>
          {({ roles }) => (
            <List label="Roles" items={roles} columns={COLUMNS} menu={{ nameOf: ({ name }) => name, actions }} />
          )}
        </Loaded>
      </div>
    </Stack>
  );
}
