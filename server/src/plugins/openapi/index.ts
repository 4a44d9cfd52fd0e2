import { readSettings, z, type Core } from 'mortise-cms/internal';
import type { CallerChoice } from './callers.ts';

export interface OpenApiService {
  /** Gives the OpenAPI document of what a caller may call. */
  document(choice?: CallerChoice): Promise<object>;
  /** Gives the source of a TypeScript file that types a caller's requests and replies. */
  types(choice?: CallerChoice): Promise<string>;
}

const settingsSchema = z.object({
  access: z.enum(['disabled', 'authenticated', 'public']).optional(),
  route: z.object({ path: z.string().min(1).default('/openapi.json') }).prefault({}),
});

const openApiService = ({ strapi }: { strapi: Core.Strapi }): OpenApiService => {
  const viewFor = async (choice: CallerChoice = {}): Promise<import('./view.ts').ApiView> =>
    (await import('./view.ts')).viewOf(strapi, await (await import('./callers.ts')).authFor(strapi, choice));
  return {
    document: async (choice) => (await import('./document/build.ts')).buildDocument(strapi, await viewFor(choice)),
    types: async (choice) => (await import('./types/write.ts')).writeClientTypes(strapi, await viewFor(choice)),
  };
};

/** This plugin describes the Content API. All but its two routes is loaded on first use. */
export const openapi: Core.PluginDefinition = {
  services: { openapi: openApiService },

  bootstrap({ strapi }) {
    const settings = readSettings(strapi, 'server.openapi.content-api', settingsSchema, 'openapi in config/server');
    const { access = strapi.config.get('autoReload') ? 'public' : 'authenticated' } = settings;
    if (access === 'disabled') return;
    const prefix = `/${strapi.config.get<string>('api.rest.prefix')}/`.replace(/\/+/g, '/');
    // As in Strapi, the path may be given with the prefix or without.
    const given = `/${settings.route.path}`.replace(/\/+/g, '/');
    const path = given.startsWith(prefix) ? given : prefix + given.slice(1);
    const route = (at: string, handler: (ctx: Core.Context) => Promise<void>): Core.Route => ({
      method: 'GET',
      path: at,
      handler: handler as Core.MiddlewareHandler,
      config: { auth: false },
      info: { pluginName: 'openapi' },
    });
    strapi.server.routes([
      route(path, async (ctx) => (await import('./serve.ts')).serveDocument(strapi, ctx, access === 'public')),
      route(`${path.replace(/\.json$/, '')}.html`, async (ctx) => (await import('./page.ts')).servePage(ctx, path)),
    ]);
  },
};
