import type { Core, McpCallContext, McpEffects, McpPreview, McpToolResult, z } from 'mortise-cms/internal';
import { resultWithinLimit, type Row } from '../../../shared/result-size.ts';
import type { CallOptions } from '../access.ts';

export interface ToolCall {
  strapi: Core.Strapi;
  /** Holds each service to what the caller may do. */
  options: CallOptions;
  signal: AbortSignal;
}

export interface MediaTool<Input extends z.ZodObject> extends McpEffects {
  name: string;
  title: string;
  description: string;
  permissions: string[];
  action?: string;
  timeoutMs?: number;
  input: Input;
  output: z.ZodObject;
  run: (args: z.output<Input>, call: ToolCall) => Promise<Row>;
  /** An admin is asked to approve this text. */
  preview?: (args: z.output<Input>, call: ToolCall) => Promise<McpPreview>;
}

/** Media has no drafts, so each write is live at once. */
export const ADDS: McpEffects = { kind: 'write', liveWrite: true, annotations: { destructiveHint: false } };
export const CHANGES: McpEffects = {
  kind: 'write',
  liveWrite: true,
  transactional: true,
  annotations: { idempotentHint: true },
};

const ASSET_LISTS = ['results', 'moved', 'deleted', 'assets'];

export function registerMediaTool<Input extends z.ZodObject>(strapi: Core.Strapi, tool: MediaTool<Input>): void {
  const { input, output, run, preview, ...fields } = tool;
  const callOf = ({ userAbility, user, signal }: McpCallContext): ToolCall => ({
    strapi,
    options: { guard: strapi.content.guardFor(userAbility, user.id) },
    signal,
  });

  async function handle(args: z.output<Input>, context: McpCallContext): Promise<McpToolResult<z.ZodObject>> {
    const value = await run(args, callOf(context));
    const rows = ASSET_LISTS.flatMap((name) => (value[name] ?? []) as Row[]);
    return resultWithinLimit(strapi, value, rows, () => 'media_get_asset gives all of one asset.');
  }

  strapi.ai.mcp.registerTool<z.ZodObject, z.ZodObject>({
    ...fields,
    domain: 'media',
    sharedSchemas: true,
    resolveInputSchema: () => input,
    resolveOutputSchema: () => output.loose(),
    preview: preview && ((args, context) => preview(args as z.output<Input>, callOf(context))),
    createHandler:
      () =>
      ({ args, extra }) =>
        handle(args as z.output<Input>, extra),
  });
}
