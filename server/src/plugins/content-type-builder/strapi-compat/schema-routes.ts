import type { Core } from 'mortise-cms/internal';

/** Strapi's Content API lets a caller who holds these grants read the schemas. Type generators use them. */
export const routes: Record<string, Core.RouterConfig> = {
  'content-api': {
    type: 'content-api',
    routes: [
      { method: 'GET', path: '/content-types', handler: 'content-types.getContentTypes' },
      { method: 'GET', path: '/content-types/:uid', handler: 'content-types.getContentType' },
      { method: 'GET', path: '/components', handler: 'components.getComponents' },
      { method: 'GET', path: '/components/:uid', handler: 'components.getComponent' },
    ],
  },
};

const replies = (): Promise<typeof import('./schema-replies.ts')> => import('./schema-replies.ts');

export const controllers = {
  'content-types': ({ strapi }: { strapi: Core.Strapi }): Core.Controller => ({
    getContentTypes: async (ctx) => (await replies()).listContentTypes(strapi, ctx.query.kind),
    getContentType: async (ctx) => (await replies()).showContentType(strapi, ctx),
  }),
  components: ({ strapi }: { strapi: Core.Strapi }): Core.Controller => ({
    getComponents: async () => (await replies()).listComponents(strapi),
    getComponent: async (ctx) => (await replies()).showComponent(strapi, ctx),
  }),
};
