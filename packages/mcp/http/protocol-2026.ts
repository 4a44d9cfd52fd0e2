import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import {
  classifyInboundRequest,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  createMcpHandler,
  createRequestStateCodec,
  LOG_LEVEL_META_KEY,
  Server,
  SERVER_INFO_META_KEY,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { declaresTasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { isRecord } from '../../utils/index.ts';
import { JobStarted } from '../background/tool-jobs.ts';
import { Cancellation } from '../dispatch/cancellation.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { renderInstructions } from '../dispatch/instructions.ts';
import { CAPABILITIES, METHODS, withRpcErrors } from '../dispatch/methods.ts';
import { callTool, type CallOptions } from '../dispatch/tool-call.ts';
import { ToolList } from '../dispatch/tool-list.ts';
import { VALID_MINUTES } from '../gate/held-calls.ts';
import { callerKey } from '../gate/permissions.ts';
import { InputRequired, Reply } from '../results.ts';
import type { McpCallResult } from '../types/index.ts';
import type { ParsedRequest, ProtocolAdapter } from './parsed-request.ts';
import { Responder } from './responder.ts';
import { serveTasks, TASKS_CAPABILITY, toTask } from './tasks-2026.ts';

type MethodName = keyof typeof METHODS;
type Message = { method: string; params?: Record<string, unknown> };
type PlainCall = { id: string | number; params: { name: string; arguments?: unknown; _meta: Record<string, unknown> } };

/** The SDK answers this request. `outcome` is set if the call has run, and only its answer is left to write. */
interface Exchange {
  post: ParsedRequest;
  outcome: Promise<object> | undefined;
}

const REVISION = '2026-07-28';
const PLAIN_PARAMS = new Set(['name', 'arguments', '_meta']);

const WITH_TASKS = { ...CAPABILITIES, ...TASKS_CAPABILITY };

type Channel = Pick<
  CallOptions,
  'signal' | 'cancellation' | 'requestId' | 'notify' | 'inputResponses' | 'requestState'
>;

function toCallOptions({ ctx, bytes }: ParsedRequest, meta: Record<string, unknown>, channel: Channel): CallOptions {
  const info = meta[CLIENT_INFO_META_KEY];
  return {
    client: isRecord(info) ? String(info.name) : ctx.req.headers['user-agent'],
    requestBytes: bytes,
    meta,
    logLevel: meta[LOG_LEVEL_META_KEY] as CallOptions['logLevel'],
    clientCapabilities: meta[CLIENT_CAPABILITIES_META_KEY] as CallOptions['clientCapabilities'],
    ...channel,
  };
}

function runMethod(post: ParsedRequest, { method, params }: Message, { mcpReq }: ServerContext): Promise<object> {
  const options = toCallOptions(
    post,
    { ...mcpReq._meta, ...mcpReq.envelope },
    {
      signal: mcpReq.signal,
      requestId: mcpReq.id,
      // It fails only when the client has gone, which the signal reports.
      notify: (method, params) => void mcpReq.notify({ method, params }).catch(() => {}),
      inputResponses: mcpReq.inputResponses,
      requestState: mcpReq.requestState<{ state?: unknown }>()?.state,
    },
  );
  return METHODS[method as MethodName](post.callerCtx, params, options);
}

/**
 * Says whether a request is a first call of a known tool, whose headers repeat its body exactly and whose envelope the
 * SDK accepts. The SDK's handler gets any other request, so each refusal is its own.
 */
function isPlainCall({ ctx, body, callerCtx }: ParsedRequest): boolean {
  if (!isRecord(body) || body.method !== 'tools/call' || !isRecord(body.params)) return false;
  const { headers } = ctx.req;
  const { name, arguments: args = {} } = body.params;
  if (headers['mcp-protocol-version'] !== REVISION || headers['mcp-method'] !== body.method) return false;
  if (headers['mcp-name'] !== name || !callerCtx.endpoint.catalog.tools.has(name as string)) return false;
  if (!isRecord(args) || !Object.keys(body.params).every((key) => PLAIN_PARAMS.has(key))) return false;
  const route = classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader: REVISION, body });
  return route.kind === 'modern' && route.messageKind === 'request';
}

function serialise({ body, callerCtx }: ParsedRequest, result: McpCallResult): string[] {
  const _meta = { [SERVER_INFO_META_KEY]: callerCtx.endpoint.settings.serverInfo, ...result._meta };
  const head = `{"jsonrpc":"2.0","id":${JSON.stringify((body as PlainCall).id)},"result":`;
  return [head, ...Reply.serialise(result, { resultType: 'complete', _meta }), '}'];
}

async function createServer({ post, outcome }: Exchange, key: string): Promise<Server> {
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
    const result = await (outcome ?? runMethod(post, request, context));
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

/**
 * Serves 2026-07-28 with version 2 of the SDK. Its server holds client state, so each request gets its own. That costs
 * more than most tools do, so a plain call with a plain result is answered without one.
 */
export async function createAdapter2026({ host }: Endpoint): Promise<ProtocolAdapter> {
  const exchanges = new WeakMap<Request, Exchange>();
  let key: string | undefined;
  const readKey = async (): Promise<string> => {
    const sql = `select secret from mortise_mcp_keys where purpose = 'request-state'`;
    return ((await host.db.select<{ secret: string }>(sql)) as [{ secret: string }])[0].secret;
  };
  const handler = createMcpHandler(
    async ({ requestInfo }) => createServer(exchanges.get(requestInfo as Request)!, (key ??= await readKey())),
    { legacy: 'reject', onerror: (error) => host.log.debug('An MCP request was refused', error) },
  );

  function askSdk(exchange: Exchange, signal: AbortSignal): Promise<Response> {
    const { http, body } = exchange.post;
    const request = new Request(http.url, { method: 'POST', headers: http.headers as Record<string, string>, signal });
    exchanges.set(request, exchange);
    return handler.fetch(request, { parsedBody: body });
  }

  async function servePlainCall(post: ParsedRequest, cancellation: Cancellation): Promise<void> {
    const { id, params } = post.body as PlainCall;
    const responder = new Responder(post.ctx.res);
    const options = toCallOptions(post, params._meta, { cancellation, requestId: id, notify: responder.notify });
    const outcome = callTool(post.callerCtx, params.name, params.arguments, options);
    const result = await outcome.catch(() => undefined);
    if (result && !(result instanceof InputRequired || result instanceof JobStarted))
      return responder.finish([serialise(post, result)], false);
    // The SDK checks a question against the client's capabilities, and writes tasks and errors.
    const response = await askSdk({ post, outcome }, cancellation.signal);
    if (post.ctx.res.headersSent) responder.finish([[await response.text()]], false);
    else await sendResponse(response, post);
  }

  return {
    async serve(post) {
      const { res } = post.ctx;
      // In this revision a client cancels by hanging up.
      const hangUp = new Cancellation();
      res.once('close', () => res.writableFinished || hangUp.cancel());
      if (isPlainCall(post)) await servePlainCall(post, hangUp);
      else await sendResponse(await askSdk({ post, outcome: undefined }, hangUp.signal), post);
    },
    close: () => handler.close(),
  };
}
