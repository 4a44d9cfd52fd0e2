import type { Catalog, Issued, Token } from '#api';
import { Stack, Switch } from '@mantine/core';
import { KeyRound } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { Tag, Time } from '../../ui/labels.tsx';
import { confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { EVERY, isLimited, presetOf, PROPOSE_ONLY } from '../../ui/permissions/edits.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { AGENTS, API_TYPES, PRESETS, type TokenKind } from './kinds.ts';

const LAPSES = { revoked: 'Revoked', expired: 'Expired', blocked: 'Owner blocked' };

/** "media:read" becomes "reading media". Writing includes reading. */
function describeScope(scope: string): string {
  const domain = scope.slice(0, scope.lastIndexOf(':'));
  return scope.endsWith(':read') ? `reading ${domain}` : domain;
}

function Access({ token, catalog }: { token: Token; catalog: Catalog | undefined }): ReactNode {
  if (token.lapse) return <Tag tone="bad">{LAPSES[token.lapse]}</Tag>;
  if ('type' in token)
    return <Tag tone={token.type === 'full-access' ? 'warn' : 'plain'}>{API_TYPES[token.type].label}</Tag>;
  const { adminPermissions, scopes } = token;
  const holdsAll = adminPermissions.some(
    (each) => each.action === EVERY && (each.subject ?? EVERY) === EVERY && !isLimited(each),
  );
  const isScoped = !scopes.includes(EVERY);
  const isProposer = adminPermissions.some(({ action }) => action === PROPOSE_ONLY);
  if (holdsAll && !isScoped && !isProposer) return <Tag tone="warn">Everything</Tag>;
  if (!catalog) return null;
  const preset = isProposer ? 'proposer' : presetOf(catalog, adminPermissions);
  return (
    <>
      <Tag>{PRESETS[preset ?? '']?.label ?? (holdsAll ? 'Scoped' : 'Custom')}</Tag>
      {isScoped && <Subtext>Only {scopes.map(describeScope).join(', ')}</Subtext>}
    </>
  );
}

export function TokenList({ kind, onIssued }: { kind: TokenKind; onIssued: (token: Issued) => void }): ReactNode {
  const { can } = useAdmin();
  const navigate = useNavigate();
  const [showsRevoked, setShowsRevoked] = useState(false);
  const tokens = useApi(kind.api);
  const catalog = useApi('/catalog').data;
  const rotate = useAction((id: number) => api.post(`${kind.api}/:id/rotate`, { id }), { onSuccess: onIssued });
  const revoke = useAction((id: number) => api.delete(`${kind.api}/:id`, { id }), { done: 'Token revoked' });
  const may = ({ lapse }: Token, verb: string): boolean => lapse !== 'revoked' && can(`${kind.area}.${verb}`);

  const owner: Column<Token> = { title: 'Owner', minor: true, cell: (token) => token.kind === 'admin' && token.owner };
  const columns: Column<Token>[] = [
    {
      title: 'Name',
      width: '34%',
      cell: (token) => (
        <>
          {may(token, 'update') ? (
            <Link className="row-link" to={`${kind.page}/${token.id}`}>
              {token.name}
            </Link>
          ) : (
            token.name
          )}
          <Subtext>{token.description}</Subtext>
        </>
      ),
    },
    { title: 'Access', cell: (token) => <Access token={token} catalog={catalog} /> },
    ...(kind === AGENTS ? [owner] : []),
    { title: 'Last used', minor: true, cell: ({ lastUsedAt }) => (lastUsedAt ? <Time at={lastUsedAt} /> : 'Never') },
    { title: 'Expires', minor: true, cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'Never') },
  ];
  const actions = (token: Token): (RowAction | false)[] => [
    { label: 'See its activity', run: () => void navigate(`/activity?tokenId=${token.id}`) },
    { label: 'Undo its work', run: () => void navigate(`/activity?tokenId=${token.id}&undo=token`) },
    may(token, 'regenerate') &&
      !token.oauthClient &&
      confirmed(
        {
          title: `Rotate ${token.name}?`,
          message: 'The old secret stops working at once. The new one has the same permissions, and a new lifespan.',
          verb: 'Rotate',
          onConfirm: () => rotate.mutate(token.id),
        },
        false,
      ),
    may(token, 'delete') &&
      confirmed({
        title: `Revoke ${token.name}?`,
        message: 'It stops working at once, for good. Its activity stays, and its work can still be undone.',
        verb: 'Revoke',
        onConfirm: () => revoke.mutate(token.id),
      }),
  ];

  return (
    <Loaded query={tokens}>
      {(all) => {
        const shown = all.filter(({ lapse }) => showsRevoked || lapse !== 'revoked').reverse();
        return (
          <Stack>
            <div className="card">
              {shown.length > 0 ? (
                <List label="Tokens" items={shown} columns={columns} menu={{ nameOf: ({ name }) => name, actions }} />
              ) : (
                <Empty icon={KeyRound} title="No tokens in use">
                  {kind.purpose}
                </Empty>
              )}
            </div>
            {all.some(({ lapse }) => lapse === 'revoked') && (
              <Switch
                label="Show revoked tokens"
                checked={showsRevoked}
                onChange={() => setShowsRevoked(!showsRevoked)}
              />
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}
