import { createMongoAbility } from '@casl/ability';
import { hasScope, deniedBy, type Caller } from '../../access/index.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { isMerge, type AccessRule, type Capability } from '../registry/capability.ts';
import type { McpAuthPolicy, McpGateStep, McpToolInfo } from '../types/index.ts';

export interface Denial {
  step: McpGateStep;
  /** Only admins see the reason. */
  reason: string;
  /** The caller is told this, although the tool is not listed for them. */
  message?: string;
}

export const ANONYMOUS: Caller = {
  user: {
    id: 0,
    documentId: '',
    email: '',
    firstname: null,
    lastname: null,
    username: null,
    roles: [],
    isSuperAdmin: false,
  },
  token: undefined,
  ability: createMongoAbility(),
  fingerprint: 'anonymous',
};

/** Names a caller for as long as their token, or else their account, exists. */
export const callerKey = ({ token, user }: Caller): string => (token ? `token ${token.id}` : `user ${user.id}`);

export const formatPermissions = (permissions: readonly McpAuthPolicy[], joint: 'and' | 'or'): string =>
  permissions.map(({ action, subject }) => (subject ? `${action} on ${subject}` : action)).join(` ${joint} `);

/** Checks the endpoint's resource policy and the caller's permissions. */
export function checkAccess(caller: Caller, { needs, permissions }: AccessRule): Denial | undefined {
  const steps = permissions.map(({ action, subject }) => deniedBy(caller, action, subject));
  if (needs === 'any' ? steps.includes(undefined) : steps.every((step) => !step)) return undefined;
  const byPolicy = needs === 'any' ? !steps.includes('permission') : steps.includes('policy');
  const step = byPolicy ? 'policy' : 'permission';
  const lacking = formatPermissions(
    permissions.filter((_, index) => steps[index] === step),
    needs === 'any' ? 'or' : 'and',
  );
  if (byPolicy) return { step, reason: `The endpoint's resourcePolicy denies ${lacking}.` };
  return { step, reason: `It needs ${lacking}, which the token, its owner or delegatedPermissions does not allow.` };
}

/** Checks that a capability is enabled, and that the caller has its scope and permissions. */
export function checkPermissions(caller: Caller, capability: Capability, disabled?: string): Denial | undefined {
  if (disabled) return { step: 'enabled', reason: disabled };
  if (caller === ANONYMOUS)
    return capability.allowAnonymous ? undefined : { step: 'permission', reason: 'It does not say allowAnonymous.' };
  const level = capability.kind === 'read' ? 'read' : 'write';
  if (!capability.isGateway && !hasScope(caller, capability.domain, level)) {
    const held = caller.token?.scopes.join(', ') || 'none';
    return { step: 'scope', reason: `It needs the scope ${capability.domain}:${level}, and the token has ${held}.` };
  }
  const denial = checkAccess(caller, capability.access);
  if (denial || !caller.token?.isProposer || capability.inChangeSet !== 'refused') return denial;
  const message = notInChangeSet(capability, caller);
  return { step: 'permission', reason: message, message };
}

export function notInChangeSet(capability: Capability, { token }: Caller): string {
  const refusal = `"${capability.name}" was not run: ${token?.isProposer ? 'this token can only propose changes, and ' : ''}`;
  if (!isMerge(capability))
    return (
      `${refusal}this tool cannot work in a change set. Its author must declare it "transactional: true", ` +
      'which promises that it changes nothing but content.'
    );
  return token?.isProposer
    ? `${refusal}a person merges, schedules or reverts them. Ask for a review with submit_change_set.`
    : `${refusal}it changes the live site. Call it without "changeSet".`;
}

/** Most capabilities depend on permissions alone, and need no check on each request. */
export const isConditional = ({ endpoint }: CallerContext, { isAvailable }: Capability, tool?: McpToolInfo): boolean =>
  Boolean(isAvailable ?? (tool && endpoint.settings.toolFilter));

/** Asks the definition's `isAvailable` and the endpoint's `toolFilter`. A hook that throws denies access. */
export async function checkAvailability(
  { endpoint, context }: CallerContext,
  { name, isAvailable }: Capability,
  tool?: McpToolInfo,
): Promise<Denial | undefined> {
  const { toolFilter } = endpoint.settings;
  const step = 'available';
  try {
    if (isAvailable && !(await isAvailable(context))) return { step, reason: 'Its isAvailable says no.' };
    if (tool && toolFilter && !(await toolFilter(tool, context)))
      return { step, reason: "The endpoint's toolFilter says no." };
    return undefined;
  } catch (error) {
    endpoint.host.log.error(`isAvailable or toolFilter failed for "${name}", so it is not served`, error);
    return { step, reason: 'Its isAvailable, or the toolFilter, threw an error.' };
  }
}

export async function checkUsable(
  callerCtx: CallerContext,
  capability: Capability,
  tool?: McpToolInfo,
): Promise<Denial | undefined> {
  return callerCtx.denial(capability) ?? checkAvailability(callerCtx, capability, tool);
}

export async function filterUsable<Item extends Capability>(
  callerCtx: CallerContext,
  items: Iterable<Item>,
): Promise<Item[]> {
  const found: Item[] = [];
  for (const item of items) if (!(await checkUsable(callerCtx, item))) found.push(item);
  return found;
}
