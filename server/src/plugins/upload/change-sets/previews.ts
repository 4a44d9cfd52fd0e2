// A file that a set has replaced or restored is not at its URL until the merge, so reads inside the set give another.
import { errors, type Content, type Core } from 'mortise-cms/internal';
import { readBytes } from '../files/contents-service.ts';
import { objectsOf } from '../files/media-file.ts';
import { isResizable } from '../processing/images.ts';
import { serviceOf } from '../services.ts';
import { keyOf } from '../storage/provider.ts';
import { asksForVariant } from '../variants/recipe.ts';
import { sendStagedVariant } from '../variants/serve.ts';

export const PREVIEW_ROUTE = '/uploads/preview-:key/:name';

export const isPreviewUrl = (url: string | undefined): boolean => /\/uploads\/preview-[0-9a-f]{32}\//.test(url ?? '');

export async function previewUrls(
  strapi: Core.Strapi,
  changeSet: number,
  documentIds: readonly string[],
): ReturnType<NonNullable<Core.Strapi['content']['images']['previewUrls']>> {
  const urls = new Map<string, Content.Values>();
  for (const [file, key] of await serviceOf(strapi, 'stagedBytes').previewKeys(changeSet, documentIds)) {
    // A front end puts the server's address before a path, and before nothing else.
    const host = file.url?.startsWith('/') ? '' : strapi.config.get<string>('server.absoluteUrl').replace(/\/$/, '');
    const entries = Object.entries(objectsOf(file)).map(([format, object]) => [
      format,
      `${host}/uploads/preview-${key}/${encodeURIComponent(keyOf(object))}`,
    ]);
    urls.set(file.documentId, Object.fromEntries(entries) as Content.Values);
  }
  return urls;
}

export async function servePreview(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  const { key, name } = ctx.params as { key: string; name: string };
  const file = isPreviewUrl(ctx.path) ? await serviceOf(strapi, 'stagedBytes').find({ previewKey: key }) : undefined;
  ctx.set('Cache-Control', 'no-store');
  // The URL may have been written into rich text, where it has to work after the merge too.
  if (!file) return ctx.redirect(`../${encodeURIComponent(name)}?${ctx.querystring || 'v='}`);
  const [format] = Object.entries(objectsOf(file)).find(([, object]) => keyOf(object) === name) ?? [];
  if (format === undefined) throw new errors.NotFoundError();
  if (asksForVariant(ctx.URL.searchParams) && isResizable(file.mime)) return sendStagedVariant(strapi, ctx, file);
  ctx.body = await readBytes(strapi, file, format);
  // An uploaded file must not run as our origin. Browsers refuse to show a PDF in a sandbox.
  ctx.type = /script/.test(file.mime) ? 'text/plain' : file.mime;
  ctx.set('X-Content-Type-Options', 'nosniff');
  if (file.mime !== 'application/pdf')
    ctx.set('Content-Security-Policy', "sandbox; default-src 'none'; style-src 'unsafe-inline'");
}
