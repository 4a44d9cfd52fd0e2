import { Avatar, Menu, Text, UnstyledButton, useMantineColorScheme } from '@mantine/core';
import { Check, ChevronsUpDown, LogOut, Monitor, Moon, Puzzle, Sun, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, NavLink, useLocation } from 'react-router';
import { useAdmin } from '../api/admin.ts';
import { inChangeSet } from '../api/change-set.ts';
import { api } from '../api/client.ts';
import { useAction, useApi } from '../api/queries.ts';
import { forgetUnsaved, hasUnsaved } from '../api/unsaved.ts';
import { GROUPS, isAllowed, screens, type Screen } from '../screens/index.ts';
import { confirm } from '../ui/confirm.tsx';
import { nameOf } from '../ui/format.ts';
import classes from './shell.module.css';

const SCHEMES = [
  ['light', 'Light', Sun],
  ['dark', 'Dark', Moon],
  ['auto', 'As the system', Monitor],
] as const;

interface NavigationProps {
  onNavigate?: () => void;
}

function AccountMenu({ onNavigate }: NavigationProps): ReactNode {
  const admin = useAdmin();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const signOut = useAction(() => api.delete('/session'), {
    onSuccess() {
      forgetUnsaved(({ adminId }) => adminId === admin.id);
      location.assign(document.baseURI);
    },
  });
  function askToSignOut(): void {
    if (!hasUnsaved(admin)) return signOut.mutate();
    confirm({
      title: 'Sign out without saving?',
      message: 'This browser keeps edits that you have not saved. Signing out discards them.',
      verb: 'Discard and sign out',
      onConfirm: () => signOut.mutate(),
    });
  }
  return (
    <Menu position="top-start" width="target" shadow="md">
      <Menu.Target>
        <UnstyledButton className={classes.account}>
          <Avatar name={nameOf(admin)} size={32} color="pine" variant="filled" aria-hidden />
          <div>
            <Text size="sm" fw={550} lh={1.3} truncate>
              {nameOf(admin)}
            </Text>
            <Text size="xs" c="dimmed" lh={1.3} truncate>
              {admin.roles.map(({ name }) => name).join(', ')}
            </Text>
          </div>
          <ChevronsUpDown size={15} />
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        {SCHEMES.map(([scheme, label, Icon]) => (
          <Menu.Item
            key={scheme}
            leftSection={<Icon size={16} />}
            rightSection={scheme === colorScheme && <Check size={15} aria-label="chosen" />}
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item component={Link} to="/account" leftSection={<UserRound size={16} />} onClick={onNavigate}>
          Your account
        </Menu.Item>
        <Menu.Item leftSection={<LogOut size={16} />} onClick={askToSignOut}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

export function Navigation({ onNavigate }: NavigationProps): ReactNode {
  const admin = useAdmin();
  // The links follow the change set in the address.
  useLocation();
  const pages = useApi('/views', {}, { enabled: admin.can('mcp:use') }).data ?? [];
  const links: (NonNullable<Screen['menu']> & { path: string })[] = [
    ...screens.flatMap((screen) =>
      screen.menu && isAllowed(screen, admin) ? { ...screen.menu, path: screen.path } : [],
    ),
    ...pages.map(({ name, label }) => ({ group: 'Plugins' as const, label, icon: Puzzle, path: `views/${name}` })),
  ];
  const groups = GROUPS.map((name) => ({ name, links: links.filter(({ group }) => group === name) }));
  return (
    <div className={classes.navigation}>
      <nav aria-label="Main">
        {groups
          .filter(({ links }) => links.length > 0)
          .map(({ name, links }) => (
            <div key={name} role="group" aria-label={name}>
              <div className={classes.group} aria-hidden>
                {name}
              </div>
              {links.map(({ path, label, icon: Icon, badge: Badge }) => (
                <NavLink key={path} to={inChangeSet(`/${path}`)} className={classes.link} onClick={onNavigate}>
                  <Icon size={17} />
                  <span>{label}</span>
                  {Badge && <Badge />}
                </NavLink>
              ))}
            </div>
          ))}
      </nav>
      <AccountMenu onNavigate={onNavigate} />
    </div>
  );
}
