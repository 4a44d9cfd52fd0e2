import type { Role } from '#api';
import { useForm } from '@mantine/form';
import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { counted } from '../../ui/format.ts';
import { AddButton, confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { PermissionPicker } from '../../ui/permissions/picker.tsx';
import { RoleDetails } from '../../ui/role-details.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';

const isFixed = ({ code }: Role): boolean => code === 'strapi-super-admin';

function RoleForm({ role }: { role: Role | undefined }): ReactNode {
  const navigate = useNavigate();
  const catalog = useApi('/catalog');
  const form = useForm({
    initialValues: {
      name: role?.name ?? '',
      description: role?.description ?? '',
      permissions: role?.permissions ?? [],
    },
  });
  const save = useSave(
    role,
    (options) =>
      role ? api.put('/roles/:id', { ...form.values, id: role.id }, options) : api.post('/roles', form.values),
    { done: 'Role saved', onSuccess: () => navigate('/roles') },
  );
  return (
    <Page title={role?.name ?? 'New role'} back={{ to: '/roles', label: 'Roles' }}>
      <Form action={save} onSubmit={save.submit} verb="Save role">
        <RoleDetails inputOf={form.getInputProps} />
        <Section
          title="Permissions"
          description="You can grant and take away only what you hold. A change reaches these users' tokens too."
        >
          <Loaded query={catalog}>
            {(loaded) => (
              <PermissionPicker
                catalog={loaded}
                stored={role?.permissions ?? []}
                value={form.values.permissions}
                onChange={(permissions) => form.setFieldValue('permissions', permissions)}
                offers={(action) => action !== 'admin::super-admin'}
              />
            )}
          </Loaded>
        </Section>
      </Form>
    </Page>
  );
}

function RoleList({ roles }: { roles: Role[] }): ReactNode {
  const { can } = useAdmin();
  const navigate = useNavigate();
  const remove = useAction((id: number) => api.delete('/roles/:id', { id }), { done: 'Role deleted' });
  const columns: Column<Role>[] = [
    {
      title: 'Name',
      cell: (role) => (
        <>
          {isFixed(role) || !can('admin::roles.update') ? (
            <b style={{ fontWeight: 550 }}>{role.name}</b>
          ) : (
            <Link className="row-link" to={`/roles/${role.id}`}>
              {role.name}
            </Link>
          )}
          <Subtext>{role.description}</Subtext>
        </>
      ),
    },
    {
      title: 'Holds',
      minor: true,
      cell: (role) => (isFixed(role) ? 'Everything' : counted(role.permissions.length, 'permission')),
    },
    { title: 'Users', end: true, cell: ({ users }) => users },
  ];
  const actions = (role: Role): (RowAction | false)[] => [
    can('admin::roles.delete') &&
      !isFixed(role) &&
      confirmed({
        title: `Delete ${role.name}?`,
        message: 'Only a role without users can be deleted.',
        verb: 'Delete',
        onConfirm: () => remove.mutate(role.id),
      }),
  ];
  return (
    <Page
      title="Roles"
      description="What users may do, and so the most that their tokens can."
      actions={
        can('admin::roles.create') && <AddButton onClick={() => void navigate('/roles/new')}>New role</AddButton>
      }
    >
      <div className="card">
        <List label="Roles" items={roles} columns={columns} menu={{ nameOf: ({ name }) => name, actions }} />
      </div>
    </Page>
  );
}

export default function Roles(): ReactNode {
  const id = useParams()['*'];
  const listed = useApi('/roles');
  return (
    <Loaded query={listed}>
      {(roles) => {
        if (!id) return <RoleList roles={roles} />;
        const role = roles.find((each) => String(each.id) === id && !isFixed(each));
        return role || id === 'new' ? (
          <Reloadable key={id}>
            <RoleForm role={role} />
          </Reloadable>
        ) : (
          <Empty icon={ShieldCheck} title="There is no such role" />
        );
      }}
    </Loaded>
  );
}
