import type {
  ContentBlock,
  GetPromptResult,
  PromptMessage,
  ReadResourceResult,
  Resource,
  Tool,
} from '@modelcontextprotocol/sdk/types.js';

export type McpContentBlock = ContentBlock;
export type McpPromptMessage = PromptMessage;
export type McpPromptResult = GetPromptResult;
export type McpResourceReadResult = ReadResourceResult;
export type McpResourceListingMetadata = Omit<Resource, 'name' | 'uri'>;
export type McpListedTool = Tool;

export interface McpToolSuccess<Structured = Record<string, unknown>> {
  /** Default: `structuredContent` as JSON text. */
  content?: McpContentBlock[];
  structuredContent: Structured;
  isError?: false;
  _meta?: Record<string, unknown>;
}

export interface McpToolFailure {
  content: McpContentBlock[];
  structuredContent?: never;
  isError: true;
  _meta?: Record<string, unknown>;
}

export interface McpCallResult {
  content: McpContentBlock[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

/** `ai.mcp.withMeta` makes this from what a short-form handler or a file tool would return. */
export interface McpWithMeta<Value> {
  readonly value: Value;
  readonly _meta: Record<string, unknown>;
}

export interface McpInputRequest {
  method: 'elicitation/create' | 'sampling/createMessage' | 'roots/list';
  params?: Record<string, unknown>;
}

/** Asks the client for something. It answers by making the same request again. */
export interface McpInputRequired {
  resultType: 'input_required';
  inputRequests: Record<string, McpInputRequest>;
  /** Any JSON comes back as `requestState`. The client can read it but not change it. */
  state?: unknown;
}
