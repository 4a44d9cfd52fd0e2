import { CompleteRequestParamsSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { RPC, RpcError, toFailure } from '../failures.ts';
import { describeIssues } from '../schemas/issues.ts';
import type { CallerContext } from './caller-context.ts';
import {
  complete,
  getPrompt,
  listPrompts,
  listResources,
  listResourceTemplates,
  readResource,
} from './prompts-and-resources.ts';
import { callTool, type CallOptions } from './tool-call.ts';
import { listTools } from './tool-list.ts';

export type Method = (callerCtx: CallerContext, params: unknown, options: CallOptions) => Promise<object>;

export const CAPABILITIES = { tools: {}, prompts: {}, resources: {}, completions: {}, logging: {} };

export function withParams<Params>(
  schema: z.ZodType<Params>,
  method: (callerCtx: CallerContext, params: Params, options: CallOptions) => Promise<object>,
): Method {
  return (callerCtx, params = {}, options) => {
    const { data, error } = schema.safeParse(params);
    if (error) throw new RpcError(RPC.invalidParams, `Invalid params. ${describeIssues(error.issues, params, {})}`);
    return method(callerCtx, data, options);
  };
}

const named = z.object({ name: z.string(), arguments: z.unknown().optional() });

/** Every revision of the protocol has these methods. */
export const METHODS = {
  'tools/list': listTools,
  'tools/call': withParams(named, (callerCtx, params, options) =>
    callTool(callerCtx, params.name, params.arguments, options),
  ),
  'prompts/list': listPrompts,
  'prompts/get': withParams(named, (callerCtx, params, options) =>
    getPrompt(callerCtx, params.name, params.arguments, options),
  ),
  'resources/list': listResources,
  'resources/templates/list': listResourceTemplates,
  'resources/read': withParams(z.object({ uri: z.string() }), (callerCtx, { uri }, options) =>
    readResource(callerCtx, uri, options),
  ),
  'completion/complete': withParams(CompleteRequestParamsSchema, complete),
} satisfies Record<string, Method>;

export const toRpcError = (callerCtx: CallerContext, error: unknown): RpcError =>
  error instanceof RpcError
    ? error
    : new RpcError(RPC.internal, toFailure(error, callerCtx.endpoint.host.log, 'The request').message);

/** The SDKs send a thrown error's message as it is, so nothing may reach them but an `RpcError`. */
export async function withRpcErrors<Result>(callerCtx: CallerContext, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw toRpcError(callerCtx, error);
  }
}
