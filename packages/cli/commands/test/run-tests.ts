import { spawnSync } from 'node:child_process';
import { filesUnder } from '../../files.ts';

const SKIPPED = /^(\.|node_modules$|dist$)/;

const TEST = /\.test\.[cm]?[jt]s$/;

/** Node 20's runner neither finds nor loads TypeScript by itself. */
export function runTests(given: readonly string[]): void {
  const files = given.length > 0 ? given : filesUnder('.', SKIPPED).filter((file) => TEST.test(file));
  if (files.length === 0) throw new Error('There is no *.test.ts or *.test.js file here.');
  const hooks = JSON.stringify(import.meta.resolve('./test-hooks.js'));
  const preload = encodeURIComponent(`import { register } from 'node:module'; register(${hooks});`);
  const options = ['--import', `data:text/javascript,${preload}`, '--test', '--test-reporter=spec'];
  // A runner that inherits this from another runner reports nothing, and passes.
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  process.exitCode = spawnSync(process.execPath, [...options, ...files], { env, stdio: 'inherit' }).status ?? 1;
}
