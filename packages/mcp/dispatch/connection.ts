import type { Caller } from '../../access/index.ts';
import { errors } from '../../utils/index.ts';
import { explain } from '../gate/explain.ts';
import type { McpConnection, McpConnectOptions, McpPromptResult, McpResourceReadResult } from '../types/index.ts';
import { viewHost } from '../views/host.ts';
import { CallerContext } from './caller-context.ts';
import type { Endpoint } from './endpoint.ts';
import { renderInstructions } from './instructions.ts';
import { getPrompt, readResource } from './prompts-and-resources.ts';
import { callToolInProcess } from './tool-call.ts';
import { listEveryTool } from './tool-list.ts';

export function connect(
  endpoint: Endpoint,
  caller: Caller,
  { via = 'mcp', client, signal }: McpConnectOptions,
): McpConnection {
  const { path, extra } = endpoint.settings;
  const lacking = endpoint.missingConnectPermission(caller);
  const refusal = lacking && `Connecting to ${path} needs the permission ${lacking}, which the caller lacks.`;
  const options = { client, signal };

  async function callerCtx(): Promise<CallerContext> {
    if (refusal) throw new errors.ForbiddenError(refusal);
    await endpoint.refresh();
    return new CallerContext(endpoint, caller, { via, extra: typeof extra === 'object' ? extra : {} });
  }

  return {
    listTools: async () => listEveryTool(await callerCtx()),
    callTool: async (name, args) => callToolInProcess(await callerCtx(), name, args, options),
    getPrompt: async (name, args) => (await getPrompt(await callerCtx(), name, args, options)) as McpPromptResult,
    readResource: async (uri) => (await readResource(await callerCtx(), uri, options)) as McpResourceReadResult,
    instructions: async () => renderInstructions(await callerCtx()),
    views: viewHost(callerCtx, options),
    async explain(name, args) {
      if (refusal) return [{ steps: [{ step: 'connect', passed: false, reason: refusal }], allowed: false }];
      return explain(await callerCtx(), name, args);
    },
  };
}
