import type { AgentToken, Catalog, Input } from '#api';
import { MultiSelect, Switch, Title } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { counted } from '../../ui/format.ts';
import { Notice, Tag } from '../../ui/labels.tsx';
import { Section } from '../../ui/page.tsx';
import { EVERY, grant, presetOf, PROPOSE_ONLY } from '../../ui/permissions/edits.ts';
import { PermissionPicker } from '../../ui/permissions/picker.tsx';
import { Loaded } from '../../ui/states.tsx';
import { PRESETS } from './kinds.ts';
import { Presets, TokenForm, type Editing } from './token-page.tsx';
import classes from './tokens.module.css';

/** The other actions open the panel's own screens, which no token can call. */
const isForTokens = (action: string): boolean =>
  !/^(mcp:|admin::(?!super-admin)|plugin::i18n\.locale\.(?!read))/.test(action);

function VisibleTools({ draft }: { draft: Input<'/tokens/tools', 'POST'> }): ReactNode {
  const seen = useQuery({
    queryKey: ['/tokens/tools', draft],
    queryFn: () => api.post('/tokens/tools', draft),
    placeholderData: keepPreviousData,
  });
  return (
    <Section
      title="What the agent will see"
      description={<span role="status">{seen.data && counted(seen.data.length, 'tool')}</span>}
    >
      <Loaded query={seen}>
        {(tools) =>
          [
            ...Map.groupBy(
              tools.toSorted((a, b) => Number(a.isReadOnly) - Number(b.isReadOnly) || a.name.localeCompare(b.name)),
              ({ isReadOnly }) => (isReadOnly ? 'Reading' : 'Changing'),
            ),
          ].map(([title, group]) => (
            <div key={title}>
              <Title order={3}>{title}</Title>
              <ul className={`${classes.tools} mono`} aria-label={title} tabIndex={0}>
                {group.map(({ name, isReadOnly }) => (
                  <li key={name}>
                    <Tag tone={isReadOnly ? 'plain' : 'warn'}>{name}</Tag>
                  </li>
                ))}
              </ul>
            </div>
          ))
        }
      </Loaded>
    </Section>
  );
}

function Fields({ catalog, ...editing }: Editing<AgentToken> & { catalog: Catalog }): ReactNode {
  const { token } = editing;
  const [adminPermissions, setPermissions] = useState(token?.adminPermissions ?? catalog.presets['read-only']);
  const [chosenScopes, setScopes] = useState(token?.scopes.includes(EVERY) === false ? token.scopes : []);
  const rights = { adminPermissions, scopes: chosenScopes.length > 0 ? chosenScopes : [EVERY] };
  const direct = adminPermissions.filter(({ action }) => action !== PROPOSE_ONLY);
  const scopes = catalog.domains.flatMap((domain) => [`${domain}:read`, `${domain}:write`]);
  return (
    <div className={classes.split}>
      <TokenForm {...editing} rights={rights}>
        <Section
          title="Permissions"
          description="Start from a preset, then narrow it by type, action, field or locale."
        >
          <Presets
            presets={PRESETS}
            value={presetOf(catalog, adminPermissions)}
            onChange={(name) => setPermissions(catalog.presets[name as keyof Catalog['presets']])}
          />
          <Switch
            label="Only proposes"
            description="All that it writes goes into a change set, which it cannot merge."
            checked={direct.length < adminPermissions.length}
            onChange={({ currentTarget }) =>
              setPermissions(currentTarget.checked ? grant(direct, PROPOSE_ONLY, null) : direct)
            }
          />
          {adminPermissions.some(({ action }) => action === EVERY) ? (
            <Notice tone="warn">
              This token holds all that its owner does, now and later. Choose a preset to narrow it.
            </Notice>
          ) : (
            <PermissionPicker
              catalog={catalog}
              value={adminPermissions}
              onChange={setPermissions}
              offers={isForTokens}
            />
          )}
          <MultiSelect
            label="Scopes"
            placeholder={chosenScopes.length > 0 ? undefined : 'Every domain'}
            description="Keeps the token to some domains of tools, whatever its permissions. Writing includes reading."
            data={[...new Set([...scopes, ...chosenScopes])]}
            value={chosenScopes}
            onChange={setScopes}
          />
        </Section>
      </TokenForm>
      <VisibleTools draft={{ ...rights, ownerId: token?.ownerId }} />
    </div>
  );
}

export function AgentForm(editing: Editing<AgentToken>): ReactNode {
  return <Loaded query={useApi('/catalog')}>{(catalog) => <Fields catalog={catalog} {...editing} />}</Loaded>;
}
