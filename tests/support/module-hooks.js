// These hooks let Node load the tests. See run-file.js.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { transformSync } from '@swc/wasm-typescript';

const ROOT = new URL('../..', import.meta.url).href;
const JEST_GLOBALS = 'jest:globals';
const NAMES = 'afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, jest, test';

export async function resolve(specifier, context, next) {
  // Each test file has a number in its query and passes that on, so that it gets helpers of its own.
  const query = context.parentURL?.match(/\?file=\d+$/)?.[0] ?? '';
  if (specifier === '@jest/globals') return { url: JEST_GLOBALS + query, shortCircuit: true };
  const found = await next(specifier, context);
  if (!found.url.startsWith(ROOT) || !found.url.endsWith('.ts')) return found;
  const file = found.url.slice(ROOT.length);
  // All files share one copy of Mortise, which is the built one.
  const isBuilt = /^(packages|server)\//.test(file);
  return { url: isBuilt ? `${ROOT}dist/${file.replace(/ts$/, 'js')}` : found.url + query };
}

export function load(url, context, next) {
  const module = (source) => ({ format: 'module', source, shortCircuit: true });
  if (url.startsWith(JEST_GLOBALS)) return module(`export const { ${NAMES} } = globalThis.jestGlobals;`);
  if (!new URL(url).pathname.endsWith('.ts')) return next(url, context);
  const filename = fileURLToPath(url);
  // In tests, types become spaces, so that stack traces keep their positions. The panel's code needs more than that.
  const mode = url.startsWith(`${ROOT}tests/`) ? 'strip-only' : 'transform';
  try {
    return module(transformSync(readFileSync(filename, 'utf8'), { mode, filename }).code);
  } catch (error) {
    // The compiler throws a plain object.
    throw new SyntaxError(`${filename}:${error.startLine}: ${error.message}`, { cause: error });
  }
}
