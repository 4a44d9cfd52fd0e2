import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import type { Middleware } from 'koa';
import { withLocation, StartError } from '../start-error.ts';
import { findCode } from '../loading/files.ts';
import type { Kernel } from '../types.ts';
import { lookUp } from './endpoint.ts';
import { body } from './middlewares/body.ts';
import { errorBodies } from './middlewares/errors.ts';
import { cors, poweredBy, responseTime, security } from './middlewares/headers.ts';
import { ip } from './middlewares/ip.ts';
import { compression, logger, responses, session } from './middlewares/optional.ts';
import { query } from './middlewares/query.ts';
import { favicon, publicFiles } from './middlewares/static.ts';
import type { MiddlewareFactory, NamedEntry } from './types.ts';

const FOR_EVERY_PATH = { logger, errors: errorBodies, ip, responseTime };
const FOR_ROUTES = {
  security,
  cors,
  poweredBy,
  query,
  body,
  session,
  favicon,
  public: publicFiles,
  compression,
  responses,
};

const named = (names: string): string[] => names.split(' ').map((name) => `strapi::${name}`);
const DEFAULT_STACK = named('logger errors security cors query body favicon public');
const REQUIRED = named('errors query body');

export interface Layer {
  middleware: Middleware;
  /** Such a layer is skipped for an intercepted path. */
  routesOnly: boolean;
  /** No code of the app's reads or changes a query or a body in such a layer. */
  isBuiltIn: boolean;
}

async function factoryOf(strapi: Kernel, { name = '', resolve: path }: NamedEntry): Promise<MiddlewareFactory> {
  if (name || !path) return lookUp(strapi.get('middlewares'), 'middleware', name);
  const { root } = strapi.dirs.app;
  const file = findCode(resolve(root, path)) ?? createRequire(join(root, 'package.json')).resolve(path);
  return (await strapi.importFile(file)) as MiddlewareFactory;
}

/** Loads the middlewares of `config/middlewares`, in order. */
export async function loadStack(strapi: Kernel): Promise<Layer[]> {
  const registry = strapi.get('middlewares');
  for (const [name, factory] of Object.entries({ ...FOR_EVERY_PATH, ...FOR_ROUTES }))
    registry.set(`strapi::${name}`, factory);
  const listed = strapi.config.get<(string | NamedEntry)[]>('middlewares', DEFAULT_STACK);
  if (!Array.isArray(listed)) throw new StartError('config/middlewares: Export a list.');
  const entries = listed.map((entry): NamedEntry => (typeof entry === 'string' ? { name: entry } : { ...entry }));
  const missing = REQUIRED.filter((required) => !entries.some(({ name }) => name === required));
  if (missing.length > 0) throw new StartError(`config/middlewares: Add "${missing.join('", "')}" to the list.`);

  const layers: Layer[] = [];
  for (const entry of entries)
    await strapi.attempt(() =>
      withLocation(`config/middlewares, "${entry.name ?? entry.resolve}"`, async () => {
        const factory = await factoryOf(strapi, entry);
        const middleware = factory(entry.config ?? {}, { strapi });
        if (middleware && typeof middleware !== 'function') throw new Error('It must return (ctx, next) => …');
        const routesOnly = Object.values<MiddlewareFactory>(FOR_ROUTES).includes(factory);
        const isBuiltIn = routesOnly ? factory !== responses : Object.values(FOR_EVERY_PATH).includes(factory);
        if (middleware) layers.push({ middleware, routesOnly, isBuiltIn });
      }),
    );
  return layers;
}
