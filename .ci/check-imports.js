// Checks that imports point the way that docs/architecture.md describes.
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

const IMPORT = /(?:^import\s+|^(?:import|export)\s[^;'"`]*?\bfrom\s+|\b(?:import|require)\()'([^'$]+)'/gm;
const { dependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
const unitOf = (file) => file.split('/')[file.startsWith('packages/') ? 1 : 0];

function faultOf(file, specifier) {
  const unit = unitOf(file);
  const forbids = (target) => (ALLOWED[unit]?.includes(target) ? undefined : `${unit} may not import ${target}`);
  if (isBuiltin(specifier)) return undefined;
  if (!specifier.startsWith('.')) {
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(specifier);
    if (name === ENTRY)
      return specifier.endsWith('.json') ? undefined : forbids(specifier === INTERNAL ? INTERNAL : ENTRY);
    return name in dependencies ? undefined : `${name} is not in "dependencies"`;
  }
  const target = path.posix.join(path.posix.dirname(file), specifier);
  if (unitOf(target) === unit) return undefined;
  const isIndex = /^(packages\/[^/]+|server\/src)\/index\.ts$/.test(target);
  return forbids(unitOf(target)) ?? (isIndex ? undefined : 'a package is entered through its index.ts');
}

const files = ['config', 'packages', 'server']
  .filter((folder) => fs.existsSync(folder))
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${String(name)}`))
  .filter((file) => file.endsWith('.ts'));
const faults = files.flatMap((file) =>
  [...fs.readFileSync(file, 'utf8').matchAll(IMPORT)].flatMap(([, specifier]) => {
    const fault = faultOf(file, specifier);
    return fault ? `${file} imports '${specifier}': ${fault}` : [];
  }),
);

console.log(faults.length > 0 ? faults.join('\n') : `The imports of ${files.length} files point the right way.`);
process.exitCode = faults.length > 0 ? 1 : 0;
