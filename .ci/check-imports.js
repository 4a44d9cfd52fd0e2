// Checks that imports point the way that docs/architecture.md describes, and that no imports of values form a cycle.
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';

const ENTRY = 'mortise-cms';
const INTERNAL = 'mortise-cms/internal';
const CORE = ['utils', 'database', 'kernel', 'access', 'content'];
const ALLOWED = {
  utils: [],
  database: ['utils'],
  kernel: ['utils'],
  access: ['utils', 'database'],
  content: ['utils', 'database'],
  audit: ['utils', 'database'],
  sandbox: ['utils'],
  mcp: ['utils', 'database', 'access', 'sandbox'],
  rest: CORE,
  transfer: ['utils', 'database', 'content'],
  host: [...CORE, 'audit', 'mcp', 'rest'],
  server: [INTERNAL],
  mortise: ['host', 'server'],
  'plugin-pages': [ENTRY],
  'plugin-store-analytics': [ENTRY],
  testing: ['kernel', 'mortise'],
  cli: [...CORE, 'audit', 'mcp', 'rest', 'transfer', 'host', 'mortise', ENTRY],
  config: [ENTRY],
};

const ENTRY_FILES = { [ENTRY]: 'packages/mortise/index.ts', [INTERNAL]: 'packages/host/index.ts' };

const STATIC_IMPORT = /^(?:import\s+|(?:import|export)\s(type\s)?[^;'"`]*?\bfrom\s+)'([^'$]+)'/gm;
const CALLED_IMPORT = /(typeof )?\b(?:import|require|createRequire\(import\.meta\.url\))\(\s*'([^'$]+)'/g;
const { dependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const unitOf = (file) => file.split('/')[file.startsWith('packages/') ? 1 : 0];
const isContentMainPath = (file) => /^packages\/content\/(?!strapi-compat\/|(content|index)\.ts$)/.test(file);

/** `import { type A }` still loads its file, so only `import type` and `typeof import()` count as types. */
function importsOf(file) {
  const source = fs.readFileSync(file, 'utf8');
  return [...source.matchAll(STATIC_IMPORT), ...source.matchAll(CALLED_IMPORT)].map(([, type, specifier]) => ({
    specifier,
    isValue: !type,
    target: specifier.startsWith('.')
      ? path.posix.join(path.posix.dirname(file), specifier).replace(/\.js$/, '.ts')
      : ENTRY_FILES[specifier],
  }));
}

function faultOf(file, { specifier, target, isValue }) {
  const unit = unitOf(file);
  const forbids = (other) => (ALLOWED[unit]?.includes(other) ? undefined : `${unit} may not import ${other}`);
  // The panel is bundled, and has dependencies of its own.
  if (isBuiltin(specifier) || unit === 'admin') return undefined;
  if (!specifier.startsWith('.')) {
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
    if (name === ENTRY)
      return specifier.endsWith('.json') ? undefined : forbids(specifier === INTERNAL ? INTERNAL : ENTRY);
    return name in dependencies ? undefined : `${name} is not in "dependencies"`;
  }
  // Strapi's lifecycle hooks run inside each write, so write-hooks.ts is the one file that the main path calls.
  if (isValue && /\/strapi-compat\/(?!write-hooks\.ts)/.test(target) && isContentMainPath(file))
    return 'in the content engine, only content.ts and index.ts may import values from strapi-compat';
  if (unitOf(target) === unit) return undefined;
  const isIndex = /^(packages\/[^/]+|server\/src)\/index\.ts$/.test(target);
  return forbids(unitOf(target)) ?? (isIndex ? undefined : 'a package is entered through its index.ts');
}

/** Searches depth first. An import of a file that is still being searched closes a cycle. */
function findCycles(graph) {
  const cycles = [];
  const searched = new Set();
  const search = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file]);
    if (searched.has(file)) return;
    searched.add(file);
    for (const { target, isValue } of graph.get(file) ?? []) if (target && isValue) search(target, [...trail, file]);
  };
  for (const file of graph.keys()) search(file, []);
  return cycles;
}

const files = ['admin/src', 'config', 'packages', 'server']
  .filter((folder) => fs.existsSync(folder))
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${String(name)}`))
  .filter((file) => /\.(c?ts|tsx)$/.test(file));
const graph = new Map(files.map((file) => [file, importsOf(file)]));
const faults = [
  ...[...graph].flatMap(([file, imports]) =>
    imports.flatMap((imported) => {
      const fault = faultOf(file, imported);
      return fault ? `${file} imports '${imported.specifier}': ${fault}` : [];
    }),
  ),
  ...findCycles(graph).map((cycle) => `These files import values in a cycle: ${cycle.join(' > ')}`),
];

console.log(faults.length > 0 ? faults.join('\n') : `The imports of ${files.length} files point the right way.`);
process.exitCode = faults.length > 0 ? 1 : 0;
