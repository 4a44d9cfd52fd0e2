import type { MongoAbility } from '@casl/ability';

/** A caller without this action may not connect to an MCP endpoint. A token has it whenever its owner does. */
export const MCP_USE = 'mcp:use';
/** Stands for "super admins only". A token of a super admin holds it only if it was issued with it. */
export const SUPER_ADMIN_ONLY = 'admin::super-admin';

/**
 * A token with this among its permissions writes only into change sets. It restricts and grants nothing, so it is no
 * registered action, `*` does not include it, and the token's owner need not hold it.
 */
export const PROPOSE_ONLY = 'mcp:propose-only';

export type Ability = MongoAbility;

export interface CallerUser {
  readonly id: number;
  readonly documentId: string;
  readonly email: string;
  readonly firstname: string | null;
  readonly lastname: string | null;
  readonly username: string | null;
  readonly roles: readonly { readonly id: number; readonly code: string; readonly name: string }[];
  readonly isSuperAdmin: boolean;
}

export interface CallerToken {
  readonly id: number;
  readonly name: string;
  /** Each is `*`, `domain:read` or `domain:write`. */
  readonly scopes: readonly string[];
  /** A proposer writes only into change sets, and cannot merge them. */
  readonly isProposer?: true;
}

/** A caller stays the same object until a user, role or token changes. */
export interface Caller {
  readonly user: CallerUser;
  readonly token: CallerToken | undefined;
  readonly ability: Ability;
  /** Callers with equal abilities and scopes have equal fingerprints. */
  readonly fingerprint: string;
  /** This ability holds only the endpoint's resource policy, to tell its denials from missing permissions. */
  readonly policy?: Ability;
}

/** A policy limits the content types and fields that an endpoint serves, by globs. `!glob` excludes. */
export interface ResourcePolicy {
  /** A type that is not readable is not writable either. Default: all. */
  read?: readonly string[];
  write?: readonly string[];
  /** These field paths, keyed by a glob over types, can be neither read nor written. */
  deniedFields?: Readonly<Record<string, readonly string[]>>;
}

export interface Limits {
  /** Callers keep only these actions: globs over names, or an action with its one subject. */
  delegatedPermissions?: readonly (string | { action: string; subject?: string })[];
  resourcePolicy?: ResourcePolicy;
}

export interface Authenticator {
  /** Returns undefined if the secret is unknown, expired or revoked, or its owner cannot sign in. */
  authenticate(secret: string): Promise<Caller | undefined>;
  callerForUser(userId: number): Promise<Caller | undefined>;
  /** Takes an id, name or secret, and throws an error that says why the token cannot be used. */
  callerForToken(reference: number | string): Promise<Caller>;
  /** Call it once for an endpoint. The function it returns remembers its results. */
  narrowing(limits: Limits): (caller: Caller) => Caller;
}

/** Names the check that denies an action, or returns undefined if the caller may take it. */
export function deniedBy(caller: Caller, action: string, subject: string = 'all'): 'policy' | 'permission' | undefined {
  if (caller.ability.can(action, subject)) return undefined;
  return caller.policy?.cannot(action, subject) ? 'policy' : 'permission';
}

/** A write scope includes reading. A user without a token has every scope. */
export function hasScope({ token }: Caller, domain: string, level: 'read' | 'write'): boolean {
  return !token || token.scopes.some((scope) => ['*', `${domain}:write`, `${domain}:${level}`].includes(scope));
}

export const bearerSecret = (header: string | undefined): string | undefined =>
  /^bearer +(\S+) *$/i.exec(header ?? '')?.[1];

export const connectCommand = (url: string, secret: string): string =>
  `claude mcp add --transport http mortise ${url} --header "Authorization: Bearer ${secret}"`;
