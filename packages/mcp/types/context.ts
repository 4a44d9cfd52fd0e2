import type { LoggingLevel } from '@modelcontextprotocol/sdk/types.js';
import type { Ability, CallerToken, CallerUser } from '../../access/index.ts';
import type { Actor } from '../../utils/index.ts';
import type { McpCallResult, McpListedTool } from './results.ts';

/** The host adds `strapi` and `documents` here, since this package knows neither. */
export interface McpHostTypes {}

export type McpApp = McpHostTypes extends { strapi: infer App } ? App : unknown;
export type McpDocuments = McpHostTypes extends { documents: infer Documents } ? Documents : unknown;

/** This context stays the same between requests, until the caller's permissions change. */
export interface McpHandlerContext {
  readonly userAbility: Ability;
  /** The token's owner. An anonymous caller has the id 0 and no roles. */
  readonly user: CallerUser;
  readonly token: CallerToken | undefined;
  readonly isAuthenticated: boolean;
  /** The caller holds these actions on some subject, within the endpoint's limits. */
  readonly permissions: readonly string[];
  /** The document service, limited to what the caller may read and write. */
  readonly documents: McpDocuments;
}

export interface McpHandlerAuthInfo {
  token: string;
  clientId: string;
  scopes: string[];
}

export interface McpHandlerRequestInfo {
  headers: Record<string, string | string[] | undefined>;
  url?: URL;
}

/** The HTTP members are undefined for a call made in-process. */
export interface McpRequestContext extends McpHandlerContext {
  readonly strapi: McpApp;
  /** The endpoint's path. */
  readonly endpoint: string;
  /** The endpoint's `extra` option provides this. */
  readonly extra: Record<string, unknown>;
  /** The request's URL and headers, without cookies. */
  readonly request: Request | undefined;
  readonly requestInfo: McpHandlerRequestInfo | undefined;
  readonly authInfo: McpHandlerAuthInfo | undefined;
  /** The endpoint's `authenticate` option provides these. */
  readonly claims: Record<string, unknown> | undefined;
  readonly idpAccessToken: string | undefined;
}

export type McpOutcome = 'ok' | 'error' | 'forbidden' | 'invalid' | 'not_found';
export type McpGateStep = 'enabled' | 'scope' | 'policy' | 'permission' | 'available' | 'arguments' | 'approval';

export interface McpDocumentRef {
  uid: string;
  documentId: string;
  locale?: string;
}

/** The audit trail gets this record of each call. */
export interface McpCallRecord {
  readonly callId: string;
  /** The call, such as a script's, that made this one. */
  readonly parentCallId: string | undefined;
  readonly via: Actor['via'];
  readonly startedAt: number;
  readonly kind: 'tool' | 'prompt' | 'resource';
  /** A resource is named by its URI. */
  readonly name: string;
  readonly endpoint: string;
  readonly userId: number | undefined;
  readonly tokenId: number | undefined;
  readonly tokenName: string | undefined;
  readonly client: string | undefined;
  /** The arguments are neither capped nor redacted. */
  readonly args: unknown;
  readonly documents: McpDocumentRef[];
  durationMs: number;
  outcome: McpOutcome;
  /** This says why a call that did not fail still changed nothing. */
  notApplied?: 'held' | 'dry_run' | 'rolled_back';
  step?: McpGateStep;
  /** The caller was told this. */
  message?: string;
  /** The real error, which the caller may not have seen. */
  error?: unknown;
  errorId?: string;
  detail?: Record<string, unknown>;
}

/** A handler gets this as `extra` in Strapi's form of a definition, and as `context` in the others. */
export interface McpCallContext extends McpRequestContext {
  /** Ties the call to its audit entry and its revisions. */
  readonly callId: string;
  readonly requestId: string | number | undefined;
  /** This is always undefined, since the endpoint keeps no sessions. */
  readonly sessionId?: string;
  readonly _meta: Record<string, unknown> | undefined;
  /** Aborts when the client cancels or the call times out. */
  readonly signal: AbortSignal;
  /** The result goes to a script and not to a model, so it need not be kept small. */
  readonly isInScript: boolean;
  /** The change set that the call works in. */
  readonly changeSet: number | undefined;
  /** The `version` of the preview that an approval covered. Refuse to write over any other. */
  readonly approvedVersion: string | undefined;
  /** Only a 2026-07-28 client sends its capabilities, its answers and the `state` of the questions. */
  readonly clientCapabilities: Record<string, unknown> | undefined;
  readonly inputResponses: Record<string, unknown> | undefined;
  readonly requestState: unknown;
  /** Reaches the audit entry and `onToolCall`. */
  readonly detail: Record<string, unknown>;
  /** A background tool that has been started again gets what it saved last. */
  readonly checkpoint: unknown;

  /** Joins the caller's transaction, and throws if the job must not go on. Outside a job it does nothing. */
  readonly saveCheckpoint: (value: unknown) => Promise<void>;
  readonly progress: (progress: number, total?: number, message?: string) => void;
  /** Sends a message to the client's log, if it asked for that level. */
  readonly log: (level: LoggingLevel, data: unknown) => void;
  readonly recordDetail: (detail: Record<string, unknown>) => void;
  /** Keeps an error that the handler caught, for the log and the audit entry. */
  readonly recordError: (error: unknown) => void;
  readonly recordDocument: (document: McpDocumentRef) => void;
  /** Runs a named action as the caller. */
  readonly runAction: <Result = unknown>(name: string, input?: unknown) => Promise<Result>;
  /** Calls another tool as the caller, through the whole gate. */
  readonly callTool: (name: string, args?: unknown) => Promise<McpCallResult>;
  readonly listTools: () => Promise<readonly McpListedTool[]>;
}

export type McpCapabilityHandlerContext = McpCallContext;
