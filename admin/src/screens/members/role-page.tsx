import type { MemberRole, Reply } from '#api';
import { Checkbox, Fieldset, Group, NativeSelect, Stack } from '@mantine/core';
import { useForm } from '@mantine/form';
import { ShieldCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { RoleDetails } from '../../ui/role-details.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { nameOfUid } from '../../ui/wording.ts';
import { actionOf, groupScopes } from '../tokens/scopes.ts';
import { AREAS } from './actions.ts';
import { EditableForm } from './editable.tsx';

type Grants = MemberRole['grants'];

interface GroupProps {
  owner: string;
  actions: string[];
  relations: string[];
  grants: Grants;
  onChange: (grants: Grants) => void;
}

const limitLabel = (relation: string): string => (relation === 'id' ? 'Only their own account' : `Own, by ${relation}`);

function ActionGroup({ owner, actions, relations, grants, onChange }: GroupProps): ReactNode {
  const toggle = (action: string): void => {
    const { [action]: _removed, ...others } = grants;
    onChange(action in grants ? others : { ...grants, [action]: null });
  };
  // A limit can outlive its relation, and must still be shown.
  const limitsOf = (action: string): string[] => [...new Set([...relations, grants[action] ?? []].flat())];
  return (
    <Fieldset variant="unstyled" legend={<b>{nameOfUid(owner)}</b>} style={{ overflowWrap: 'anywhere' }}>
      <Group gap="8px 24px">
        {actions.map((action) => (
          <Checkbox key={action} label={actionOf(action)} checked={action in grants} onChange={() => toggle(action)} />
        ))}
      </Group>
      <Group gap="0 12px">
        {actions
          .filter((action) => action in grants && limitsOf(action).length > 0)
          .map((action) => (
            <NativeSelect
              key={action}
              size="xs"
              mt="xs"
              label={`Limit ${actionOf(action)} to`}
              data={[
                { value: '', label: 'All documents' },
                ...limitsOf(action).map((value) => ({ value, label: limitLabel(value) })),
              ]}
              value={grants[action] ?? ''}
              onChange={({ target }) => onChange({ ...grants, [action]: target.value || null })}
            />
          ))}
      </Group>
    </Fieldset>
  );
}

function RoleForm({ role, known }: { role: MemberRole | undefined; known: Reply<'/member-roles'> }): ReactNode {
  const navigate = useNavigate();
  const form = useForm({ initialValues: { name: role?.name ?? '', description: role?.description ?? '' } });
  const [initial] = useState<Grants>(role?.grants ?? {});
  const [grants, setGrants] = useState(initial);
  function send(options: object): Promise<unknown> {
    const grant = Object.fromEntries(Object.entries(grants).filter(([action, limit]) => initial[action] !== limit));
    const body = { ...form.values, grant, revoke: Object.keys(initial).filter((action) => !(action in grants)) };
    return role ? api.put('/member-roles/:id', { ...body, id: role.id }, options) : api.post('/member-roles', body);
  }
  const save = useSave(role, send, { done: 'Role saved', onSuccess: () => navigate('/members/roles') });
  const isPublic = role?.type === 'public';
  return (
    <Page title={role?.name ?? 'New role'} back={{ to: '/members/roles', label: 'Roles of members' }}>
      <EditableForm
        needs={`${AREAS.roles}.${role ? 'update' : 'create'}`}
        action={save}
        onSubmit={save.submit}
        verb="Save role"
      >
        <RoleDetails inputOf={form.getInputProps} />
        <Section
          title="Permissions"
          description={`The routes of the Content API that ${isPublic ? 'anyone' : 'these members'} may call. Drafts also need readDrafts.`}
        >
          <Stack gap="lg">
            {groupScopes([...known.actions, ...Object.keys(initial)]).map(([owner, actions]) => (
              <ActionGroup
                key={owner}
                owner={owner}
                actions={actions}
                relations={isPublic ? [] : (known.ownerRelations[owner] ?? [])}
                grants={grants}
                onChange={setGrants}
              />
            ))}
          </Stack>
        </Section>
      </EditableForm>
    </Page>
  );
}

export function RolePage(): ReactNode {
  const { id } = useParams();
  return (
    <Loaded query={useApi('/member-roles', {}, { gcTime: 0 })}>
      {(known) => {
        const role = known.roles.find((each) => String(each.id) === id);
        if (!role && id !== 'new') return <Empty icon={ShieldCheck} title="There is no such role" />;
        return (
          <Reloadable key={id}>
            <RoleForm role={role} known={known} />
          </Reloadable>
        );
      }}
    </Loaded>
  );
}
