// Runs the protocol's official conformance suite against the plugin in ./app. Build first.
// The suite needs Node 22. On an older one, that is installed from conda-forge, with micromamba.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';

const SUITE = '@modelcontextprotocol/conformance';
const VERSION = '0.2.0-alpha.12';
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const REVISIONS = { '2026-07-28': [], '2025-11-25': ['--expected-failures', here('needs-a-session.yaml')] };
/**
 * The suite scores no extension, so these run again by name. Two more test what a server may leave out: a task that
 * waits for input (`tasks-mrtr-input`), and a tool that is refused to clients without tasks (`tasks-required-task-error`).
 */
const TASK_SCENARIOS = [
  'lifecycle',
  'capability-negotiation',
  'wire-fields',
  'request-state-removal',
  'request-headers',
  'dispatch-and-envelope',
  'mrtr-composition',
];
const RUNS = [
  ...Object.entries(REVISIONS).map(([revision, options]) => ['--requirements', revision, ...options]),
  ...TASK_SCENARIOS.map((name) => ['--scenario', `tasks-${name}`]),
];

const work = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-conformance-'));
process.on('exit', () => fs.rmSync(work, { recursive: true, force: true }));
const install = (command, ...args) =>
  execFileSync(command, args, { cwd: work, stdio: ['ignore', 'ignore', 'inherit'] });

let node = process.execPath;
if (Number.parseInt(process.versions.node) < 22) {
  install(
    'micromamba',
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    path.join(work, 'node'),
    '-c',
    'conda-forge',
    'nodejs=22',
  );
  node = path.join(work, 'node/bin/node');
}
install('npm', 'install', '--prefix', work, '--ignore-scripts', '--loglevel=error', `${SUITE}@${VERSION}`);

const { startApp } = await createJiti(import.meta.url).import('../../support/app.ts');
const app = await startApp({ fixture: here('app') });
try {
  for (const options of RUNS) {
    const suite = path.join(work, 'node_modules', SUITE, 'dist/index.js');
    const args = [suite, 'server', '--url', `${app.url}/mcp`, ...options];
    const [code] = await once(spawn(node, args, { cwd: work, stdio: 'inherit' }), 'close');
    if (code !== 0) process.exitCode = 1;
  }
  if (process.exitCode) console.error(app.logs());
} finally {
  await app.stop();
}
