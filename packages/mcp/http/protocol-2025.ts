import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  InitializeRequestParamsSchema,
  LATEST_PROTOCOL_VERSION,
  SetLevelRequestParamsSchema,
  SubscribeRequestParamsSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
  type JSONRPCResponse,
  type LoggingLevel,
  type Result,
} from '@modelcontextprotocol/sdk/types.js';
import { LRUCache } from 'lru-cache';
import { isRecord, remember, type Logger } from '../../utils/index.ts';
import type { Cancellation } from '../dispatch/cancellation.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { renderInstructions } from '../dispatch/instructions.ts';
import { CAPABILITIES, METHODS, toRpcError, withParams, withRpcErrors, type Method } from '../dispatch/methods.ts';
import type { CallOptions } from '../dispatch/tool-call.ts';
import { ToolList } from '../dispatch/tool-list.ts';
import { RPC, RpcError, toFailure } from '../failures.ts';
import { ANONYMOUS, callerKey } from '../gate/permissions.ts';
import { Reply } from '../results.ts';
import type { ParsedRequest, ProtocolAdapter } from './parsed-request.ts';
import { errorMessage, HttpError, Responder, type Chunks } from './responder.ts';
import { SharedTransport } from './shared-transport.ts';
import { callAsTask, TASK_METHODS, TASKS_CAPABILITY } from './tasks-2025.ts';

const MAX_LABEL = 200;
/** These are most of all requests, and the SDK's server would add nothing to them but time. */
const DIRECT_METHODS = new Set(['tools/call', 'tools/list']);

interface Message {
  id?: string | number;
  method?: string;
  params?: Record<string, unknown>;
}

interface Job {
  post: ParsedRequest;
  message: Message;
  client: string;
  responder: Responder;
}

/** A client sends these settings once, so only the node that got them knows them. Other nodes use the defaults. */
interface ClientState {
  name?: string;
  logLevel?: LoggingLevel;
}

function isMessage(value: unknown): value is Message {
  if (!isRecord(value) || value.jsonrpc !== '2.0') return false;
  const { id, method, params } = value;
  if (method === undefined) return 'result' in value || 'error' in value;
  const hasGoodId = id === undefined || typeof id === 'string' || Number.isSafeInteger(id);
  return typeof method === 'string' && hasGoodId && (params === undefined || isRecord(params));
}

/** There are no sessions, so clients are told apart by caller and user agent. */
function clientOf({ ctx, callerCtx: { caller } }: ParsedRequest): string {
  return `${caller === ANONYMOUS ? ctx.ip : callerKey(caller)} ${ctx.get('user-agent').slice(0, MAX_LABEL)}`;
}

