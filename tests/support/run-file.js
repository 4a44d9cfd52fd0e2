// Runs a test file with jest's own framework, but lets Node load it. In jest's sandbox, each file would load Mortise
// and its libraries anew, and run them several times slower. So `jest.mock` and fake timers are not available.
import { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import './remember-scrypt.js';
import { runInWarmProcess, V8_FLAGS } from './warm-pool.js';

const require = createRequire(import.meta.url);
const { default: runWithCircus } = require('jest-circus/runner');
let files = 0;

register('./module-hooks.js', import.meta.url);
setFlagsFromString(V8_FLAGS.join(' '));
// The tests reach only this machine, and reading a bundle of certificates would slow the start of each process.
delete process.env.NODE_EXTRA_CA_CERTS;

/** The framework keeps a file's state and listeners in its module and in globals, so each file gets a new copy. */
function loadFramework(file) {
  delete require.cache[file];
  for (const key of Object.getOwnPropertySymbols(globalThis))
    if (['EVENT_HANDLERS', 'JEST_STATE_SYMBOL'].includes(key.description)) delete globalThis[key];
  return require(file);
}

export default async function runFile(globalConfig, config, environment, _sandbox, testPath, sendMessageToJest) {
  const { moduleMocker } = environment;
  const jest = { fn: moduleMocker.fn.bind(moduleMocker), spyOn: moduleMocker.spyOn.bind(moduleMocker) };
  const runtime = {
    requireInternalModule: loadFramework,
    requireModule: require,
    setGlobalsForRuntime: (globals) => (globalThis.jestGlobals = { ...globals, jest }),
    unstable_shouldLoadAsEsm: () => true,
    unstable_importModule: (file) => import(`${pathToFileURL(file).href}?file=${++files}`),
    enterTestCode() {},
    leaveTestCode() {},
  };
  // Each `expect` captures a stack, and jest asks for a hundred frames.
  Error.stackTraceLimit = 15;
  const { console } = globalThis;
  globalThis.console = environment.global.console;
  if (config.globals.warmProcesses) globalThis.runInWarmProcess = runInWarmProcess;
  try {
    return await runWithCircus(globalConfig, config, environment, runtime, testPath, sendMessageToJest);
  } finally {
    moduleMocker.restoreAllMocks();
    globalThis.console = console;
  }
}
