import type { ActionAttributes } from 'mortise-cms/internal';

export const READ_AUDIT = 'admin::audit-logs.read';
export const READ_JOBS = 'admin::jobs.read';
export const MANAGE_JOBS = 'admin::jobs.manage';
export const ERASE = 'admin::content.erase';

const crudActions = (category: string, prefix: string): ActionAttributes[] =>
  ['create', 'read', 'update', 'delete'].map((verb) => ({
    actionId: `${prefix}.${verb}`,
    section: 'settings',
    category,
    displayName: `${category}: ${verb}`,
  }));

/** Apart from erasing and jobs, these actions have the names that Strapi gives them. */
export const ACTIONS: ActionAttributes[] = [
  { actionId: READ_AUDIT, section: 'settings', category: 'Activity', displayName: "See everyone's activity" },
  { actionId: ERASE, section: 'settings', category: 'Erasing', displayName: 'Erase content for good' },
  { actionId: READ_JOBS, section: 'settings', category: 'Jobs', displayName: "See everyone's jobs" },
  { actionId: MANAGE_JOBS, section: 'settings', category: 'Jobs', displayName: 'Cancel and retry jobs' },
  ...crudActions('Webhooks', 'admin::webhooks'),
  ...crudActions('Locales', 'plugin::i18n.locale'),
];
