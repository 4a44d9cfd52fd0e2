import type { ApiGrants, ApiToken } from '#api';
import { Checkbox, Fieldset, Group, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Form } from '../../ui/form.tsx';
import { Notice } from '../../ui/labels.tsx';
import { Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { nameOfUid } from '../../ui/wording.ts';
import { API_TYPES } from './kinds.ts';
import { actionOf, groupScopes } from './scopes.ts';
import { Presets, TokenForm, type Editing } from './token-page.tsx';

function ScopePicker({
  scopes,
  value,
  onChange,
}: {
  scopes: string[];
  value: string[];
  onChange: (scopes: string[]) => void;
}): ReactNode {
  // A grant can outlive its route, and must still be removable.
  const [granted] = useState(value);
  return (
    <Checkbox.Group value={value} onChange={onChange}>
      <Stack gap="lg">
        {groupScopes([...scopes, ...granted]).map(([owner, group]) => (
          <Fieldset key={owner} variant="unstyled" legend={<b>{nameOfUid(owner)}</b>}>
            <Group gap="8px 24px">
              {group.map((scope) => (
                <Checkbox key={scope} value={scope} label={actionOf(scope)} />
              ))}
            </Group>
          </Fieldset>
        ))}
      </Stack>
    </Checkbox.Group>
  );
}

export function ApiForm(editing: Editing<ApiToken>): ReactNode {
  const grants = useApi('/api-grants');
  const [type, setType] = useState(editing.token?.type ?? 'read-only');
  const [permissions, setPermissions] = useState(editing.token?.permissions ?? []);
  return (
    <TokenForm {...editing} rights={{ type, permissions: type === 'custom' ? permissions : [] }}>
      <Section title="Permissions">
        <Presets presets={API_TYPES} value={type} onChange={(name) => setType(name as typeof type)} />
        {type === 'custom' && (
          <Loaded query={grants}>
            {({ scopes }) => <ScopePicker scopes={scopes} value={permissions} onChange={setPermissions} />}
          </Loaded>
        )}
      </Section>
    </TokenForm>
  );
}

function AnonymousForm(stored: ApiGrants): ReactNode {
  const { scopes, anonymous } = stored;
  const [chosen, setChosen] = useState(anonymous);
  const grant = chosen.filter((scope) => !anonymous.includes(scope));
  const revoke = anonymous.filter((scope) => !chosen.includes(scope));
  const save = useSave(stored, (options) => api.put('/api-grants', { grant, revoke }, options), {
    done: 'Anonymous access saved',
  });
  return (
    <Form action={save} onSubmit={save.submit} verb="Save access">
      <ScopePicker scopes={scopes} value={chosen} onChange={setChosen} />
      {chosen.some((scope) => !/^find(One)?$/.test(actionOf(scope))) && (
        <Notice tone="warn">This goes beyond reading what is published, and anyone on the internet can use it.</Notice>
      )}
    </Form>
  );
}

export function Anonymous(): ReactNode {
  const grants = useApi('/api-grants');
  return (
    <Section title="Open to everyone" description="What the Content API answers without any token.">
      <Loaded query={grants}>
        {(loaded) => (
          <Reloadable>
            <AnonymousForm {...loaded} />
          </Reloadable>
        )}
      </Loaded>
    </Section>
  );
}
