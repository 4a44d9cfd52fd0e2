// Runs the built `mortise` command again and again in one process. See warm-pool.js.
import Module, { createRequire, syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import fs from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import './remember-scrypt.js';

const BIN = new URL('../../dist/packages/cli/bin.js', import.meta.url);
const APPS = fs.realpathSync(os.tmpdir()) + '/mortise';
const require = createRequire(BIN);
const { cache } = require;
const exit = process.exit.bind(process);
const runs = new Int32Array(new SharedArrayBuffer(4));
let isRunning = false;

// Node never forgets an ES module, so an app's modules get a new URL in each run. Mortise registers hooks of its own
// before Node imports app code, and these are added then, since hooks cost a thread.
const HOOKS = `let shared;
  export const initialize = (data) => void (shared = data);
  export async function resolve(specifier, context, next) {
    const found = await next(specifier, context);
    return found.url.startsWith(shared.apps) ? { ...found, url: found.url.split('?')[0] + '?run=' + shared.runs[0] } : found;
  }`;
const register = Module.register;
Module.register = (...args) => {
  register(...args);
  register(`data:text/javascript,${encodeURIComponent(HOOKS)}`, { data: { apps: `file://${APPS}`, runs } });
};
syncBuiltinESMExports();

// Once a command has hooked `require` for its app, a first `require` of this checkout would be taken for app code.
require('../mortise/index.js');

// The command's last step is `process.exit()`. Any exit with a code is a real one.
process.exit = (code) => (code === undefined ? undefined : exit(code));

const emitters = [process, process.stdout, process.stderr];
const listenersNow = () =>
  emitters.flatMap((emitter) =>
    emitter.eventNames().flatMap((name) => emitter.rawListeners(name).map((listener) => ({ emitter, name, listener }))),
  );

/** Tells whether the command left nothing running, such as a timer of the app's. */
async function isQuiet() {
  for (let tries = 0; tries < 20; tries++) {
    await sleep(tries);
    await nextTurn();
    if (process.getActiveResourcesInfo().every((kind) => kind === 'PipeWrap')) return true;
  }
  return false;
}

async function run({ args, cwd, env }) {
  const globals = new Set(Reflect.ownKeys(globalThis));
  const listeners = new Set(listenersNow().map(({ listener }) => listener));
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) process.env[name] = value;
  process.chdir(cwd);
  process.argv = [process.execPath, BIN.pathname, ...args];

  isRunning = true;
  await import(`${BIN}?run=${++runs[0]}`);
  isRunning = false;
  const code = process.exitCode ?? 0;
  if (!(await isQuiet())) exit(code);

  process.exitCode = undefined;
  process.chdir(os.tmpdir());
  for (const { emitter, name, listener } of listenersNow()) if (!listeners.has(listener)) emitter.off(name, listener);
  // Libraries keep state under symbols and private names, and they stay loaded.
  for (const name of Object.keys(globalThis)) if (!globals.has(name) && !name.startsWith('__')) delete globalThis[name];
  for (const file of Object.keys(cache)) if (file.startsWith(APPS)) delete cache[file];
  for (const [request, file] of Object.entries(Module._pathCache))
    if (file.startsWith(APPS)) delete Module._pathCache[request];
  for (const stream of [process.stdout, process.stderr]) stream.write(`\0exit ${code}\n`);
}

process.on('message', ({ signal, ...command }) => {
  if (!signal) void run(command);
  else if (isRunning && !process.emit(signal, signal)) process.kill(process.pid, signal);
});
process.on('disconnect', () => exit(1));
