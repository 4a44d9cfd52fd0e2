import type { Context } from 'koa';
import type { Config } from './config.ts';
import type { CustomFields } from './strapi-compat/custom-fields.ts';
import type { Dirs } from './dirs.ts';
import type { EventHub } from './event-hub.ts';
import type { Auth, MiddlewareFactory, Policy, RouteInput, Server } from './http/types.ts';
import type { Log } from './log.ts';
import type { ComponentSchema, ContentTypeSchema, SchemaDefinition } from './schemas.ts';

/** Strapi types what apps look up by name or get from a request as `any`, and code written for it relies on that. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Unchecked = any;

export type Service = Record<string, Unchecked>;
export type Controller = Record<string, (ctx: Context, next: () => Promise<void>) => unknown>;

/** This is a value, or a function that makes it on first use. */
export type Provided<Value, Host = Kernel> = Value | ((context: { strapi: Host }) => Value);

export type Phase = 'created' | 'load' | 'register' | 'prepare' | 'bootstrap' | 'start' | 'running' | 'destroy';

/** An owner is the app or the plugin that a piece of code belongs to. */
export interface Owner {
  kind: 'plugin' | 'app';
  /** The plugin's name, or "app". */
  name: string;
  /** Built-in plugins have no folder. */
  dir?: string;
  /** Error messages name this entry file. */
  file?: string;
}

export interface Lifecycles<Host = Kernel> {
  register?(context: { strapi: Host }): unknown;
  /** Runs once every plugin and the app have registered, while registration is still open. */
  afterRegister?(context: { strapi: Host }): unknown;
  bootstrap?(context: { strapi: Host }): unknown;
  destroy?(context: { strapi: Host }): unknown;
}

export interface ContentTypeDefinition {
  schema: SchemaDefinition;
  lifecycles?: ContentTypeSchema['lifecycles'];
  file?: string;
}

/** A plugin's `strapi-server` exports this, or a function that returns it. */
export interface PluginDefinition<Host = Kernel> extends Lifecycles<Host> {
  config?: {
    default?: Record<string, unknown> | ((context: { env: Unchecked }) => Record<string, unknown>);
    validator?(config: Unchecked): unknown;
  };
  contentTypes?: Record<string, ContentTypeDefinition>;
  /** The keys are uids, such as "shop.line". A file in the app's `src/components` replaces the one with its uid. */
  components?: Record<string, SchemaDefinition>;
  services?: Record<string, Provided<object, Host>>;
  controllers?: Record<string, Provided<object, Host>>;
  policies?: Record<string, Policy<Host>>;
  middlewares?: Record<string, MiddlewareFactory<Host>>;
  routes?: RouteInput<Host>;
}

export interface OptionalPlugin<Host = Kernel> {
  definition: PluginDefinition<Host>;
  /** App code gets these when it imports one of the keys. */
  modules: Record<string, object>;
}

/** `strapi` finds these by uid, and a module by short name. As in Strapi, an unknown name gives undefined. */
interface Lookups {
  service<Found = Service>(name: string): Found;
  controller<Found = Controller>(name: string): Found;
  policy(name: string): Policy | undefined;
  middleware(name: string): MiddlewareFactory | undefined;
  contentType(name: string): ContentTypeSchema | undefined;
  readonly services: Record<string, Service>;
  readonly controllers: Record<string, Controller>;
  readonly policies: Record<string, Policy>;
  readonly middlewares: Record<string, MiddlewareFactory>;
  /** Plugins may change schemas, or add some, until the register phase ends. */
  readonly contentTypes: Record<string, ContentTypeSchema>;
}

/** A module is a plugin, or a folder of `src/api`. */
export interface Module extends Lookups {
  config<Value = Unchecked>(path: string, fallback?: Value): Value;
  readonly owner: Owner;
  routes: RouteInput;
}

export interface Registry<Item> {
  get(uid: string): Item | undefined;
  keys(): string[];
  getAll(namespace?: string): Record<string, Item>;
  set(uid: string, item: Item | object): void;
  extend(uid: string, change: (item: Item) => Item): void;
}

export interface Registries {
  services: Registry<Service>;
  controllers: Registry<Controller>;
  policies: Registry<Policy>;
  middlewares: Registry<MiddlewareFactory>;
  auth: Auth;
}

export interface Kernel extends Lookups {
  readonly config: Config;
  readonly log: Log;
  readonly dirs: Dirs;
  readonly server: Server;
  readonly auth: Auth;
  readonly eventHub: EventHub;
  readonly requestContext: { get(): Context | undefined };
  readonly customFields: Pick<CustomFields, 'register'>;
  readonly phase: Phase;
  /** This is undefined unless a hook of a plugin or of the app is running. */
  readonly owner: Owner | undefined;
  readonly isLoaded: boolean;

  readonly plugins: Record<string, Module>;
  readonly apis: Record<string, Module>;
  readonly components: Record<string, ComponentSchema>;

  /** As in Strapi, these give undefined for an unknown name, although their types do not say so. */
  plugin(name: string): Module;
  api(name: string): Module;
  getModel(uid: string): ContentTypeSchema | ComponentSchema | undefined;
  /** `strapi.get('services').set('admin::user', service)` adds a service. */
  get<Name extends keyof Registries>(name: Name): Registries[Name];
  get<Found = Service>(name: string): Found;
  /** Adds something for `get` to find. A function is called on first use, and stands for what it returns. */
  add(name: string, value: object | ((strapi: this) => object)): this;
  /** Loads a file of app code, in any module style, and gives its default export, or else all its exports. */
  importFile(file: string, options?: { isMain?: boolean }): Promise<unknown>;
  /** Runs one step of loading. Under `mortise check`, a failure is noted and gives undefined, so that loading goes on. */
  attempt<Result>(step: () => Result): Result | undefined;

  /** Loads all code and runs the register phase. */
  register(): Promise<this>;
  /** Runs `register`, then brings the database up to date with the schemas. */
  prepare(): Promise<this>;
  /** Runs `prepare`, then the bootstrap phase. */
  load(): Promise<this>;
  /** Runs `load`, then listens. */
  start(): Promise<this>;
  /** Waits for requests in flight, then runs the destroy phase and closes everything. */
  destroy(): Promise<void>;
}

/** A subsystem adds members and hooks to `strapi`. It is made after config is read, and before plugins load. */
export interface Subsystem<Members extends object = object> {
  /** These are copied onto `strapi`, getters included. */
  members?: Members;
  /** Runs between register and bootstrap, to migrate tables and close registries. */
  prepare?(): unknown;
  /** Runs just before the bootstrap phase. A command that skips that phase skips this too. */
  beforeBootstrap?(): unknown;
  /** Runs after bootstrap, whether or not the server goes on to listen. */
  start?(): unknown;
  /** Runs once the server listens, to begin background work that a command should not start. */
  listening?(): unknown;
  /** Runs before the destroy hooks, to end background work that needs the plugins. */
  beforeDestroy?(): unknown;
  /** Runs after every destroy hook, in reverse order, and also when starting failed. */
  stop?(): unknown;
}
