import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import slugify from '@sindresorhus/slugify';
import { manifest, packageRoot } from '../../own-package.ts';
import { packSelf } from './pack-self.ts';

const TARBALL = `vendor/${manifest.name}-${manifest.version}.tgz`;
const TYPE_PACKAGES = ['@types/koa', '@types/node', 'typescript'];

const TSCONFIG = {
  compilerOptions: {
    target: 'es2023',
    module: 'preserve',
    types: ['node'],
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
  },
  include: ['config', 'src', 'tests', 'types'],
};

const appManifest = (dir: string): object => ({
  name: slugify(basename(dir)) || 'app',
  private: true,
  type: 'module',
  scripts: {
    develop: 'mortise develop',
    start: 'mortise start',
    mortise: 'mortise',
    test: 'mortise test',
    typecheck: 'mortise generate types && tsc',
  },
  // Newer npm versions skip a dependency's install script unless it is listed, and SQLite's driver needs its own.
  allowScripts: { 'better-sqlite3': true },
  dependencies: { [manifest.name]: `file:${TARBALL}` },
  devDependencies: Object.fromEntries(TYPE_PACKAGES.map((name) => [name, manifest.devDependencies[name]])),
});

const secret = (): string => randomBytes(32).toString('base64url');

async function writeApp(dir: string): Promise<void> {
  cpSync(join(packageRoot, 'packages', 'cli', 'template'), dir, { recursive: true });
  // These are not in the template, where npm and our own tools would act on them.
  writeFileSync(join(dir, 'package.json'), `${JSON.stringify(appManifest(dir), null, 2)}\n`);
  writeFileSync(join(dir, 'tsconfig.json'), `${JSON.stringify(TSCONFIG, null, 2)}\n`);
  writeFileSync(join(dir, '.gitignore'), 'node_modules\n.env\n.tmp\npublic/uploads\n');
  writeFileSync(join(dir, '.env'), `HOST=127.0.0.1\nPORT=1337\nAPP_KEYS=${secret()},${secret()}\n`, { mode: 0o600 });
  mkdirSync(join(dir, 'vendor'));
  await packSelf(join(dir, TARBALL));
}

export async function createApp(folder: string, { install }: { install: boolean }): Promise<void> {
  const dir = resolve(folder);
  if (existsSync(dir) && readdirSync(dir).some((name) => name !== '.git'))
    throw new Error(`${folder} is not empty. Choose a new folder.`);
  await writeApp(dir);
  if (install && spawnSync('npm install', { cwd: dir, stdio: 'inherit', shell: true }).status !== 0)
    throw new Error(`The app is written, but "npm install" failed. Run it again in ${folder}.`);
  const steps = [
    `cd ${/^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)}`,
    install ? [] : 'npm install',
    'npm run develop',
  ];
  console.log(`\nThe app is ready. Its first start prints a token:\n\n  ${steps.flat().join('\n  ')}\n`);
}
