import type { Admin } from '#api';
import {
  Activity,
  Contact,
  Files,
  GitPullRequest,
  Images,
  KeyRound,
  Languages,
  ListChecks,
  ShieldCheck,
  Stamp,
  Users,
  Webhook,
  Wrench,
  type LucideIcon,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { Waiting } from './approvals/waiting.tsx';
import { WaitingSets } from './change-sets/states.tsx';
import { AREAS } from './members/actions.ts';

export const GROUPS = ['Agents', 'Content', 'Plugins', 'Settings'] as const;

export interface Screen {
  /** The screen also gets every address below this one. */
  path: string;
  menu?: { group: (typeof GROUPS)[number]; label: string; icon: LucideIcon; badge?: ComponentType };
  /** An admin needs one of these actions. If there are none, every admin may open the screen. */
  needs?: readonly string[];
  /** The screen is shown without the navigation. */
  bare?: boolean;
  load: () => Promise<{ default: ComponentType }>;
}

/** The first screen that an admin may use is their home page. */
export const screens: Screen[] = [
  {
    path: 'activity',
    menu: { group: 'Agents', label: 'Activity', icon: Activity },
    load: () => import('./activity/index.tsx'),
  },
  {
    path: 'change-sets',
    menu: { group: 'Agents', label: 'Change sets', icon: GitPullRequest, badge: WaitingSets },
    needs: [
      ...['create', 'update', 'delete', 'publish'].map((verb) => `plugin::content-manager.explorer.${verb}`),
      ...['create', 'update'].map((verb) => `plugin::upload.assets.${verb}`),
      ...['read', 'update', 'merge'].map((verb) => `plugin::change-sets.${verb}`),
    ],
    load: () => import('./change-sets/index.tsx'),
  },
  {
    path: 'approvals',
    menu: { group: 'Agents', label: 'Approvals', icon: Stamp, badge: Waiting },
    needs: ['mcp:approve'],
    load: () => import('./approvals/index.tsx'),
  },
  {
    path: 'tokens',
    menu: { group: 'Agents', label: 'Tokens', icon: KeyRound },
    needs: ['admin::admin-tokens.read', 'admin::api-tokens.read'],
    load: () => import('./tokens/index.tsx'),
  },
  {
    path: 'tools',
    menu: { group: 'Agents', label: 'Tools', icon: Wrench },
    needs: ['mcp:use'],
    load: () => import('./tools/index.tsx'),
  },
  {
    path: 'content',
    menu: { group: 'Content', label: 'Content', icon: Files },
    needs: ['plugin::content-manager.explorer.read'],
    load: () => import('./content/index.tsx'),
  },
  {
    path: 'media',
    menu: { group: 'Content', label: 'Media library', icon: Images },
    needs: ['plugin::upload.read'],
    load: () => import('./media/index.tsx'),
  },
  {
    path: 'members',
    menu: { group: 'Content', label: 'Members', icon: Contact },
    // These actions exist only while the users-permissions plugin is on.
    needs: Object.values(AREAS).map((area) => `${area}.read`),
    load: () => import('./members/index.tsx'),
  },
  {
    path: 'users',
    menu: { group: 'Settings', label: 'Users', icon: Users },
    needs: ['admin::users.read'],
    load: () => import('./users/index.tsx'),
  },
  {
    path: 'roles',
    menu: { group: 'Settings', label: 'Roles', icon: ShieldCheck },
    needs: ['admin::roles.read'],
    load: () => import('./roles/index.tsx'),
  },
  {
    path: 'locales',
    menu: { group: 'Settings', label: 'Locales', icon: Languages },
    needs: ['plugin::i18n.locale.read'],
    load: () => import('./locales/index.tsx'),
  },
  {
    path: 'webhooks',
    menu: { group: 'Settings', label: 'Webhooks', icon: Webhook },
    needs: ['admin::webhooks.read'],
    load: () => import('./webhooks/index.tsx'),
  },
  {
    path: 'jobs',
    menu: { group: 'Settings', label: 'Jobs', icon: ListChecks },
    needs: ['admin::jobs.read'],
    load: () => import('./jobs/index.tsx'),
  },
  { path: 'views', needs: ['mcp:use'], load: () => import('./views/index.tsx') },
  { path: 'consent', bare: true, load: () => import('./consent/index.tsx') },
  { path: 'account', load: () => import('./account/index.tsx') },
];

export const isAllowed = ({ needs }: Screen, { actions }: Admin): boolean =>
  needs?.some((action) => actions.includes(action)) ?? true;
