import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { defaultDialect, scratchDatabase } from './databases.ts';
import { quickFetch } from './quick-fetch.js';

export const BIN = fileURLToPath(new URL('../../dist/packages/cli/bin.js', import.meta.url));

const CONFIG = {
  database: 'module.exports = ({ env }) => ({ connection: env.json("TEST_DATABASE") });',
  server: 'module.exports = { mcp: { enabled: true }, app: { keys: ["test-key"] } };',
};

/** Waits until `check` gives something truthy, and gives that. */
export async function until(check, describe = () => `Gave up waiting for ${check}`) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(20)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(describe());
}

/** An object is written as JSON, and null removes the file. */
function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(dir, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) fs.rmSync(file, { force: true });
    else
      fs.writeFileSync(
        file,
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
  }
}

/** Collects what a command prints. `output` holds both streams. */
function record(start) {
  const run = { stdout: '', stderr: '', output: '', code: undefined };
  const { ended, ...rest } = start((name, text) => {
    run[name] += text;
    run.output += text;
  });
  return Object.assign(run, rest, { ended: ended.then((code) => (run.code = code)) });
}

/** Runs the built `mortise` command in a process of its own. */
export const spawnMortise = (args, { cwd, env = process.env }) =>
  record((onOutput) => {
    const child = spawn(process.execPath, [BIN, ...args], { cwd, env });
    for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => onOutput(name, text));
    const ended = once(child, 'close').then(([code, signal]) => code ?? signal);
    return { child, ended, kill: (signal) => child.kill(signal) };
  });

const READ_AT_LAUNCH = ['NODE_OPTIONS', 'NODE_EXTRA_CA_CERTS', 'TZ'];
/** These commands hand the process over to other code, or start children that share its streams. */
const OWN_THEIR_PROCESS = ['run', 'test', 'develop'];

/** Runs the built `mortise` command, in a process that has run others before unless it needs a `fresh` one. */
export function runMortise(args, { cwd, env = process.env, input = '', fresh = false }) {
  const needsFresh =
    fresh ||
    input ||
    OWN_THEIR_PROCESS.includes(args[0]) ||
    READ_AT_LAUNCH.some((name) => env[name] !== process.env[name]);
  if (globalThis.runInWarmProcess && !needsFresh)
    return record((onOutput) => globalThis.runInWarmProcess(args, { cwd, env: { ...env } }, onOutput));
  const run = spawnMortise(args, { cwd, env });
  run.child.stdin.on('error', () => {}).end(input);
  return run;
}

/**
 * Writes an app to a temporary folder, from a `fixture` folder and then a map of `files`, without starting it.
 * Unless they bring their own, it gets a config/server with MCP on, and a config/database for a scratch database.
 * `database`, the property of another app, makes this one a second node of it.
 * With `fresh`, each command gets a new process, for tests of what is loaded or of the process itself.
 */
export async function createApp({
  files = {},
  fixture,
  dialect = defaultDialect,
  database,
  env = {},
  fresh = false,
} = {}) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-app-')));
  const scratch = database ?? (await scratchDatabase(dialect));
  if (fixture) fs.cpSync(fixture instanceof URL ? fileURLToPath(fixture) : fixture, dir, { recursive: true });
  writeFiles(dir, files);
  fs.mkdirSync(path.join(dir, 'config'), { recursive: true });
  const given = fs.readdirSync(path.join(dir, 'config')).map((name) => path.parse(name).name);
  for (const [name, source] of Object.entries(CONFIG))
    if (!given.includes(name)) writeFiles(dir, { [`config/${name}.cjs`]: source });

  const variables = {
    ...process.env,
    HOST: '127.0.0.1',
    PORT: '0',
    TEST_DATABASE: JSON.stringify(scratch.config),
    ...env,
  };
  const runs = [];
  const app = {
    dir,
    database: scratch,
    /** The port changes with each start. */
    url: '',
    /** Everything that the server has printed, over all its starts. */
    logs: () => runs.map((run) => run.output).join(''),
    write: (changed) => writeFiles(dir, changed),
    read: (name) => fs.readFileSync(path.join(dir, name), 'utf8'),
    fetch: (address, options = {}) => fetch(app.url + address, options),
    quickFetch: (address, options = {}) => quickFetch(app.url + address, options),

    /** Runs a command to its end. Gives `{ code, stdout, stderr }` and never throws. */
    async cli(args, { input = '', env: extra = {} } = {}) {
      const run = runMortise(args, { cwd: dir, env: { ...variables, ...extra }, input, fresh });
      await run.ended;
      return { code: run.code, stdout: run.stdout, stderr: run.stderr };
    },

    /** Rejects, with the server's output as the message, if the server exits instead of listening. */
    async start(command = 'start') {
      const run = runMortise([command], { cwd: dir, env: variables, fresh });
      runs.push(run);
      const address = () => /listening on (http:\/\/[\w.:]+)/.exec(run.output)?.[1];
      await until(() => address() ?? run.code !== undefined, app.logs);
      if (run.code !== undefined) throw new Error(run.output);
      app.url = address();
      return app;
    },

    /** Ends the process and keeps the files and the database. Gives its exit code. */
    async halt(signal = 'SIGTERM') {
      runs.at(-1)?.kill(signal);
      return runs.at(-1)?.ended;
    },

    async restart() {
      await app.halt();
      return app.start();
    },

    /** Ends the process and removes everything. */
    async stop() {
      // Only a server that stops by itself leaves its process to the next test.
      const impatience = setTimeout(() => void app.halt('SIGKILL'), globalThis.runInWarmProcess ? 2000 : 0);
      await app.halt();
      clearTimeout(impatience);
      if (!database) await scratch.drop();
      fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return app;
}

/** `createApp`, started. If it does not start, it is removed, and the error's message is what it printed. */
export async function startApp(options = {}) {
  const app = await createApp(options);
  try {
    return await app.start();
  } catch (error) {
    await app.stop();
    throw error;
  }
}
