// This is the test app's process. It answers the requests of client.cts, and cleans up on disconnect.
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import type { Core } from '../mortise/index.ts';
import { TemporaryStorage } from './temporary-storage.ts';
import type { Operations, Reply, Request } from './types.ts';

// `require` reads Mortise's hundreds of ES modules faster than `import` does.
const { createMortise } = createRequire(import.meta.url)('../mortise/index.js') as typeof import('../mortise/index.ts');

let storage: TemporaryStorage | undefined;
let host: Core.Strapi | undefined;
let callers = 0;

function callMethod(target: unknown, label: string, method: string, args: unknown[]): unknown {
  if (target == null) throw new Error(`There is no ${label}.`);
  const found: unknown = Reflect.get(target, method);
  if (typeof found !== 'function') throw new Error(`The ${label} has no method "${method}".`);
  return Reflect.apply(found, target, args);
}

const operations: Operations = {
  async start(options) {
    storage = new TemporaryStorage(options);
    await storage.create();
    const configure = storage.configure.bind(storage);
    host = createMortise({ appDir: storage.appDir, autoReload: options.develop, quiet: true, configure });
    await host.start();
    return `http://127.0.0.1:${(host.server.httpServer.address() as AddressInfo).port}`;
  },

  async issue({ permissions = ['*'], role = 'super-admin', scopes }) {
    const name = `caller-${++callers}`;
    const owner = await strapi.access.users.create({ email: `${name}@example.com`, isActive: true, roles: [role] });
    const { accessKey } = await strapi.access.tokens.create({ name, adminPermissions: permissions, scopes }, owner);
    return { token: accessKey, userId: owner.id };
  },

  async mcp(token, endpoint, method, args) {
    const connection = strapi.ai.mcp.connect(await strapi.access.callerForToken(token), { endpoint, client: 'test' });
    // Arguments and results pass through JSON, as they do between a client and a server.
    const sent = args.map((value): unknown => (value === undefined ? value : JSON.parse(JSON.stringify(value))));
    return JSON.parse(JSON.stringify(await callMethod(connection, 'connection', method, sent))) as unknown;
  },

  documents: (uid, method, args) => callMethod(strapi.documents(uid), 'document service', method, args),

  service: (uid, method, args) => callMethod(strapi.service(uid), `service "${uid}"`, method, args),

  invoke(path, args) {
    const owners = path.split('.');
    const method = owners.pop()!;
    const target = owners.reduce<unknown>((parent, key) => parent && Reflect.get(parent, key), strapi);
    return callMethod(target, `object ${['strapi', ...owners].join('.')}`, method, args);
  },
};

function send(reply: Reply): void {
  if (process.connected) process.send?.(reply);
}

async function answer({ id, operation, args }: Request): Promise<void> {
  try {
    send({ id, value: await Reflect.apply(operations[operation], undefined, args) });
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const { name, message, status, details } = error as NonNullable<Reply['error']>;
    send({ id, error: { name, message, status, details: JSON.parse(JSON.stringify(details ?? null)) ?? undefined } });
  }
}

async function close(): Promise<void> {
  await host?.destroy();
  await storage?.remove();
  process.exit();
}

process.on('message', (request: Request) => void answer(request));
process.once('disconnect', () => void close());
// A Ctrl-C also ends the test runner, and this process then cleans up on disconnect.
process.on('SIGINT', () => {});
