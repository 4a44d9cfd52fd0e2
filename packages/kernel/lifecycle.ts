import { join } from 'node:path';
import type { Definitions } from './definitions.ts';
import type { Config } from './config.ts';
import type { CustomFields } from './strapi-compat/custom-fields.ts';
import { findAppCode } from './strapi-compat/typescript-app.ts';
import { startErrorOf } from './start-error.ts';
import type { HttpServer } from './http/server.ts';
import { loadAppSource } from './loading/app-source.ts';
import { loadConfig } from './loading/config-files.ts';
import { asksFor, declarationOf, findPlugins, isDisabled } from './loading/find-plugins.ts';
import { Importer, type Entry } from './loading/importer.ts';
import { loadPlugin, warnOfStrayExtensions } from './loading/plugins.ts';
import type { Kernel, Lifecycles, OptionalPlugin, Owner, Subsystem, Phase, PluginDefinition } from './types.ts';

/** Lists what the kernel loads besides the app's own code. */
export interface Assembly<Host = Kernel> {
  subsystems: readonly ((strapi: Host) => Subsystem | Promise<Subsystem>)[];
  builtInPlugins: Record<string, PluginDefinition<Host>>;
  /** These are built in too, but off until the app depends on Strapi's plugin of that name or `config/plugins` names it. */
  optionalPlugins: Record<string, (strapi: Host) => Promise<OptionalPlugin<Host>>>;
  /** These are off until `config/plugins` names one. App code imports it as `mortise-cms/plugin-NAME`. */
  shippedPlugins: Record<string, () => Promise<{ default: PluginDefinition<Host> }>>;
  entry: Entry;
}

interface Collaborators {
  definitions: Definitions;
  customFields: CustomFields;
  server: HttpServer;
  configure: ((config: Config) => void) | undefined;
}

/** Takes a host through its phases. Each step runs once, however often it is asked for. */
export class Lifecycle {
  phase: Phase = 'created';
  owner: Owner | undefined;
  importer: Importer | undefined;
  isLoaded = false;
  readonly #strapi: Kernel;
  readonly #assembly: Assembly;
  readonly #collaborators: Collaborators;
  readonly #subsystems: Subsystem[] = [];
  readonly #hooks = new Map<Owner, Lifecycles | undefined>();
  readonly #registered: Owner[] = [];
  readonly #steps = new Map<string, Promise<void>>();

  constructor(strapi: Kernel, assembly: Assembly, collaborators: Collaborators) {
    this.#strapi = strapi;
    this.#assembly = assembly;
    this.#collaborators = collaborators;
  }

