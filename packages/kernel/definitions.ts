import { withLocation } from './start-error.ts';
import type { MiddlewareFactory, Policy } from './http/types.ts';
import { UidRegistry } from './registry.ts';
import { createComponent, createContentType, type ComponentSchema, type ContentTypeSchema } from './schemas.ts';
import type { Controller, Kernel, Module, Owner, PluginDefinition, Service } from './types.ts';

/** Holds everything that the app and its plugins define. */
export class Definitions {
  readonly services: UidRegistry<Service>;
  readonly controllers: UidRegistry<Controller>;
  readonly policies = new UidRegistry<Policy>();
  readonly middlewares = new UidRegistry<MiddlewareFactory>();
  // Callers look these up by names from requests, so "constructor" must find nothing.
  readonly contentTypes: Record<string, ContentTypeSchema> = Object.create(null);
  readonly components: Record<string, ComponentSchema> = Object.create(null);
  readonly plugins: Record<string, Module> = Object.create(null);
  readonly apis: Record<string, Module> = Object.create(null);
  readonly #host: Kernel;

  constructor(host: Kernel) {
    this.#host = host;
    this.services = new UidRegistry(host);
    this.controllers = new UidRegistry(host);
  }

  addModule(kind: 'plugin' | 'api', name: string, definition: PluginDefinition, owner: Owner): void {
    const namespace = `${kind}::${name}`;
    const prefix = `${namespace}.`;
    const { services, controllers, policies, middlewares, contentTypes } = this;
    services.add(prefix, definition.services);
    controllers.add(prefix, definition.controllers);
    policies.add(prefix, definition.policies);
    middlewares.add(prefix, definition.middlewares);
    for (const [key, given] of Object.entries(definition.contentTypes ?? {})) {
      const file = given.file ?? `${prefix}${key}`;
      const schema = this.#host.attempt(() =>
        withLocation(file, () => createContentType(namespace, key, { ...given, file })),
      );
      if (schema) contentTypes[schema.uid] = schema;
    }
    for (const [uid, schema] of Object.entries(definition.components ?? {})) {
      const [, category, key] = /^([^.]+)\.([^.]+)$/.exec(uid) ?? [];
      if (!category || !key) throw new Error(`The component "${uid}" needs a uid such as "${name}.item".`);
      this.components[uid] = withLocation(uid, () =>
        createComponent(category, key, schema, `${namespace}, component ${uid}`),
      );
    }
    (kind === 'plugin' ? this.plugins : this.apis)[name] = {
      owner,
      routes: definition.routes ?? [],
      config: (path, fallback) => this.#host.config.get(prefix + path, fallback),
      service: <Found>(key: string) => services.get(prefix + key) as Found,
      controller: <Found>(key: string) => controllers.get(prefix + key) as Found,
      policy: (key) => policies.get(prefix + key),
      middleware: (key) => middlewares.get(prefix + key),
      contentType: (key) => contentTypes[prefix + key],
      get services() {
        return services.within(namespace);
      },
      get controllers() {
        return controllers.within(namespace);
      },
      get policies() {
        return policies.within(namespace);
      },
      get middlewares() {
        return middlewares.within(namespace);
      },
      get contentTypes() {
        const own = Object.values(contentTypes).filter(({ uid }) => uid.startsWith(prefix));
        return Object.fromEntries(own.map((schema) => [schema.modelName, schema]));
      },
    };
  }
}
