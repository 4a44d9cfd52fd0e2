import type { Caller } from '../../access/index.ts';
import type { Actor } from '../../utils/index.ts';
import type { McpChangeSets } from './change-sets.ts';
import type { McpAuthPolicy, McpSchema, McpSchemaOrShape } from './capability.ts';
import type { McpApprovalLevel, McpRate } from './config.ts';
import type { McpCallContext, McpGateStep } from './context.ts';
import type {
  McpActionDefinition,
  McpInstructionSection,
  McpPromptDefinition,
  McpResourceDefinition,
  McpResourceTemplateDefinition,
} from './definitions.ts';
import type { McpCallResult, McpListedTool, McpPromptResult, McpResourceReadResult } from './results.ts';
import type {
  McpAnyTool,
  McpRouterDefinition,
  McpShortToolDefinition,
  McpToolDefinition,
  McpToolInfo,
} from './tools.ts';
import type { McpViewHost } from './views.ts';

export interface McpCapabilityInfo extends Pick<McpToolInfo, 'name' | 'description' | 'owner' | 'domain' | 'kind'> {
  type: 'tool' | 'prompt' | 'resource';
  action?: string;
  /** A resource's URI or template. */
  uri?: string;
  needs: 'any' | 'all';
  permissions: readonly McpAuthPolicy[];
  approval?: McpApprovalLevel;
  /** This says why it is disabled. */
  disabled?: string;
}

export interface McpGateReport {
  /** The steps are in the gate's order, up to the first that refuses. */
  steps: { step: McpGateStep | 'connect'; passed: boolean; reason: string }[];
  allowed: boolean;
  action?: string;
  approval?: McpApprovalLevel;
}

/** A connection calls an endpoint without HTTP. It keeps the caller's permissions, so use it for one job. */
export interface McpConnection {
  /** The list includes the searchable tools. */
  listTools(): Promise<readonly McpListedTool[]>;
  /** Every failure, an unknown tool included, is a result with `isError`. */
  callTool(name: string, args?: unknown): Promise<McpCallResult>;
  getPrompt(name: string, args?: unknown): Promise<McpPromptResult>;
  readResource(uri: string): Promise<McpResourceReadResult>;
  instructions(): Promise<string>;
  /** Reports each step of the gate. Show it only to admins, since it reveals hidden tools. */
  explain(name: string, args?: unknown): Promise<McpGateReport[]>;
  /** Only the admin panel uses this. */
  readonly views: McpViewHost;
}

export interface McpConnectOptions {
  /** A path. Default: `/mcp`. */
  endpoint?: string;
  via?: Actor['via'];
  /** The client's name in the audit trail. */
  client?: string;
  signal?: AbortSignal;
}

export interface McpFinding {
  level: 'error' | 'warning';
  /** A file, or a capability and its owner. */
  about: string;
  problem: string;
}

export interface McpHeldCall {
  id: string;
  tool: string;
  endpoint: string;
  userId: number;
  tokenName: string | null;
  args: unknown;
  change: unknown;
  createdAt: Date;
  expiresAt: Date;
}

export interface McpApprovals {
  pending(): Promise<McpHeldCall[]>;
  /** Says why a waiting call can no longer be approved, as when its token is revoked or its preview is outdated. */
  obstacle(id: string): Promise<string | undefined>;
  /** `admin` must be a person who signed in, never a token, and must hold `mcp:approve`. */
  decide(id: string, decision: 'approved' | 'rejected', admin: Caller): Promise<McpHeldCall>;
}

/** `strapi.ai.mcp`. Whatever registers, replaces or withdraws throws outside the register phase. */
export interface McpService {
  isEnabled(): boolean;
  isRunning(): boolean;
  readonly authorization: McpAuthorization;

  registerTool<Output extends McpSchema, Input extends McpSchema | undefined = undefined>(
    tool: McpToolDefinition<Input, Output>,
  ): void;
  registerTool<Inputs>(router: McpRouterDefinition<Inputs>): void;
  // TypeScript explains a mistake by the last overload, so the commonest form goes there.
  registerTool<
    Input extends McpSchemaOrShape | undefined = undefined,
    Output extends McpSchemaOrShape | undefined = undefined,
  >(
    tool: McpShortToolDefinition<Input, Output>,
  ): void;
  registerPrompt<Args extends McpSchema | undefined = undefined>(prompt: McpPromptDefinition<Args>): void;
  registerResource(resource: McpResourceDefinition): void;
  registerResourceTemplate(template: McpResourceTemplateDefinition): void;
  registerAction<Input extends McpSchemaOrShape | undefined = undefined>(action: McpActionDefinition<Input>): void;
  registerInstructions(...sections: McpInstructionSection[]): void;
  /** Makes these the whole list of the plugin, or app, that is registering. */
  replaceTools(tools: readonly McpAnyTool[]): void;
  withdrawTools(): void;
  replaceInstructions(sections: readonly McpInstructionSection[]): void;
  /** `read` runs on every request. When what it gives is not identical to the last time, schemas are resolved again. */
  varySchemasBy(read: () => unknown): void;

  /** Only the built-in plugin for change sets calls this. */
  useChangeSets(changeSets: McpChangeSets): void;

  /** Lists every tool, whoever may call it. */
  tools(): McpToolInfo[];
  /** Lists every tool, prompt and resource with its permissions. A router appears once for each action. */
  capabilities(): McpCapabilityInfo[];
  /** Lists the endpoints' paths. */
  endpoints(): string[];
  connect(caller: Caller, options?: McpConnectOptions): McpConnection;
  /** The call whose handler is running, for helpers that are not handed its context. */
  currentCall(): McpCallContext | undefined;
  readonly approvals: McpApprovals;
  /** Looks for faults in what the app and its plugins have registered. Ask after bootstrap. */
  check(): Promise<McpFinding[]>;
}

/** Issues bearer tokens of its own, which endpoints take beside admin tokens. */
export interface McpAuthorizer {
  /** Returns parameters for the `WWW-Authenticate` challenge of the endpoint at `path`. */
  challenge(path: string, host: string): string;
  authenticate(secret: string, path: string): Promise<Caller | undefined>;
}

export interface McpProtectedEndpoint {
  path: string;
  connectPermission: readonly string[];
}

/** An authorization server reaches the endpoints through this. */
export interface McpAuthorization {
  /** Lists the endpoints that the app does not authenticate itself. */
  endpoints(): McpProtectedEndpoint[];
  /** Call it in `bootstrap`. It replaces an earlier one. */
  use(authorizer: McpAuthorizer): void;
  /** Counts a request from an address, for all nodes together. Gives 0 while the rate allows it. */
  secondsToWait(name: string, request: { ip: string }, rate: McpRate): Promise<number>;
}
