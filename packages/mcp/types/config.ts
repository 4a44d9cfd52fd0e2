import type { Limits } from '../../access/index.ts';
import type { Awaitable } from './capability.ts';
import type { McpApp, McpCallRecord, McpRequestContext } from './context.ts';
import type { McpRevalidation } from './definitions.ts';
import type { McpAnyTool, McpToolInfo } from './tools.ts';

export interface McpRate {
  limit: number;
  /** Default: 60. */
  windowSeconds?: number;
}

export interface McpRateLimits {
  /** For all callers together. */
  endpoint?: McpRate;
  /** For each token, or each user who has none. */
  perToken?: McpRate;
  /** For tokens by name, instead of `perToken`. */
  tokens?: Record<string, McpRate>;
  /** For each address. Default: 120 a minute. */
  anonymous?: McpRate | false;
  /** For each address. Default: 60 a minute. */
  failedSignIns?: McpRate | false;
}

/** `authenticate` returns an admin user's id, or the secret of an admin token. */
export type McpIdentity = ({ userId: number } | { token: string }) & {
  delegatedPermissions?: Limits['delegatedPermissions'];
  claims?: Record<string, unknown>;
  idpAccessToken?: string;
};

export interface McpAuthFailure {
  status: 401 | 403;
  reason: 'missing_credentials' | 'invalid_credentials' | 'missing_permission' | 'origin' | 'host';
  missingPermission?: string;
  userId?: number;
  endpoint: string;
  ip: string;
}

export interface McpToolCallEvent extends Omit<McpCallRecord, 'kind' | 'name'> {
  toolName: string;
  /** The arguments are capped in size, and secrets are redacted. */
  args: unknown;
  extra: Record<string, unknown>;
}

export interface McpEndpointOptions extends Limits {
  serverInfo?: { name: string; version: string; title?: string };
  connectPermission?: string | readonly string[];
  /** Admits callers without a token, to the capabilities that say `allowAnonymous`. */
  anonymous?: boolean;
  /** Replaces the check of the bearer token. */
  authenticate?: (request: Request, context: { strapi: McpApp }) => Awaitable<McpIdentity | undefined>;
  toolFilter?: (tool: McpToolInfo, context: McpRequestContext) => Awaitable<boolean>;
  hideUngrantedTools?: boolean;
  /** Whether the tools of each content type are listed or searched for. Default: `auto`, by the length of the list. */
  contentTools?: 'auto' | 'listed' | 'searchable';
  instructions?: string | ((rendered: string, context: McpRequestContext) => Awaitable<string>);
  onToolCall?: (event: McpToolCallEvent) => unknown;
  onAuthFailure?: (failure: McpAuthFailure) => unknown;
  extra?: Record<string, unknown> | ((request: Request) => Awaitable<Record<string, unknown>>);
  maxArgsBytes?: number;
  maxBodyBytes?: number;
  maxToolInputElements?: number;
  requestTimeoutMs?: number;
  realm?: string;
  resourceMetadataUrl?: string;
  allowedHosts?: readonly string[];
  allowedOrigins?: readonly string[];
  rateLimit?: McpRateLimits;
}

export type McpApprovalLevel = 'confirm' | 'admin';

export interface McpDomainOptions {
  enabled?: boolean;
  /** A key is a glob over tool names and actions, or "write", "publish" or "live". The strictest match counts. */
  approval?: Record<string, McpApprovalLevel>;
}

export interface McpScriptLimits {
  computeMs?: number;
  totalMs?: number;
  /** This replaces `totalMs` for a script that runs in a transaction. */
  atomicMs?: number;
  memoryBytes?: number;
  maxCalls?: number;
  maxResultBytes?: number;
}

/** `mcp` in `config/server`. Its endpoint options are those of `/mcp`, and the defaults of the other endpoints. */
export interface McpConfig extends McpEndpointOptions {
  enabled?: boolean;
  endpoints?: readonly (McpEndpointOptions & { path: string })[];
  /** Adds `/mcp-public`, which admits anonymous callers. */
  publicEndpoint?: boolean;
  codeMode?: boolean | McpScriptLimits;
  domains?: Record<string, McpDomainOptions>;
  include?: readonly string[];
  exclude?: readonly string[];
  extraTools?: readonly McpAnyTool[];
  excludeInstructionSections?: readonly string[];
  onRevalidate?: (touched: McpRevalidation) => unknown;
}
