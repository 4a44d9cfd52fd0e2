import { Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { Navigate, Route, Routes, useNavigate } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { Page } from '../../ui/page.tsx';
import { AREAS } from './actions.ts';
import { MemberList } from './list.tsx';
import { Providers } from './providers.tsx';
import { RolePage } from './role-page.tsx';
import { RoleList } from './roles.tsx';
import { Settings, Templates } from './settings.tsx';

const TABS = [
  { path: '', label: 'Members', area: AREAS.members, Content: MemberList },
  { path: 'roles', label: 'Roles', area: AREAS.roles, Content: RoleList },
  { path: 'settings', label: 'Settings', area: AREAS.settings, Content: Settings },
  { path: 'templates', label: 'Emails', area: AREAS.templates, Content: Templates },
  { path: 'providers', label: 'Providers', area: AREAS.providers, Content: Providers },
];

function Overview({ tab }: { tab: (typeof TABS)[number] }): ReactNode {
  const { can } = useAdmin();
  const navigate = useNavigate();
  const tabs = TABS.filter(({ area }) => can(`${area}.read`));
  if (!tabs.includes(tab)) return <Navigate to={`/members/${tabs[0]!.path}`} replace />;
  return (
    <Page title="Members" description="The people who sign in to your site or app. They cannot open this panel.">
      <Tabs value={`/members/${tab.path}`} onChange={(to) => void navigate(to!)}>
        <Tabs.List>
          {tabs.map(({ path, label }) => (
            <Tabs.Tab key={path} value={`/members/${path}`} px={{ base: 8, xs: 'md' }}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={`/members/${tab.path}`} pt="lg">
          <tab.Content />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

export default function Members(): ReactNode {
  return (
    <Routes>
      {TABS.map((tab) => (
        <Route key={tab.path} path={tab.path} element={<Overview tab={tab} />} />
      ))}
      <Route path="roles/:id" element={<RolePage />} />
    </Routes>
  );
}
