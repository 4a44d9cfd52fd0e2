import type { Issued } from '#api';
import { Tabs } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Navigate, Route, Routes, useNavigate } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { AddButton } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { AgentForm } from './agent-form.tsx';
import { Anonymous, ApiForm } from './content-api.tsx';
import { AGENTS, CONTENT_API, type TokenKind } from './kinds.ts';
import { TokenList } from './list.tsx';
import { Secret } from './secret.tsx';
import { TokenPage } from './token-page.tsx';

const TABS = [
  { to: AGENTS.page, label: 'Agents', kind: AGENTS },
  { to: CONTENT_API.page, label: 'Content API', kind: CONTENT_API },
  { to: '/tokens/anonymous', label: 'Anonymous', kind: CONTENT_API },
];

function Overview({ at, creates, children }: { at: string; creates?: TokenKind; children: ReactNode }): ReactNode {
  const { can } = useAdmin();
  const navigate = useNavigate();
  const tabs = TABS.filter(({ kind }) => can(`${kind.area}.read`));
  if (!tabs.some(({ to }) => to === at)) return <Navigate to={tabs[0]!.to} replace />;
  return (
    <Page
      title="Tokens"
      description="Give each agent and each app its own, with no more than it needs."
      actions={
        creates &&
        can(`${creates.area}.create`) && (
          <AddButton onClick={() => void navigate(`${creates.page}/new`)}>New token</AddButton>
        )
      }
    >
      <Tabs value={at} onChange={(to) => void navigate(to!)}>
        <Tabs.List>
          {tabs.map(({ to, label }) => (
            <Tabs.Tab key={to} value={to}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={at} pt="lg">
          {children}
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

export default function Tokens(): ReactNode {
  // The secret is kept here alone: not in the address, the history or the cache of queries.
  const [issued, setIssued] = useState<Issued>();
  const listOf = (kind: TokenKind): ReactNode => (
    <Overview at={kind.page} creates={kind}>
      <TokenList kind={kind} onIssued={setIssued} />
    </Overview>
  );
  return (
    <>
      <Routes>
        <Route index element={listOf(AGENTS)} />
        <Route path=":id" element={<TokenPage kind={AGENTS} form={AgentForm} onIssued={setIssued} />} />
        <Route path="api" element={listOf(CONTENT_API)} />
        <Route path="api/:id" element={<TokenPage kind={CONTENT_API} form={ApiForm} onIssued={setIssued} />} />
        <Route
          path="anonymous"
          element={
            <Overview at="/tokens/anonymous">
              <Anonymous />
            </Overview>
          }
        />
      </Routes>
      {issued && <Secret token={issued} onClose={() => setIssued(undefined)} />}
    </>
  );
}
