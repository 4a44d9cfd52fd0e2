import type { ActionAttributes } from 'mortise-cms/internal';

export const READ_AUDIT = 'admin::audit-logs.read';
export const ERASE = 'admin::content.erase';

const crudActions = (category: string, prefix: string): ActionAttributes[] =>
  ['create', 'read', 'update', 'delete'].map((verb) => ({
    actionId: `${prefix}.${verb}`,
    section: 'settings',
    category,
    displayName: `${category}: ${verb}`,
  }));

/** Apart from erasing, these actions have the names that Strapi gives them. */
export const ACTIONS: ActionAttributes[] = [
  { actionId: READ_AUDIT, section: 'settings', category: 'Activity', displayName: "See everyone's activity" },
  { actionId: ERASE, section: 'settings', category: 'Erasing', displayName: 'Erase content for good' },
  ...crudActions('Webhooks', 'admin::webhooks'),
  ...crudActions('Locales', 'plugin::i18n.locale'),
];
