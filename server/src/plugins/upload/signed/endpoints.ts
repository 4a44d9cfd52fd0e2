import { join } from 'node:path';
import { errors, newCallId, runAs, type Caller, type Content, type Core } from 'mortise-cms/internal';
import { CREATE } from '../access.ts';
import { configOf } from '../config.ts';
import { storeReceived } from '../files/receive.ts';
import { saveWithinLimit, withTempDir } from '../processing/prepare.ts';
import { serviceOf } from '../services.ts';
import { redeem, type Grants } from './signed-urls.ts';

/** The permission is checked again, since it may have been taken away after the URL was made. */
async function callerOf({ access }: Core.Strapi, { userId, tokenId, changeSet }: Grants['upload']): Promise<Caller> {
  const caller = await (tokenId ? access.callerForToken(tokenId) : access.callerForUser(userId));
  if (!caller?.ability.can(CREATE, 'all') || (caller.token?.isProposer && changeSet === undefined))
    throw new errors.ForbiddenError('Whoever asked for this URL may no longer upload files.');
  return caller;
}

export async function receiveUpload(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  if (ctx.method !== 'PUT' && ctx.method !== 'POST')
    ctx.throw(405, 'Send the file with PUT, as in: curl -T FILE URL', { headers: { allow: 'PUT, POST' } });
  if (ctx.is('multipart') || !['', 'identity'].includes(ctx.get('Content-Encoding')))
    throw new errors.ValidationError('Send the plain bytes of the file as the body, as in: curl -T FILE URL');
  const grant = await redeem(strapi, 'upload', ctx);
  const { info, isPrivate, userId, tokenId, changeSet } = grant;
  const actor = { via: 'mcp', name: 'media_upload', userId, tokenId, callId: newCallId() } as const;
  const startedAt = Date.now();
  await callerOf(strapi, grant);
  const data = await withTempDir(async (dir): Promise<Content.Values> => {
    const filepath = join(dir, 'received');
    const body = ctx.req.iterator({ destroyOnReturn: false });
    const limits = { name: info.name, limit: configOf(strapi).sizeLimit, declared: ctx.request.length };
    // Discarding the rest lets a client that is still sending read the answer.
    const size = await saveWithinLimit(body, filepath, limits).finally(() => ctx.req.resume());
    const { ability, user } = await callerOf(strapi, grant);
    const file = { filepath, size, originalFilename: info.name, mimetype: null };
    const options = { user, guard: strapi.content.guardFor(ability, userId) };
    const store = (): Promise<Content.Values> => storeReceived(strapi, { file, info, isPrivate }, options);
    return runAs(actor, () => strapi.content.changeSets.run(isPrivate ? null : (changeSet ?? null), store));
  });
  const durationMs = Date.now() - startedAt;
  strapi.audit.record({ ...actor, kind: 'tool', args: { ...info, changeSet }, outcome: 'ok', startedAt, durationMs });
  ctx.status = 201;
  ctx.body = { data, changeSet: isPrivate ? undefined : changeSet };
}

export async function sendDownload(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  if (ctx.method !== 'GET' && ctx.method !== 'HEAD') ctx.throw(405, { headers: { allow: 'GET, HEAD' } });
  const file = await serviceOf(strapi, 'contents').open((await redeem(strapi, 'download', ctx)).id);
  ctx.body = await file.read();
  ctx.attachment(file.name);
  ctx.length = file.bytes;
  ctx.set({ 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff', 'Content-Security-Policy': 'sandbox' });
}
