import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join, relative, resolve } from 'node:path';
import dotenv from 'dotenv';
import { STRAPI_VERSION } from '../../utils/index.ts';
import { mergeConfig, type Config } from '../config.ts';
import { env } from '../env.ts';
import { withLocation, StartError } from '../start-error.ts';
import { appFilesIn } from '../strapi-compat/typescript-app.ts';
import type { Kernel } from '../types.ts';
import { readJson, readText } from './files.ts';

const MISSPELT = new Map([
  ['middleware', 'middlewares'],
  ['plugin', 'plugins'],
]);
const RESERVED = ['autoReload', 'environment', 'info'];

/** Variables that are already set win. */
export function loadEnvFile(appDir: string): void {
  const file = resolve(appDir, process.env.ENV_PATH ?? '.env');
  const variables = existsSync(file) ? withLocation(relative(appDir, file), () => dotenv.parse(readText(file))) : {};
  for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
  process.env.NODE_ENV ||= 'development';
}

async function loadFolder(strapi: Kernel, dir: string): Promise<void> {
  for (const [name, file] of appFilesIn(strapi, dir))
    await strapi.attempt(async () => {
      const place = relative(strapi.dirs.app.root, file);
      if (MISSPELT.has(name)) throw new StartError(`${place}: Rename this file to "${MISSPELT.get(name)}".`);
      if (RESERVED.includes(name)) throw new StartError(`${place}: The name "${name}" is reserved. Rename this file.`);
      const exported = await strapi.importFile(file);
      const values: unknown =
        typeof exported === 'function' ? await withLocation(place, () => exported({ env })) : exported;
      strapi.config.set(name, mergeConfig(strapi.config.get(name), values));
    });
}

export function localUrl(host: string, port: number): string {
  const reachable = ['0.0.0.0', '::'].includes(host) ? 'localhost' : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

function deriveUrls({ config }: Kernel): void {
  const url = (config.get<string | null>('server.url') ?? '').replace(/\/+$/, '');
  const local = localUrl(config.get('server.host'), config.get('server.port'));
  config.set('server.url', url);
  config.set('server.absoluteUrl', /^https?:/i.test(url) ? url : local + url.replace(/^(?=[^/])/, '/'));
}

function applyLogConfig({ config, log }: Kernel): void {
  const { level, ...rest } = { ...config.get('server.logger.config'), ...config.get('logger') };
  const [winstonOption] = ['transports', 'format'].filter((option) => option in rest);
  if (winstonOption)
    throw new StartError(`config/logger: "${winstonOption}" is not supported. Mortise logs to standard output.`);
  // A CLI command has already set its own level.
  if (log.level !== 'info') return;
  withLocation(
    'config/logger',
    () => (log.level = level ?? (config.get('environment') === 'development' ? 'http' : 'info')),
  );
}

export async function loadConfig(strapi: Kernel, configure?: (config: Config) => void): Promise<void> {
  const { config, dirs } = strapi;
  const { root } = dirs.app;
  const manifest = join(root, 'package.json');
  if (![manifest, dirs.app.config, dirs.app.src].some(existsSync))
    throw new StartError(`${root} is not an app: it has no package.json, config or src. Make one with "mortise new".`);
  loadEnvFile(root);
  config.set('environment', process.env.NODE_ENV);
  config.set('info', existsSync(manifest) ? withLocation('package.json', () => readJson(manifest)) : {});
  // Plugins choose their behaviour by this version.
  config.set('info.strapi', STRAPI_VERSION);
  config.set('api.rest.prefix', '/api');
  await loadFolder(strapi, dirs.app.config);
  await loadFolder(strapi, join(dirs.app.config, 'env', config.get('environment')));
  configure?.(config);
  // Node takes an empty host to mean every interface.
  config.set('server.host', config.get('server.host') || env('HOST') || '127.0.0.1');
  config.set('server.port', config.get('server.port') ?? env.int('PORT', 1337));
  dirs.static.public = resolve(root, config.get('server.dirs.public', 'public'));
  deriveUrls(strapi);
  strapi.attempt(() => applyLogConfig(strapi));
}
