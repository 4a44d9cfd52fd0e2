import { realpathSync } from 'node:fs';
import type { Context } from 'koa';
import { suggest } from '../utils/index.ts';
import { Definitions } from './definitions.ts';
import { createConfig, type Config } from './config.ts';
import { CustomFields } from './strapi-compat/custom-fields.ts';
import { createDirs } from './dirs.ts';
import { EventHub } from './event-hub.ts';
import { createAuth } from './http/auth.ts';
import { HttpServer } from './http/server.ts';
import { Lifecycle, type Assembly } from './lifecycle.ts';
import { Importer } from './loading/importer.ts';
import { createLog } from './log.ts';
import { UidRegistry } from './registry.ts';
import { catchErrors } from './start-error.ts';
import type { Kernel, Module, Registries, Unchecked } from './types.ts';

export interface KernelOptions {
  /** The app's folder. The default is the working directory. */
  appDir?: string;
  /** Marks the app as under development, which turns `devModeOnly` capabilities on. */
  autoReload?: boolean;
  /** Logs only warnings and errors, to standard error, so that a command's output stays its own. */
  quiet?: boolean;
  /** Changes the settings once the files of `config/` are read, before anything uses them. */
  configure?: (config: Config) => void;
  /** Gets each problem that would stop the start, which then goes on without the part that failed. */
  onProblem?: (error: unknown) => void;
}

/** The result has the members of `Host` once its subsystems are attached, before any plugin runs. */
export function createKernel<Host extends Kernel>(options: KernelOptions, assembly: Assembly<Host>): Host {
  const { appDir = process.cwd(), autoReload = false, quiet = false, configure, onProblem } = options;
  const strapi = {} as Host;
  const definitions = new Definitions(strapi);
  const customFields = new CustomFields();
  const server = new HttpServer(strapi);
  const lifecycle = new Lifecycle(strapi, assembly as Assembly, { definitions, customFields, server, configure });
  const { services, controllers, policies, middlewares, contentTypes, components, plugins, apis } = definitions;
  const registries: Registries = { services, controllers, policies, middlewares, auth: createAuth() };
  const container = new UidRegistry<object>(strapi);
  container.add('', { ...registries });
  const currentContext = (): Context | undefined => server.requestContext.get();
  const log = createLog(quiet ? process.stderr : process.stdout, () => currentContext()?.state.requestId);
  if (quiet) log.level = 'warn';

  const members: Kernel = {
    config: createConfig({ autoReload }),
    log,
    dirs: createDirs(realpathSync(appDir)),
    server,
    auth: registries.auth,
    eventHub: new EventHub(),
    requestContext: { get: currentContext },
    customFields,
    plugins,
    apis,
    contentTypes,
    components,
    get phase() {
      return lifecycle.phase;
    },
    get owner() {
      return lifecycle.owner;
    },
    get isLoaded() {
      return lifecycle.isLoaded;
    },
    get services() {
      return services.getAll();
    },
    get controllers() {
      return controllers.getAll();
    },
    get policies() {
      return policies.getAll();
    },
    get middlewares() {
      return middlewares.getAll();
    },
    plugin: (name) => plugins[name] as Module,
    api: (name) => apis[name] as Module,
    service: <Found>(uid: string) => services.get(uid) as Found,
    controller: <Found>(uid: string) => controllers.get(uid) as Found,
    policy: (uid) => policies.get(uid),
    middleware: (uid) => middlewares.get(uid),
    contentType: (uid) => contentTypes[uid],
    getModel: (uid) => contentTypes[uid] ?? components[uid],
    get(name: string): Unchecked {
      const found = container.get(name);
      if (!found) throw new Error(`strapi.get("${name}") finds nothing. ${suggest(name, container.keys())}`);
      return found;
    },
    add(name, value) {
      if (container.keys().includes(name)) throw new Error(`strapi.add("${name}"): That name is taken.`);
      container.set(name, typeof value === 'function' ? () => value(strapi) : value);
      return strapi;
    },
    importFile: (file, { isMain = false } = {}) =>
      (lifecycle.importer ??= new Importer(strapi.dirs.app.root, assembly.entry)).load(file, isMain),
    attempt: (step) => (onProblem ? catchErrors(step, onProblem) : step()),
    register: () => lifecycle.register().then(() => strapi),
    prepare: () => lifecycle.prepare().then(() => strapi),
    load: () => lifecycle.load().then(() => strapi),
    start: () => lifecycle.start().then(() => strapi),
    destroy: () => lifecycle.destroy(),
  };
  return Object.defineProperties(strapi, Object.getOwnPropertyDescriptors(members));
}
