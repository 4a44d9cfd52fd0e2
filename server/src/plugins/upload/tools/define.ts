import type {
  Core,
  McpCallContext,
  McpContentBlock,
  McpEffects,
  McpPreview,
  McpToolResult,
  z,
} from 'mortise-cms/internal';
import { resultWithinLimit, type Row } from '../../../shared/result-size.ts';
import type { CallOptions } from '../access.ts';

export interface ToolCall {
  strapi: Core.Strapi;
  /** Holds each service to what the caller may do. */
  options: CallOptions;
  context: McpCallContext;
  /** Adds a block, such as an image, after the result's JSON. */
  show: (block: McpContentBlock) => void;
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
  const callOf = (context: McpCallContext, blocks: McpContentBlock[] = []): ToolCall => ({
    strapi,
    options: { user: context.user, guard: strapi.content.guardFor(context.userAbility, context.user.id) },
    context,
    show: (block) => void blocks.push(block),
  });

  async function handle(args: z.output<Input>, context: McpCallContext): Promise<McpToolResult<z.ZodObject>> {
    const blocks: McpContentBlock[] = [];
    const value = await run(args, callOf(context, blocks));
    const rows = ASSET_LISTS.flatMap((name) => (value[name] ?? []) as Row[]);
    const result = resultWithinLimit(strapi, value, rows, () => 'media_get_asset gives all of one asset.');
    result.content!.push(...blocks);
    return result;
  }

  strapi.ai.mcp.registerTool<z.ZodObject, z.ZodObject>({
    ...fields,
    domain: 'media',
    changeSet: true,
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