function serialise(id: Message['id'], response: JSONRPCResponse, log: Logger): Chunks {
  if ('error' in response) return [errorMessage(id, response.error)];
  const head = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`;
  const result: object = response.result;
  try {
    return [head, ...(result instanceof ToolList ? result.chunks : Reply.serialise(result)), '}'];
  } catch (error) {
    return [errorMessage(id, { code: RPC.internal, message: toFailure(error, log, 'Sending the result').message })];
  }
}

/** The 2026-07-28 revision dropped these methods. */
function sessionMethods({ settings, catalog }: Endpoint, state: ClientState): Record<string, Method> {
  // No update is ever pushed without a session, which the capabilities say. Some clients ask all the same.
  const subscription = withParams(SubscribeRequestParamsSchema, async () => ({}));
  return {
    initialize: withParams(InitializeRequestParamsSchema, async (callerCtx, { protocolVersion: asked, clientInfo }) => {
      state.name = clientInfo.name.slice(0, MAX_LABEL);
      return {
        protocolVersion: SUPPORTED_PROTOCOL_VERSIONS.includes(asked) ? asked : LATEST_PROTOCOL_VERSION,
        capabilities: { ...CAPABILITIES, ...(catalog.hasBackgroundTools && TASKS_CAPABILITY) },
        serverInfo: settings.serverInfo,
        instructions: (await renderInstructions(callerCtx)) || undefined,
      };
    }),
    'logging/setLevel': withParams(SetLevelRequestParamsSchema, async (_callerCtx, { level }) => {
      state.logLevel = level;
      return {};
    }),
    'resources/subscribe': subscription,
    'resources/unsubscribe': subscription,
    ...(catalog.hasBackgroundTools && TASK_METHODS),
  };
}

const find = (methods: Record<string, Method>, name: string): Method | undefined =>
  Object.hasOwn(methods, name) ? methods[name] : undefined;

/** Serves the 2025 revisions with one stateless server from version 1 of the SDK. */
export async function createAdapter2025(endpoint: Endpoint): Promise<ProtocolAdapter> {
  const clients = new LRUCache<string, ClientState>({ max: 5000 });
  const transport = new SharedTransport<Job>();
  const server = new Server(endpoint.settings.serverInfo);
  server.removeRequestHandler('initialize');

  function run(
    { post, message, client, responder }: Job,
    stop: Pick<CallOptions, 'signal' | 'cancellation'>,
  ): Promise<object> {
    const { id, method: name = '', params } = message;
    const state = remember(clients, client, () => ({}));
    const isTask = name === 'tools/call' && isRecord(params?.task) && endpoint.catalog.hasBackgroundTools;
    const method = isTask ? callAsTask : (find(METHODS, name) ?? find(sessionMethods(endpoint, state), name));
    if (!method) throw new RpcError(RPC.methodNotFound, 'Method not found');
    return method(post.callerCtx, params, {
      client: state.name ?? post.ctx.req.headers['user-agent'],
      signal: stop.signal,
      cancellation: stop.cancellation,
      requestId: id,
      requestBytes: post.bytes,
      meta: isRecord(params?._meta) ? params._meta : undefined,
      logLevel: state.logLevel ?? 'info',
      notify: responder.notify,
    });
  }

  async function answerDirectly(job: Job, cancellation: Cancellation): Promise<JSONRPCResponse> {
    const id = job.message.id!;
    try {
      return { jsonrpc: '2.0', id, result: (await run(job, { cancellation })) as Result };
    } catch (error) {
      const { code, message, data } = toRpcError(job.post.callerCtx, error);
      return { jsonrpc: '2.0', id, error: { code, message, data } };
    }
  }

  // Unlike a handler that is set by method, this one's result is not parsed again.
  server.fallbackRequestHandler = ({ id }, { signal }) => {
    const job = transport.job(id);
    if (!job) throw new RpcError(RPC.refused, 'The request was cancelled.');
    return withRpcErrors(job.post.callerCtx, () => run(job, { signal })) as Promise<Result>;
  };
  await server.connect(transport);

  async function answer(job: Job): Promise<Chunks | undefined> {
    const { id, method, params } = job.message;
    if (method === 'notifications/cancelled')
      transport.cancel(({ client, message }) => client === job.client && message.id === params?.requestId);
    if (id === undefined || method === undefined) return undefined;
    const response = await (DIRECT_METHODS.has(method)
      ? transport.requestDirectly(job, answerDirectly)
      : transport.request(method, job));
    return response && serialise(id, response, endpoint.host.log);
  }

  return {
    async serve(post) {
      const isBatch = Array.isArray(post.body);
      const messages: unknown[] = Array.isArray(post.body) ? post.body : [post.body];
      if (!messages.every(isMessage))
        throw new HttpError(400, 'The body is not a JSON-RPC 2.0 message.', { code: RPC.invalidRequest });
      const responder = new Responder(post.ctx.res);
      const client = clientOf(post);
      const answers: Chunks[] = [];
      for (const message of messages) {
        const chunks = await answer({ post, message, client, responder });
        if (chunks) answers.push(chunks);
      }
      responder.finish(answers, isBatch);
    },
    close: () => server.close(),
  };
}
