import { errors, type Core } from 'mortise-cms';
import { deliverPage, resolvePath, type PageAnswer, type Visitor } from '../services/delivery.ts';
import { readPreviewToken } from '../services/previews.ts';
import { renderFailure, renderPreview } from './render.ts';

const LONGEST_PARAMETER = 8000;

const PREVIEW_HEADERS = { 'Cache-Control': 'no-store', 'Referrer-Policy': 'no-referrer', 'X-Robots-Tag': 'noindex' };

function parameter({ query }: Core.Context, name: string): string {
  const value = query[name];
  if (typeof value === 'string' && value.length <= LONGEST_PARAMETER) return value;
  throw new errors.ValidationError(`Give "${name}" once in the query, with at most ${LONGEST_PARAMETER} characters.`);
}

/** Published pages are public. A token only widens what the links in their blocks lead to. */
async function visitorOf(strapi: Core.Strapi, ctx: Core.Context): Promise<Visitor> {
  ctx.vary('Authorization');
  const secret = /^bearer +(\S+)/i.exec(ctx.get('Authorization'))?.[1];
  // A front end may send a member's JWT with every request. It has dots, which no token has, and widens nothing here.
  const visitor = await strapi.access.contentApi.authenticate(secret?.includes('.') ? undefined : secret);
  if (!visitor) throw new errors.UnauthorizedError('Missing or invalid credentials');
  return visitor;
}

async function previewOf(strapi: Core.Strapi, ctx: Core.Context): Promise<PageAnswer> {
  ctx.set(PREVIEW_HEADERS);
  const { changeSet, ...page } = await readPreviewToken(strapi, parameter(ctx, 'token'));
  const visitor = await visitorOf(strapi, ctx);
  const deliver = (): Promise<PageAnswer> => deliverPage(strapi, visitor, page, 'draft');
  const { changeSets } = strapi.content;
  // Once its set is merged, a link shows the draft like any other.
  if (changeSet === undefined || (await changeSets.get(changeSet))?.state === 'merged') return deliver();
  return changeSets.run(changeSet, deliver, { readOnly: true });
}

export const controllers: Core.PluginDefinition['controllers'] = {
  site: ({ strapi }): Core.Controller => ({
    resolve: async (ctx) => ({ data: await resolvePath(strapi, await visitorOf(strapi, ctx), parameter(ctx, 'path')) }),

    preview: async (ctx) => ({ data: await previewOf(strapi, ctx) }),

    async render(ctx) {
      ctx.set('Content-Security-Policy', "default-src 'none'; img-src * data:; style-src 'unsafe-inline'; sandbox");
      try {
        const page = await strapi.service('plugin::change-sets.sets').preview(ctx, () => previewOf(strapi, ctx));
        ctx.body = renderPreview(page, strapi.config.get('server.absoluteUrl'));
      } catch (error) {
        if (!(error instanceof errors.ApplicationError)) throw error;
        ctx.status = error.status;
        ctx.body = renderFailure(error.message);
      }
      ctx.type = 'html';
    },
  }),
};

const open = (path: string, handler: string): Core.Route => ({ method: 'GET', path, handler, config: { auth: false } });

export const routes: Core.PluginDefinition['routes'] = {
  api: { type: 'content-api', routes: [open('/resolve', 'site.resolve'), open('/preview', 'site.preview')] },
  browser: { type: 'admin', routes: [open('/preview', 'site.render')] },
};
