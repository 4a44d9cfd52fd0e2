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
  /** All callers share this limit. */
  endpoint?: McpRate;
  /** Each token has this limit, and so has each user without one. */
  perToken?: McpRate;
  /** These limits replace `perToken` for the tokens that they name. */
  tokens?: Record<string, McpRate>;
  /** Default: 120 a minute for each address. */
  anonymous?: McpRate | false;
  /** Default: 60 a minute for each address. */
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
  /** Default: `auto`, which makes the content types' tools searchable when the list is long. */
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
