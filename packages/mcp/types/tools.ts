import type { z } from 'zod';
import type { CallerUser } from '../../access/index.ts';
import type {
  Awaitable,
  McpCapabilityAccess,
  McpCapabilityAuth,
  McpCapabilityFields,
  McpInfer,
  McpJsonSchema,
  McpPermission,
  McpSchema,
  McpSchemaOrShape,
} from './capability.ts';
import type { McpApp, McpCallContext, McpHandlerContext, McpRequestContext } from './context.ts';
import type { McpInstructionsContext } from './definitions.ts';
import type { McpInputRequired, McpToolFailure, McpToolSuccess, McpWithMeta } from './results.ts';
import type { McpView } from './views.ts';

export type McpToolKind = 'read' | 'write' | 'publish';

export interface McpToolAnnotations {
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

export interface McpEffects {
  /** Default: a destructive write. */
  kind?: McpToolKind;
  /** The tool's change reaches the live site at once, without a draft. */
  liveWrite?: boolean;
  /** The tool changes no content, only something like an edit lease. */
  sessionOnly?: boolean;
  /** Set this if a rollback undoes all that the tool does. Only such writes run in an atomic script or a change set. */
  transactional?: boolean;
  /** The tool advertises the argument `changeSet`, and may run in a set. Its handler need not know of either. */
  changeSet?: boolean;
  /** A call starts a job and is answered at once. The handler then has no time limit but its own `timeoutMs`. */
  background?: boolean;
  annotations?: McpToolAnnotations;
}

/** A preview shows an approver what a call would do. With `changesNothing`, no approval is asked. */
export type McpPreview =
  | {
      change: unknown;
      /** An approval lapses when this is no longer what it was. */
      version?: string;
    }
  | { changesNothing: true };

export interface McpArgumentHooks<Args> {
  /** Further permissions that these arguments need. The caller must hold them all. */
  permissionsFor?: (args: Args) => readonly McpPermission[];
  /** A call of a `background` tool for which this gives true starts no job, and is answered with its result. */
  isQuick?: (args: Args, context: McpCallContext) => Awaitable<boolean>;
  /** This runs only when the call needs approval. It must write nothing. */
  preview?: (args: Args, context: McpCallContext) => Awaitable<McpPreview>;
}

export interface McpToolFields extends McpCapabilityFields {
  title?: string;
  description: string;
  /** The named actions that the handler runs. */
  dispatches?: readonly string[];
  /** `toolFilter` and instruction sections can read this. Clients never see it. */
  meta?: Record<string, unknown>;
  /** Clients get this in the list of tools. */
  _meta?: Record<string, unknown>;
  view?: McpView;
  timeoutMs?: number;
  /** True: found with `search_tools` instead of being listed. False: always listed. */
  searchable?: boolean;
  /** A tool that exists once for each content type names its type here, as the tool's name spells it. */
  perType?: string;
}

interface SingleToolFields<Input> extends McpToolFields, McpEffects, McpArgumentHooks<McpInfer<NoInfer<Input>>> {
  /** Approval rules can name this verb, such as "delete". */
  action?: string;
}

export type McpToolResult<Output = McpSchema> = McpToolSuccess<McpInfer<Output>> | McpToolFailure;
export type McpToolHandlerReturn<Output = McpSchema> = McpToolResult<Output>;

export type McpToolHandler<Input = McpSchema | undefined, Output = McpSchema> = (params: {
  args: McpInfer<Input>;
  extra: McpCallContext;
}) => Awaitable<McpToolResult<Output> | McpInputRequired>;

export type McpToolSchemaResolver<Schema> = (context: McpHandlerContext) => Awaitable<Schema>;

/** Strapi's form of a tool. */
export type McpToolDefinition<Input = McpSchema | undefined, Output = McpSchema> = SingleToolFields<Input> &
  McpCapabilityAccess & {
    resolveInputSchema?: McpToolSchemaResolver<Input>;
    resolveOutputSchema: McpToolSchemaResolver<Output>;
    createHandler: (strapi: McpApp, context: McpHandlerContext) => McpToolHandler<NoInfer<Input>, NoInfer<Output>>;
    /**
     * A promise that the schemas depend on nothing of the caller but `userAbility`. They are then resolved once for all
     * callers with equal permissions, and `createHandler` runs once a caller rather than once a call.
     */
    sharedSchemas?: boolean;
  };

type ShortResult<Output> = Output extends undefined
  ? unknown
  : McpInfer<Output> | McpWithMeta<McpInfer<Output>> | `Error:${string}` | McpToolFailure | McpInputRequired;

/** The short form of a tool. Its handler gives text or a value; text that starts with "Error:" is a failure. */
export type McpShortToolDefinition<Input = McpSchemaOrShape, Output = undefined> = SingleToolFields<Input> &
  McpCapabilityAccess & {
    inputSchema?: Input;
    outputSchema?: Output;
    handler: (args: McpInfer<NoInfer<Input>>, context: McpCallContext) => Awaitable<ShortResult<NoInfer<Output>>>;
  };

export interface McpRouterAction<Input = McpSchemaOrShape> extends McpEffects, McpArgumentHooks<McpInfer<Input>> {
  description: string;
  inputSchema?: Input;
  /** The caller must hold them all. With none, only super admins may take the action. */
  permissions?: readonly McpPermission[];
  handler: (args: McpInfer<Input>, context: McpCallContext) => unknown;
}

/** A router is one tool whose `action` argument chooses what it does. */
export interface McpRouterDefinition<Inputs = Record<string, McpSchemaOrShape>> extends McpToolFields {
  actions: { [Name in keyof Inputs]: McpRouterAction<Inputs[Name]> };
}

type AnyFunction = (...args: never[]) => unknown;

export type McpAnyTool = McpToolFields &
  ({ createHandler: AnyFunction } | { handler: AnyFunction } | { actions: object });

/** `toolFilter` and instruction sections get this. A router has the strongest kind of its actions. */
export interface McpToolInfo {
  readonly name: string;
  readonly title: string | undefined;
  readonly description: string;
  readonly owner: string;
  readonly domain: string;
  readonly kind: McpToolKind;
  readonly liveWrite: boolean;
  readonly sessionOnly: boolean;
  readonly perType: string | undefined;
  readonly hasView: boolean;
  readonly dispatches: readonly string[];
  readonly meta: Record<string, unknown>;
}

export interface McpFileToolUser extends CallerUser {
  /** The names of the user's roles, in lower case. */
  readonly teams: readonly string[];
  readonly isAuthenticated: boolean;
  /** The endpoint's `authenticate` option provides these. */
  readonly claims: Record<string, unknown>;
  readonly idpAccessToken: string | undefined;
}

export interface McpFileToolContext extends Pick<McpRequestContext, 'strapi' | 'documents' | 'userAbility'> {
  readonly user: McpFileToolUser;
  readonly config: McpInstructionsContext['config'];
  /** The origin of the request. */
  readonly baseUrl: string | undefined;
  /** The bearer token. */
  readonly accessToken: string | undefined;
  /** The JSON object in the request's `X-Mortise-Metadata` header. */
  readonly metadata: Record<string, unknown>;
  /** Reads text from the public folder, and from nowhere else. */
  readonly fs: { readFile(path: string): Promise<string> };
}

export type McpFileToolExtra = Pick<
  McpCallContext,
  | 'requestId'
  | 'sessionId'
  | 'authInfo'
  | 'requestInfo'
  | '_meta'
  | 'signal'
  | 'progress'
  | 'checkpoint'
  | 'saveCheckpoint'
>;

/** The default export of a tool file. Without `permissions`, `auth` or `devModeOnly` it needs `tool:<its name>`. */
export interface McpFileTool<Args = Record<string, unknown>, Result = unknown>
  extends Omit<McpToolFields, 'name' | 'isAvailable' | 'dispatches'>, McpEffects, McpArgumentHooks<Args> {
  inputSchema?: McpJsonSchema | z.ZodType<Args>;
  outputSchema?: McpJsonSchema | z.ZodType<unknown, Result>;
  annotations?: McpToolAnnotations & { readOnlyHint?: boolean };
  permissions?: readonly McpPermission[];
  auth?: McpCapabilityAuth;
  devModeOnly?: true;
  action?: string;
  isAvailable?: (context: McpFileToolContext) => Awaitable<boolean>;
  execute(args: Args, context: McpFileToolContext, extra: McpFileToolExtra): Awaitable<Result | McpWithMeta<Result>>;
}
