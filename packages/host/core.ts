import type * as Kernel from '../kernel/index.ts';
import type { Strapi } from './strapi.ts';

export type { Strapi };
export type * as Config from './config-types.ts';
export type { Controller, Module as Plugin, Module, Service } from '../kernel/index.ts';
export type { Context, Middleware as MiddlewareHandler } from 'koa';
export type PluginDefinition = Kernel.PluginDefinition<Strapi>;
export type MiddlewareFactory = Kernel.MiddlewareFactory<Strapi>;
export type Policy = Kernel.Policy<Strapi>;
export type PolicyHandler = Kernel.PolicyHandler<Strapi>;
export type Route = Kernel.Route<Strapi>;
export type RouterConfig = Kernel.RouteGroup<Strapi>;
export type OptionalPlugin = Kernel.OptionalPlugin<Strapi>;
