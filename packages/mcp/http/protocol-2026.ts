import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  createMcpHandler,
  createRequestStateCodec,
  LOG_LEVEL_META_KEY,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { declaresTasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { isRecord } from '../../utils/index.ts';
import { JobStarted } from '../background/tool-jobs.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { renderInstructions } from '../dispatch/instructions.ts';
import { CAPABILITIES, METHODS, withRpcErrors } from '../dispatch/methods.ts';
import type { CallOptions } from '../dispatch/tool-call.ts';
import { ToolList } from '../dispatch/tool-list.ts';
import { VALID_MINUTES } from '../gate/held-calls.ts';
import { callerKey } from '../gate/permissions.ts';
import { InputRequired } from '../results.ts';
import type { ParsedRequest, ProtocolAdapter } from './parsed-request.ts';
import { serveTasks, TASKS_CAPABILITY, toTask } from './tasks-2026.ts';

type MethodName = keyof typeof METHODS;
type Message = { method: string; params?: Record<string, unknown> };

const WITH_TASKS = { ...CAPABILITIES, ...TASKS_CAPABILITY };

function toCallOptions({ ctx, bytes }: ParsedRequest, { mcpReq }: ServerContext): CallOptions {
  const meta: Record<string, unknown> = { ...mcpReq._meta, ...mcpReq.envelope };
  const info = meta[CLIENT_INFO_META_KEY];
  return {
    client: isRecord(info) ? String(info.name) : ctx.req.headers['user-agent'],
    signal: mcpReq.signal,
    requestId: mcpReq.id,
    requestBytes: bytes,
    meta,
    logLevel: meta[LOG_LEVEL_META_KEY] as CallOptions['logLevel'],
    // It fails only when the client has gone, which the signal reports.
    notify: (method, params) => void mcpReq.notify({ method, params }).catch(() => {}),
    clientCapabilities: meta[CLIENT_CAPABILITIES_META_KEY] as CallOptions['clientCapabilities'],
    inputResponses: mcpReq.inputResponses,
    requestState: mcpReq.requestState<{ state?: unknown }>()?.state,
  };
}

async function createServer(post: ParsedRequest, key: string): Promise<Server> {
  const { callerCtx } = post;
  const { method, params } = post.body as Message;
  const codec = createRequestStateCodec({
    key,
    ttlSeconds: VALID_MINUTES * 60,
    bind: () => JSON.stringify([callerKey(callerCtx.caller), method, params?.name ?? params?.uri]),
  });
  const { hasBackgroundTools } = callerCtx.endpoint.catalog;
  const server = new Server(callerCtx.endpoint.settings.serverInfo, {
    capabilities: hasBackgroundTools ? WITH_TASKS : CAPABILITIES,
    instructions:
      method === 'server/discover' ? await withRpcErrors(callerCtx, () => renderInstructions(callerCtx)) : undefined,
    requestState: { verify: (state, context) => codec.verify(state, context) },
  });
  if (hasBackgroundTools && method.startsWith('tasks/')) serveTasks(server, callerCtx);
  if (!Object.hasOwn(METHODS, method)) return server;

  const answer = async (request: Message, context: ServerContext): Promise<object> => {
    const result = await METHODS[method as MethodName](callerCtx, request.params, toCallOptions(post, context));
    if (result instanceof ToolList) return { tools: result.tools };
    if (result instanceof JobStarted && declaresTasksExtension(context))
      return { resultType: 'task', ...toTask(result.job) };
    if (!(result instanceof InputRequired)) return { ...result };
    const { resultType, inputRequests, state } = result;
    return {
      resultType,
      inputRequests,
      ...(state !== undefined && { requestState: await codec.mint({ state }, context) }),
    };
  };
  server.setRequestHandler(
    method as MethodName,
    (request, context) => withRpcErrors(callerCtx, () => answer(request, context)) as never,
  );
  return server;
}

async function sendResponse(response: Response, { ctx: { res } }: ParsedRequest): Promise<void> {
  const headers = Object.fromEntries(response.headers);
  if (response.body && headers['content-type']?.includes('event-stream')) {
    res.writeHead(response.status, headers);
    // It fails only when the client has gone.
    return pipeline(Readable.fromWeb(response.body as ReadableStream), res).catch(() => {});
  }
  const body = Buffer.from(await response.arrayBuffer());
  res.writeHead(response.status, { ...headers, 'content-length': body.length }).end(body);
}

/** Serves 2026-07-28 with version 2 of the SDK. Its server holds client state, so each request gets its own. */
export async function createAdapter2026({ host }: Endpoint): Promise<ProtocolAdapter> {
  const posts = new WeakMap<Request, ParsedRequest>();
  let key: string | undefined;
  const readKey = async (): Promise<string> => {
    const sql = `select secret from mortise_mcp_keys where purpose = 'request-state'`;
    return ((await host.db.select<{ secret: string }>(sql)) as [{ secret: string }])[0].secret;
  };
  const handler = createMcpHandler(
    async ({ requestInfo }) =>
      createServer(posts.get(requestInfo as Request) as ParsedRequest, (key ??= await readKey())),
    { legacy: 'reject', onerror: (error) => host.log.debug('An MCP request was refused', error) },
  );

  return {
    async serve(post) {
      const { res } = post.ctx;
      // In this revision a client cancels by hanging up.
      const hangUp = new AbortController();
      res.once('close', () => res.writableFinished || hangUp.abort());
      const headers = post.http.headers as Record<string, string>;
      const request = new Request(post.http.url, { method: 'POST', headers, signal: hangUp.signal });
      posts.set(request, post);
      await sendResponse(await handler.fetch(request, { parsedBody: post.body }), post);
    },
    close: () => handler.close(),
  };
}
