import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const SKIPPED = /^(\.|node_modules$|dist$)/;

const testsIn = (dir: string): string[] =>
  readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (SKIPPED.test(entry.name)) return [];
    return entry.isDirectory() ? testsIn(path) : /\.test\.[cm]?[jt]s$/.test(path) ? [path] : [];
  });

/** Node 20's runner neither finds nor loads TypeScript by itself. */
export function runTests(given: readonly string[]): void {
  const files = given.length > 0 ? given : testsIn('.');
  if (files.length === 0) throw new Error('There is no *.test.ts or *.test.js file here.');
  const hooks = JSON.stringify(import.meta.resolve('./test-hooks.js'));
  const preload = encodeURIComponent(`import { register } from 'node:module'; register(${hooks});`);
  const options = ['--import', `data:text/javascript,${preload}`, '--test', '--test-reporter=spec'];
  // A runner that inherits this from another runner reports nothing, and passes.
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  process.exitCode = spawnSync(process.execPath, [...options, ...files], { env, stdio: 'inherit' }).status ?? 1;
}
