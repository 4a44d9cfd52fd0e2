import { isRecord } from '../../utils/index.ts';
import type {
  McpAuthPolicy,
  McpCapabilityAccess,
  McpCapabilityFields,
  McpPermission,
  McpToolKind,
} from '../types/index.ts';

/** This name owns what the package registers itself. No plugin can have it. */
export const SERVER = 'Mortise';

/** This built-in plugin owns the tools that manage change sets. */
export const CHANGE_SETS = 'change-sets';

export interface AccessRule {
  needs: 'any' | 'all';
  permissions: readonly McpAuthPolicy[];
}

/** A capability is a tool, a router's action, a prompt or a resource, as the gate sees it. */
export interface Capability {
  readonly name: string;
  readonly owner: string;
  readonly domain: string;
  readonly kind: McpToolKind;
  readonly devModeOnly: boolean;
  readonly allowAnonymous: boolean;
  /** A gateway only finds or calls other tools, so it needs no permission of its own. */
  readonly isGateway: boolean;
  /** A tool that only manages change sets runs outside them. */
  readonly inChangeSet: 'inside' | 'outside' | 'refused';
  readonly access: AccessRule;
  readonly isAvailable: McpCapabilityFields['isAvailable'];
}

/** Throws unless `holds`. The registry adds which definition it is about. */
export function ensure(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new Error(problem);
}

export const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

export function ensureFunction(value: unknown, field: string): void {
  ensure(typeof value === 'function', `"${field}" must be a function.`);
}

export const toPolicy = (permission: McpPermission): McpAuthPolicy =>
  typeof permission === 'string' ? { action: permission } : permission;

export function toPolicies(permissions: readonly McpPermission[] | undefined, field: string): McpAuthPolicy[] {
  ensure(Array.isArray(permissions), `"${field}" must be a list.`);
  const policies = permissions.map(toPolicy);
  ensure(
    policies.every((policy) => isRecord(policy) && isText(policy.action)),
    `Each entry of "${field}" must name an action.`,
  );
  return policies;
}

function accessRule({ auth, permissions, devModeOnly }: McpCapabilityAccess): AccessRule {
  ensure(
    [auth !== undefined, permissions !== undefined, devModeOnly === true].filter(Boolean).length === 1,
    'It must declare exactly one of "auth", "permissions" and "devModeOnly: true".',
  );
  if (auth === undefined) return { needs: 'all', permissions: toPolicies(permissions ?? [], 'permissions') };
  const policies = toPolicies(auth?.policies, 'auth.policies');
  ensure(policies.length > 0, '"auth.policies" is empty. Name an action, or use "permissions: []" to admit any token.');
  return { needs: 'any', permissions: policies };
}

export function toCapability(
  definition: McpCapabilityFields & McpCapabilityAccess,
  owner: string,
  kind: McpToolKind = 'read',
): Capability {
  const { name, domain, isAvailable } = definition;
  ensure(domain === undefined || /^[\w.-]+$/.test(domain), '"domain" may hold only letters, digits, ".", "_" and "-".');
  if (isAvailable !== undefined) ensureFunction(isAvailable, 'isAvailable');
  return {
    name,
    owner,
    domain: domain ?? owner,
    kind,
    devModeOnly: definition.devModeOnly === true,
    allowAnonymous: definition.allowAnonymous === true,
    isGateway: owner === SERVER,
    inChangeSet: 'inside',
    access: accessRule(definition),
    isAvailable,
  };
}

/** Says whether a tool merges or reverts a change set. */
export const isMerge = ({ owner, kind }: Capability): boolean => owner === CHANGE_SETS && kind === 'publish';
