import { relative } from 'node:path';
import Router from '@koa/router';
import { pathToRegexp, type Key } from 'path-to-regexp-6';
import { isRecord } from '../../utils/index.ts';
import { withLocation } from '../start-error.ts';
import type { Kernel, Module } from '../types.ts';
import { createEndpoint, namespaceOf } from './endpoint.ts';
import type { ListedRoute, MountedRoute, Route, RouteGroup, RouteInfo } from './types.ts';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

function withScope({ handler, config = {} }: Route, info: RouteInfo): MountedRoute['config'] {
  if (typeof handler !== 'string' || config.auth === false) return config;
  // As in Strapi, a handler of another API or plugin gets the route's namespace too, so its own grant does not open this route.
  const namespace = namespaceOf(info);
  const scope = handler.startsWith(namespace) ? handler : namespace + handler;
  return { ...config, auth: { ...config.auth, scope: config.auth?.scope ?? [scope] } };
}

function groupsOf(strapi: Kernel, { routes }: Module): [string, () => RouteGroup][] {
  if (Array.isArray(routes)) return [['', () => ({ routes })]];
  return Object.entries(routes).map(([key, group]) => [
    key,
    () => (typeof group === 'function' ? group({ strapi }) : group),
  ]);
}

export class Routes {
  readonly router = new Router();
  readonly mounted: ListedRoute[] = [];
  readonly #strapi: Kernel;

  constructor(strapi: Kernel) {
    this.#strapi = strapi;
  }

  /** `defaults` fill in what the group leaves out. Copying the group would lose a core router's getters. */
  add(group: RouteGroup, defaults: RouteInfo & { prefix?: string } = {}): void {
    const { prefix: defaultPrefix = '', ...origin } = defaults;
    const routes = group?.routes;
    if (!Array.isArray(routes)) throw new Error('Routes must be given as { routes: [ … ] }.');
    const type = origin.apiName ? 'content-api' : (group.type ?? origin.type ?? 'api');
    const base = type === 'content-api' ? this.#strapi.config.get<string>('api.rest.prefix') : '';
    for (const route of routes) {
      const info = { ...route.info, ...origin, type };
      const prefix = route.config?.prefix ?? group.prefix ?? defaultPrefix;
      this.#mount({ ...route, info, config: withScope(route, info) }, base + prefix);
    }
  }

  addAllModules(): void {
    const strapi = this.#strapi;
    for (const [apiName, api] of Object.entries(strapi.apis)) {
      const folder = relative(strapi.dirs.app.root, api.owner.dir ?? '');
      for (const [key, group] of groupsOf(strapi, api))
        strapi.attempt(() => this.#addFile(`${folder}/routes/${key}`, group, apiName));
    }
    for (const [pluginName, plugin] of Object.entries(strapi.plugins))
      for (const [, group] of groupsOf(strapi, plugin))
        strapi.attempt(() =>
          withLocation(`The routes of the plugin "${pluginName}"`, () =>
            this.add(group(), { pluginName, type: 'admin', prefix: `/${pluginName}` }),
          ),
        );
  }

  /** As in Strapi, a file may give no routes, such as one whose code is commented out. */
  #addFile(place: string, exported: () => RouteGroup, apiName: string): void {
    withLocation(place, () => {
      const group = exported();
      if (!isRecord(group) || group.routes !== undefined) this.add(group, { apiName });
      else if (Object.keys(group).length > 0)
        this.#strapi.log.warn(`${place}: It adds no routes. Export them as { routes: [ … ] }.`);
    });
  }

  #mount(route: MountedRoute, prefix: string): void {
    const method = String(route.method).trim().toUpperCase();
    if (typeof route.path !== 'string' || !route.handler || ![...METHODS, 'ALL'].includes(method))
      throw new Error(`A route needs a "path", a "handler" and a "method" such as GET: ${JSON.stringify(route.path)}`);
    const path = `/${prefix}/${route.path.trim()}`.replace(/\/{2,}/g, '/').replace(/(?<=.)\/$/, '');
    // Strapi's paths may hold patterns, such as "/:id(\\d+)", which the router's own syntax has dropped.
    const keys: Key[] = [];
    const pattern = pathToRegexp(path, keys);
    const endpoint = createEndpoint(this.#strapi, route);
    this.router.register(pattern, method === 'ALL' ? METHODS : [method], endpoint, { pathAsRegExp: true });
    const paramNames = keys.map(({ name }) => ({ type: 'param', name: String(name) }));
    Object.assign(this.router.stack.at(-1) ?? {}, { path, paramNames });
    this.mounted.push({ ...route, fullPath: path });
  }
}
