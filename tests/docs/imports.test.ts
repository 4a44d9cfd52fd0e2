import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { CHECKOUT } from '../kit/project.ts';

function check(files) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-imports-'));
  fs.writeFileSync(path.join(cwd, 'package.json'), '{ "dependencies": {} }');
  for (const [name, source] of Object.entries(files)) {
    const file = path.join(cwd, 'packages/content', name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, source);
  }
  const { status, stdout } = spawnSync(process.execPath, [path.join(CHECKOUT, '.ci/check-imports.js')], { cwd });
  fs.rmSync(cwd, { recursive: true });
  return `${status} ${String(stdout)}`;
}

test.each([
  ["import { a } from './a.ts';", /^1 .*cycle/],
  ["import { type A } from './a.ts';", /^1 .*cycle/],
  ["export * from './a.ts';", /^1 .*cycle/],
  ["const load = () => import('./a.ts');", /^1 .*cycle/],
  ["import { c } from './strapi-compat/c.ts';", /^1 .*strapi-compat/],
  ["import type { A } from './a.ts';\ntype All = typeof import('./a.ts');", /^0 /],
])('the import check judges %s', (source, verdict) =>
  expect(check({ 'a.ts': "import { b } from './b.ts';", 'b.ts': source })).toMatch(verdict),
);
