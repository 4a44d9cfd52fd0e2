// This is CommonJS so that jest can load it in either mode. The app runs in another process, as its loader hooks
// Node's module system, which jest replaces.
import type { ChildProcess } from 'node:child_process';
import type { McpCallResult, McpConnection } from '../mortise/index.ts';
import type { Operations, Reply, Request, TestApp, TestAppOptions, TestCaller, TestCallerOptions } from './types.ts';

const { fork } = require('node:child_process') as typeof import('node:child_process');
const path = require('node:path') as typeof import('node:path');

type Ask = <Name extends keyof Operations>(
  operation: Name,
  ...args: Parameters<Operations[Name]>
) => Promise<Awaited<ReturnType<Operations[Name]>>>;

const MCP_METHODS: (keyof McpConnection)[] = [
  'listTools',
  'callTool',
  'getPrompt',
  'readResource',
  'instructions',
  'explain',
];

/** Copies a message into jest's realm, because `toStrictEqual` also compares prototypes. */
function copyToThisRealm(value: unknown): unknown {
  if (Array.isArray(value)) return Array.from(value, copyToThisRealm);
  const kind = Object.prototype.toString.call(value);
  if (kind === '[object Date]') return new Date(value as Date);
  if (kind !== '[object Object]') return value;
  return Object.fromEntries(Object.entries(value as object).map(([key, inner]) => [key, copyToThisRealm(inner)]));
}

/** The process keeps the tests alive only while it owes an answer, so a forgotten `stop` does not hang them. */
function channelTo(child: ChildProcess): Ask {
  const waiting = new Map<number, (reply: Reply) => void>();
  let lastId = 0;
  child.on('message', (reply: Reply) => waiting.get(reply.id)?.(reply));
  child.on('exit', (code, signal) => {
    const error = { name: 'Error', message: `The test app ended (${signal ?? code}) before it answered.` };
    for (const [id, settle] of waiting) settle({ id, error });
  });
  child.unref();
  return async (operation, ...args) => {
    if (!child.connected) throw new Error('The test app has stopped.');
    const id = ++lastId;
    child.send({ id, operation, args } satisfies Request);
    child.ref();
    child.channel?.ref();
    const { value, error } = await new Promise<Reply>((settle) => waiting.set(id, settle));
    waiting.delete(id);
    if (waiting.size === 0 && child.connected) {
      child.unref();
      child.channel?.unref();
    }
    if (error) throw Object.assign(new Error(error.message), copyToThisRealm(error));
    return copyToThisRealm(value) as never;
  };
}

/** Makes a proxy for a remote object. It has no `then`, or awaiting it would never end. */
const remote = (call: (method: string, args: unknown[]) => Promise<unknown>): never =>
  new Proxy(
    {},
    {
      get: (_target, method) =>
        typeof method === 'string' && method !== 'then' ? (...args: unknown[]) => call(method, args) : undefined,
    },
  ) as never;

function valueOf({ content, structuredContent, isError }: McpCallResult): never {
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  if (isError) throw new Error(text);
  return (structuredContent ?? text) as never;
}

async function connect(ask: Ask, options: TestCallerOptions): Promise<TestCaller> {
  const issued = await ask('issue', options);
  const connection = Object.fromEntries(
    MCP_METHODS.map((method) => [
      method,
      (...args: unknown[]) => ask('mcp', issued.token, options.endpoint, method, args),
    ]),
  ) as unknown as McpConnection;
  const call: TestCaller['call'] = async (name, args) => valueOf(await connection.callTool(name, args));
  async function waitForJob(jobId: string): Promise<never> {
    for (;;) {
      const job = await call<{ state: string; result: never; error?: string }>('job_status', { jobId, wait: 30 });
      if (job.state === 'done') return job.result;
      if (job.state === 'failed' || job.state === 'cancelled') throw new Error(job.error ?? 'The job was cancelled.');
    }
  }
  return { ...issued, ...connection, call, waitForJob };
}

async function startTestApp(options: TestAppOptions = {}): Promise<TestApp> {
  const child = fork(path.join(__dirname, 'worker.js'), {
    env: { ...process.env, NODE_ENV: 'test', ...options.env },
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const ended = new Promise((done) => child.once('exit', done));
  const ask = channelTo(child);
  const stop = async (): Promise<void> => {
    child.ref();
    if (child.connected) child.disconnect();
    await ended;
  };
  try {
    return {
      url: await ask('start', options),
      documents: (uid: string) => remote((method, args) => ask('documents', uid, method, args)),
      service: (uid) => remote((method, args) => ask('service', uid, method, args)),
      invoke: (method, ...args) => ask('invoke', method, args) as never,
      connect: (caller = {}) => connect(ask, caller),
      async restartJobs() {
        await ask('invoke', 'jobs.stop', []);
        await ask('invoke', 'jobs.start', []);
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

module.exports = { startTestApp };
