import type { Core } from 'mortise-cms/internal';

export const scopeOf = (action: string): string => `plugin::upload.content-api.${action}`;

export const routes = (): Record<string, Core.RouterConfig> => ({
  'content-api': {
    type: 'content-api',
    routes: [
      { method: 'POST', path: '/', handler: 'content-api.upload' },
      { method: 'GET', path: '/files', handler: 'content-api.find' },
      {
        method: 'GET',
        path: '/files/page',
        handler: 'content-api.findPage',
        config: { auth: { scope: [scopeOf('find')] } },
      },
      { method: 'GET', path: '/files/:id', handler: 'content-api.findOne' },
      { method: 'DELETE', path: '/files/:id', handler: 'content-api.destroy' },
    ],
  },
});
