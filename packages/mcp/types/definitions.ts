import type {
  Awaitable,
  McpCapabilityAccess,
  McpCapabilityFields,
  McpInfer,
  McpPermission,
  McpSchema,
  McpSchemaOrShape,
} from './capability.ts';
import type { McpApp, McpCallContext, McpRequestContext } from './context.ts';
import type {
  McpInputRequired,
  McpPromptResult,
  McpResourceListingMetadata,
  McpResourceReadResult,
} from './results.ts';
import type { McpToolInfo } from './tools.ts';

/** Suggests values for an argument from what has been typed so far, and from the other arguments. */
export type McpCompleter = (
  typed: string,
  context: McpRequestContext,
  others: Record<string, string>,
) => Awaitable<readonly string[]>;

type PromptReply = Awaitable<McpPromptResult | McpInputRequired>;
type ResourceReply = Awaitable<McpResourceReadResult | McpInputRequired>;

export type McpPromptCallback<Args> = Args extends undefined
  ? (extra: McpCallContext) => PromptReply
  : (args: McpInfer<Args>, extra: McpCallContext) => PromptReply;

export type McpPromptDefinition<Args = McpSchema | undefined> = McpCapabilityFields &
  McpCapabilityAccess & {
    title?: string;
    description: string;
    argsSchema?: Args;
    complete?: Record<string, McpCompleter>;
    createHandler: (strapi: McpApp) => McpPromptCallback<NoInfer<Args>>;
  };

export type McpResourceCallback = (uri: URL, extra: McpCallContext) => ResourceReply;

export type McpResourceDefinition = McpCapabilityFields &
  McpCapabilityAccess & {
    uri: string;
    metadata: McpResourceListingMetadata;
    createHandler: (strapi: McpApp) => McpResourceCallback;
  };

export type McpResourceTemplateCallback = (
  uri: URL,
  variables: Record<string, string | string[]>,
  extra: McpCallContext,
) => ResourceReply;

export type McpResourceTemplateDefinition = McpCapabilityFields &
  McpCapabilityAccess & {
    /** An RFC 6570 template, such as `shop://products/{id}`. */
    uriTemplate: string;
    metadata: McpResourceListingMetadata;
    complete?: Record<string, McpCompleter>;
    createHandler: (strapi: McpApp) => McpResourceTemplateCallback;
  };

export interface McpInstructionsContext extends McpRequestContext {
  /** The tools that this caller can use. A searchable one is not in their list. */
  readonly tools: readonly (McpToolInfo & { readonly isSearchable: boolean })[];
  readonly config: { get<Value = unknown>(path: string, fallback?: Value): Value };
}

export interface McpInstructionSection {
  id: string;
  /** Built-in sections use 0 to 100. Default: 200. */
  order?: number;
  title?: string;
  /** Names or globs. The section is left out unless the caller can use one of them. */
  requiresTools?: readonly string[];
  /** An empty body leaves the section out. */
  body: string | ((context: McpInstructionsContext) => Awaitable<string>);
  override?: boolean;
}

/** A front end should fetch these tags and paths again. */
export interface McpRevalidation {
  action: string;
  tags: string[];
  paths: string[];
}

export interface McpActionContext extends McpRequestContext {
  /** Reports cache tags and paths that the action touched. They are announced once its changes are committed. */
  readonly revalidate: (touched: { tags?: readonly string[]; paths?: readonly string[] }) => void;
}

/** Handlers run an action as their caller, and it has permissions of its own. */
export interface McpActionDefinition<Input = McpSchemaOrShape> {
  name: string;
  /** The caller must hold them all. */
  permissions: readonly McpPermission[];
  inputSchema?: Input;
  handler: (input: McpInfer<NoInfer<Input>>, context: McpActionContext) => unknown;
  override?: boolean;
}
