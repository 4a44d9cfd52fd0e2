import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { errors, remember, type Core } from 'mortise-cms/internal';
import { panelAddress } from './address.ts';
import { previewSettings } from './preview/settings.ts';
import { viewSandbox } from './view-sandbox.ts';

const BUILD = join(createRequire(import.meta.url).resolve('mortise-cms/package.json'), '../admin/dist');
const ASSETS = join(BUILD, '_assets');

/** The component library writes style elements, so only styles may be inline. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'self'",
  "form-action 'self'",
  "frame-ancestors 'none'",
];

/** An app names the hosts of its uploads in the config of `strapi::security`, and those of its site in `admin.preview`. */
function policyFor(strapi: Core.Strapi, ctx: Core.Context): string {
  const ofApp = String(ctx.response.get('Content-Security-Policy') ?? '').split(';');
  const media = ['img-src', 'media-src'].map(
    (name) => ofApp.find((directive) => directive.startsWith(`${name} `)) ?? `${name} 'self' data: blob:`,
  );
  const frames =
    ofApp
      .find((directive) => directive.startsWith('frame-src '))
      ?.split(' ')
      .slice(1) ?? [];
  const { handler, origins } = previewSettings(strapi);
  // The panel frames its own sandbox for the views of tools.
  const framed = new Set(["'self'", ...(handler ? [...frames, ...origins] : [])]);
  return [...POLICY, ...media, ['frame-src', ...framed].join(' ')].join('; ');
}

async function loadAsset(name: string): Promise<{ plain: Buffer; gzipped: Buffer }> {
  const plain = await readFile(join(ASSETS, name));
  return { plain, gzipped: await promisify(gzip)(plain) };
}

export function pageRoutes(strapi: Core.Strapi): Core.Route[] {
  const assets = new Map<string, ReturnType<typeof loadAsset>>();

  async function asset(ctx: Core.Context): Promise<void> {
    const { name = '' } = ctx.params;
    if (!assets.has(name) && !(await readdir(ASSETS)).includes(name)) throw new errors.NotFoundError('Not Found');
    const { plain, gzipped } = await remember(assets, name, () => loadAsset(name));
    const acceptsGzip = ctx.acceptsEncodings('gzip', 'identity') === 'gzip';
    if (acceptsGzip) ctx.set('Content-Encoding', 'gzip');
    ctx.vary('Accept-Encoding');
    ctx.set('Cache-Control', 'public, max-age=31536000, immutable');
    ctx.type = extname(name);
    ctx.body = acceptsGzip ? gzipped : plain;
  }

  async function page(ctx: Core.Context): Promise<void> {
    const html = await readFile(join(BUILD, 'index.html'), 'utf8');
    ctx.set({
      'Content-Security-Policy': policyFor(strapi, ctx),
      'Cache-Control': 'no-cache',
      'X-Frame-Options': 'DENY',
    });
    ctx.type = 'html';
    ctx.body = html.replace('<head>', () => `<head><base href="${panelAddress(strapi).publicPath}/" />`);
  }

  // The exceptions matter when the panel is served at the root.
  const handlers = {
    '/_assets/:name': asset,
    '/_view': viewSandbox,
    '/': page,
    '/:screen((?!api\\b|uploads\\b)[a-z-]+)/:rest*': page,
  };
  return Object.entries(handlers).map(([path, handler]) => ({
    method: 'GET',
    path,
    handler: handler as Core.MiddlewareHandler,
    config: { auth: false },
  }));
}
