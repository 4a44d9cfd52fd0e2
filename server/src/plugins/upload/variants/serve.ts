import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { errors, FILE_UID, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { objectsOf, type MediaFile } from '../files/media-file.ts';
import { isResizable } from '../processing/images.ts';
import { findVersion } from '../retention/versions.ts';
import { serviceOf } from '../services.ts';
import { asksForVariant, parseRecipe } from './recipe.ts';
import { variantKey } from './variants.ts';

const FOR_A_YEAR = 'public, max-age=31536000, immutable';
/** A replaced file keeps its URL, so a URL that names no version can change at any time. */
const FOR_A_MINUTE = 'public, max-age=60';

/** Finds the live file, or else one that was uploaded into a set, that has this name in the store or such a format. */
async function fileNamed(strapi: Core.Strapi, name: string): Promise<{ file?: MediaFile; isStaged?: true }> {
  const { name: stem } = parse(name);
  const prefixes = ['thumbnail', ...Object.keys(configOf(strapi).breakpoints)].map((format) => `${format}_`);
  const hashes = [stem, ...prefixes.filter((one) => stem.startsWith(one)).map((one) => stem.slice(one.length))];
  const hasName = (file: MediaFile): boolean =>
    Object.values(objectsOf(file)).some(({ hash, ext }) => hash + (ext ?? '') === name);
  const files = (await strapi.db.query(FILE_UID).findMany({ where: { hash: { $in: hashes } } })) as MediaFile[];
  if (files.length > 0) return { file: files.find(hasName) };
  const staged = await serviceOf(strapi, 'stagedBytes').find({ hashes });
  return staged && hasName(staged) ? { file: staged, isStaged: true } : {};
}

/** Every change to a file changes its `updatedAt`, so a URL that holds the current one always gives the same bytes. */
function namesVersion(query: URLSearchParams, { updatedAt }: MediaFile): boolean {
  return [updatedAt, String(Date.parse(updatedAt as string))].includes(query.get('v') ?? '');
}

async function sendVariant(strapi: Core.Strapi, ctx: Core.Context, file: MediaFile): Promise<void> {
  const query = ctx.URL.searchParams;
  const recipe = parseRecipe(query, file, configOf(strapi).images);
  const etag = `"${variantKey(file, recipe)}"`;
  if (ctx.get('If-None-Match').includes(etag)) ctx.status = 304;
  else {
    ctx.body = await serviceOf(strapi, 'variants').get(file, recipe);
    ctx.type = `image/${recipe.format}`;
  }
  const caching = namesVersion(query, file) ? FOR_A_YEAR : FOR_A_MINUTE;
  ctx.set({ ETag: etag, 'Cache-Control': caching, 'X-Content-Type-Options': 'nosniff' });
}

/** A preview's variant is not cached, since its set may yet be discarded. */
export async function sendStagedVariant(strapi: Core.Strapi, ctx: Core.Context, file: MediaFile): Promise<void> {
  const recipe = parseRecipe(ctx.URL.searchParams, file, configOf(strapi).images);
  ctx.body = await serviceOf(strapi, 'variants').render(file, recipe);
  ctx.type = `image/${recipe.format}`;
  ctx.set({ 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff' });
}

/** Answers `/uploads/:name` where its query asks for something. Any other request goes on to the public folder. */
export async function serveUpload(
  strapi: Core.Strapi,
  ctx: Core.Context,
  next: () => Promise<unknown>,
): Promise<unknown> {
  const query = ctx.URL.searchParams;
  const name = ctx.params.name!;
  const isAsking = (asksForVariant(query) || query.has('v')) && !name.includes('\0');
  const { file, isStaged } = isAsking ? await fileNamed(strapi, name) : {};
  if (!file) return next();
  // Only those who were given a signed URL may see the files of a private provider.
  if (await serviceOf(strapi, 'storage').signedUrl(file)) throw new errors.NotFoundError();
  if (asksForVariant(query) && isResizable(file.mime))
    return (isStaged ? sendStagedVariant : sendVariant)(strapi, ctx, file);
  if (file.provider !== 'local') return file.url?.startsWith('http') ? ctx.redirect(file.url) : next();
  const isInPlace =
    !(await findVersion(strapi.db, file))?.pending && existsSync(join(strapi.dirs.static.public, 'uploads', name));
  if (isInPlace && !isStaged && namesVersion(query, file)) ctx.set('Cache-Control', FOR_A_YEAR);
  return next();
}
