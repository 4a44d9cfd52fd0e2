import { z } from 'zod';
import { MCP_USE, SUPER_ADMIN_ONLY } from './caller.ts';
import { label, parse } from './input.ts';
import { Provider, qualifiedName } from './provider.ts';

const name = z.string().regex(/^[a-z][\w.:-]*$/i, 'must start with a letter and hold no spaces or wildcards');

const actionSchema = z
  .object({
    uid: name.optional(),
    /** A whole name, such as `inventory:read`, replaces `uid` and `pluginName`. */
    actionId: name.regex(/:/, 'must hold a colon, as in inventory:read').optional(),
    pluginName: z.string().optional(),
    displayName: label,
    section: z.enum(['contentTypes', 'plugins', 'settings', 'internal']).default('plugins'),
    category: z.string().optional(),
    subCategory: z.string().optional(),
    /** The content types that the action is granted for, one by one. */
    subjects: z.array(z.string()).optional(),
    options: z.looseObject({ applyToProperties: z.array(z.string()).nullish() }).default({}),
  })
  .refine(({ uid, actionId }) => uid ?? actionId, { path: ['uid'], error: 'is required' })
  .refine(({ section, subjects }) => (section === 'contentTypes') === (subjects !== undefined), {
    path: ['subjects'],
    error: 'is required in the section "contentTypes", and allowed in no other',
  });

export type ActionAttributes = z.input<typeof actionSchema>;
export type Action = z.output<typeof actionSchema> & { actionId: string };
export type ActionProvider = Provider<ActionAttributes, Action>;

export const contentAction = (verb: string): string => `plugin::content-manager.explorer.${verb}`;
export const CONTENT_VERBS = ['read', 'create', 'update', 'delete', 'publish'] as const;

const CRUD = ['create', 'read', 'update', 'delete'];

const settings = (category: string, area: string, verbs: readonly string[]): ActionAttributes[] =>
  verbs.map((verb) => ({
    actionId: `admin::${area}.${verb}`,
    section: 'settings',
    category,
    displayName: `${category}: ${verb}`,
  }));

const BUILT_IN: ActionAttributes[] = [
  { actionId: MCP_USE, section: 'settings', category: 'MCP', displayName: 'Connect an AI client' },
  { actionId: SUPER_ADMIN_ONLY, section: 'internal', displayName: 'Use what is for super admins only' },
  ...settings('Users', 'users', CRUD),
  ...settings('Roles', 'roles', CRUD),
  ...settings('Admin tokens', 'admin-tokens', [...CRUD, 'regenerate']),
  ...settings('Content API tokens', 'api-tokens', [...CRUD, 'regenerate']),
];

export const createActionProvider = (): ActionProvider =>
  new Provider((attributes: ActionAttributes): [string, Action] => {
    const action = parse(`permission action "${attributes?.actionId ?? attributes?.uid}"`, actionSchema, attributes);
    const actionId = action.actionId ?? qualifiedName(action.pluginName, action.uid!);
    return [actionId, { ...action, actionId }];
  }, BUILT_IN);