  register(): Promise<void> {
    return this.#once('register', async () => {
      const { contentTypes, components } = this.#strapi;
      this.phase = 'load';
      await this.#attachSubsystems();
      await this.#loadCode();
      this.phase = 'register';
      for (const owner of this.#hooks.keys()) {
        await this.#runHook(owner, 'register');
        this.#registered.push(owner);
      }
      for (const owner of this.#hooks.keys()) await this.#runHook(owner, 'afterRegister');
      this.phase = 'prepare';
      this.#collaborators.customFields.resolve(
        [...Object.values(contentTypes), ...Object.values(components)],
        this.#strapi,
      );
    });
  }

  prepare(): Promise<void> {
    return this.#once('prepare', async () => {
      await this.register();
      for (const subsystem of this.#subsystems) await subsystem.prepare?.();
    });
  }

  load(): Promise<void> {
    return this.#once('load', async () => {
      await this.prepare();
      await this.#collaborators.server.prepare();
      for (const subsystem of this.#subsystems) await subsystem.beforeBootstrap?.();
      this.phase = 'bootstrap';
      for (const owner of this.#hooks.keys()) await this.#runHook(owner, 'bootstrap');
      this.phase = 'start';
      for (const subsystem of this.#subsystems) await subsystem.start?.();
      this.isLoaded = true;
    });
  }

  start(): Promise<void> {
    return this.#once('start', async () => {
      await this.load();
      await this.#collaborators.server.listen();
      this.phase = 'running';
      for (const subsystem of this.#subsystems) await subsystem.listening?.();
      await this.#strapi.eventHub.emit('server.listening');
    });
  }

  /** One failing hook does not keep the others from closing what they opened. */
  destroy(): Promise<void> {
    return this.#once('destroy', async () => {
      const steps = [
        () => this.#collaborators.server.close(),
        () => (this.phase = 'destroy'),
        ...this.#subsystems.toReversed().map((subsystem) => () => subsystem.beforeDestroy?.()),
        ...this.#registered.toReversed().map((owner) => () => this.#runHook(owner, 'destroy')),
        ...this.#subsystems.toReversed().map((subsystem) => () => subsystem.stop?.()),
      ];
      for (const step of steps) await (async () => step())().catch(this.#strapi.log.error);
    });
  }

  async #attachSubsystems(): Promise<void> {
    const strapi = this.#strapi;
    this.importer = new Importer(strapi.dirs.app.root, this.#assembly.entry);
    await loadConfig(strapi, this.#collaborators.configure);
    for (const attach of this.#assembly.subsystems) {
      const subsystem = await attach(strapi);
      this.#subsystems.push(subsystem);
      Object.defineProperties(strapi, Object.getOwnPropertyDescriptors(subsystem.members ?? {}));
    }
  }

  async #loadCode(): Promise<void> {
    const strapi = this.#strapi;
    const { definitions } = this.#collaborators;
    const builtIn = {
      ...this.#assembly.builtInPlugins,
      ...(await this.#loadOptional()),
      ...(await this.#loadShipped()),
    };
    const own = findPlugins(strapi, Object.keys(builtIn));
    // An app may have had a plugin called "search" before Mortise did.
    const kept = Object.keys(builtIn).filter((name) => !own.some((owner) => owner.name === name));
    for (const owner of [...kept.map((name): Owner => ({ kind: 'plugin', name })), ...own])
      this.#hooks.set(
        owner,
        await this.#runAsOwner(owner, () => loadPlugin(strapi, definitions, owner, builtIn[owner.name])),
      );
    warnOfStrayExtensions(strapi);
    const { root, src } = strapi.dirs.app;
    const app: Owner = { kind: 'app', name: 'app', dir: root, file: findAppCode(strapi, join(src, 'index')) };
    this.#hooks.set(app, await this.#runAsOwner(app, () => loadAppSource(strapi, definitions, app)));
  }

  async #loadOptional(): Promise<Record<string, PluginDefinition>> {
    const plugins: Record<string, PluginDefinition> = {};
    for (const [name, load] of Object.entries(this.#assembly.optionalPlugins)) {
      if (!asksFor(this.#strapi, name)) continue;
      const { definition, modules } = await load(this.#strapi);
      for (const [specifier, exports] of Object.entries(modules)) this.importer?.provide(specifier, exports);
      plugins[name] = definition;
    }
    return plugins;
  }

  async #loadShipped(): Promise<Record<string, PluginDefinition>> {
    const plugins: Record<string, PluginDefinition> = {};
    for (const [name, load] of Object.entries(this.#assembly.shippedPlugins)) {
      if (!this.#strapi.config.has(['plugins', name]) || isDisabled(declarationOf(this.#strapi, name))) continue;
      const exports = await load();
      this.importer?.provide(`mortise-cms/plugin-${name}`, exports);
      plugins[name] = exports.default;
    }
    return plugins;
  }

  #runHook(owner: Owner, name: keyof Lifecycles): Promise<unknown> {
    return this.#runAsOwner(owner, () => this.#hooks.get(owner)?.[name]?.({ strapi: this.#strapi }));
  }

  async #runAsOwner<Result>(owner: Owner, work: () => Result): Promise<Awaited<Result> | undefined> {
    this.owner = owner;
    try {
      return await work();
    } catch (error) {
      return this.#strapi.attempt(() => {
        throw startErrorOf(owner, this.phase, error, this.#strapi.dirs.app.root);
      });
    } finally {
      this.owner = undefined;
    }
  }

  #once(name: string, step: () => Promise<void>): Promise<void> {
    const running = this.#steps.get(name) ?? step();
    this.#steps.set(name, running);
    return running;
  }
}
