import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';
import { send } from '../http.js';
import { appFiles, STRAPI_PACKAGES } from './app.js';

const STRAPI_VERSION = STRAPI_PACKAGES['@strapi/strapi'];
const START_STRAPI =
  "require('@strapi/strapi').createStrapi({ appDir: process.cwd(), distDir: process.cwd() }).start()";

/** Gives the node_modules that has Strapi, and installs it first if the caller has named none. */
function strapiModules(given) {
  const folder = path.resolve(given ?? path.join(os.tmpdir(), `mortise-benchmark-strapi-${STRAPI_VERSION}`));
  const modules = path.join(folder, 'node_modules');
  // npm writes the last of these when an install is complete.
  const needed = [...Object.keys(STRAPI_PACKAGES), '.package-lock.json'];
  const missing = needed.filter((name) => !fs.existsSync(path.join(modules, name)));
  if (missing.length === 0) return modules;
  if (given) throw new Error(`${modules} lacks ${missing.join(', ')}. Leave out --strapi to have it installed.`);
  console.error(`Installing Strapi ${STRAPI_VERSION} into ${folder}, which takes a few minutes`);
  const drivers = { 'better-sqlite3': '12', pg: '8' };
  const peers = { react: '18', 'react-dom': '18', 'react-router-dom': '6', 'styled-components': '6' };
  const manifest = {
    private: true,
    dependencies: { ...STRAPI_PACKAGES, ...drivers, ...peers },
    // The GraphQL plugin would bring its own copies, whose error classes Strapi does not recognise.
    overrides: { '@strapi/utils': STRAPI_VERSION, '@strapi/types': STRAPI_VERSION },
  };
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest));
  execFileSync('npm', ['install', '--no-audit', '--no-fund'], { cwd: folder, stdio: ['ignore', 2, 2] });
  return modules;
}

async function unusedPort() {
  const listener = net.createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

/** Adds up a process and its children, such as workers. */
function residentMbOf(pid) {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' }).trim().split('\n');
  const processes = lines.map((line) => line.trim().split(/\s+/).map(Number));
  return processes.reduce((sum, [own, parent, kb]) => sum + (own === pid || parent === pid ? kb / 1024 : 0), 0);
}

/** Writes the app to a folder of its own, with an empty database. The kind is "mortise", "strapi" or "bare". */
export async function createServer(kind, { postgres, strapi, workers, articles, hasMembers }) {
  const modules = kind === 'strapi' && strapiModules(strapi);
  if (postgres) process.env.TEST_POSTGRES_URL = postgres;
  const { BIN, createApp } = await createJiti(import.meta.url, { fsCache: false }).import('../../support/app.ts');
  const app = await createApp({ files: appFiles(hasMembers), dialect: postgres ? 'postgres' : 'sqlite' });
  if (modules) fs.symlinkSync(modules, path.join(app.dir, 'node_modules'));
  const args = {
    mortise: [BIN, 'start', ...(workers ? ['--workers', workers] : [])],
    strapi: ['-e', START_STRAPI],
    bare: [fileURLToPath(new URL('bare.js', import.meta.url))],
  }[kind];
  const env = {
    ...process.env,
    NODE_ENV: 'production',
    STRAPI_TELEMETRY_DISABLED: 'true',
    PORT: await unusedPort(),
    DATABASE: JSON.stringify(app.database.config),
    ARTICLES: articles,
  };
  const url = `http://127.0.0.1:${env.PORT}`;
  let child;
  const isRunning = () => child?.exitCode === null && child.signalCode === null;
  const isHealthy = () =>
    send(`${url}/_health`).then(
      ({ status }) => status < 300,
      () => false,
    );

  /** Gives the milliseconds until the server answers. */
  async function start() {
    const log = fs.openSync(path.join(app.dir, 'server.log'), 'w');
    const began = performance.now();
    child = spawn(process.execPath, args, { cwd: app.dir, env, stdio: ['ignore', log, log] });
    fs.closeSync(log);
    for (; !(await isHealthy()); await sleep(20))
      if (!isRunning()) throw new Error(`${kind} did not start:\n${app.read('server.log').slice(-3000)}`);
    return performance.now() - began;
  }

  async function halt() {
    if (isRunning() && child.kill()) await once(child, 'exit');
  }

  return {
    kind,
    url,
    start,
    halt,
    read: app.read,
    residentMb: () => residentMbOf(child.pid),
    remove: () => halt().then(app.stop),
  };
}
