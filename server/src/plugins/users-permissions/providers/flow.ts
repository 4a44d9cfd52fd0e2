// The browser visits /connect/NAME, the provider, /connect/NAME/callback and the front end. The front end then calls
// /auth/NAME/callback for the member's JWT.
import { hash, randomBytes } from 'node:crypto';
import { errors, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { serviceOf } from '../names.ts';
import { signIn } from '../sessions/sign-in.ts';
import { settingOf } from '../settings.ts';
import { withKnownEndpoints } from './catalog.ts';
import { askAsClient } from './http.ts';
import { verifyIdToken, withDiscoveredEndpoints } from './openid.ts';
import { saveStep, takeStep } from './pending.ts';
import type { Grant, Tokens } from './types.ts';

const random = (): string => randomBytes(32).toString('base64url');

async function enabledGrant(strapi: Core.Strapi, name: string): Promise<Grant> {
  const grant = (await settingOf(strapi, 'grant'))[name];
  if (!grant?.enabled || name === 'email') throw new errors.ApplicationError('This provider is disabled');
  return grant;
}

async function withEndpoints(
  name: string,
  stored: Grant,
): Promise<Grant & { authorize_url: string; access_url: string }> {
  const { authorize_url, access_url, ...grant } = await withDiscoveredEndpoints(withKnownEndpoints(name, stored));
  if (!authorize_url || !access_url) throw new errors.ApplicationError('Unknown OAuth provider');
  const fill = (url: string): string => url.replace('[subdomain]', () => grant.subdomain ?? '');
  return { ...grant, authorize_url: fill(authorize_url), access_url: fill(access_url) };
}

function redirect(ctx: Core.Context, address: string, query: Record<string, unknown>): void {
  const url = new URL(address);
  for (const [key, value] of Object.entries(query))
    if (value && typeof value === 'string') url.searchParams.set(key, value);
  ctx.redirect(url.href);
}

function storedCallback(strapi: Core.Strapi, { callback }: Grant): string {
  if (!callback) throw new errors.ApplicationError('Provider callback URL is not configured');
  return new URL(callback, strapi.config.get<string>('server.absoluteUrl')).href;
}

async function chooseCallback(strapi: Core.Strapi, callback: unknown, grant: Grant): Promise<string> {
  if (callback === undefined) return storedCallback(strapi, grant);
  try {
    const isUrl = typeof callback === 'string' && URL.canParse(callback);
    if (isUrl && (await configOf(strapi).callback.validate(callback, grant)) !== false) return callback;
  } catch {
    // A validator refuses by throwing, and its reason is not for the caller.
  }
  throw new errors.ValidationError('Invalid callback URL provided', { callback });
}

async function start(strapi: Core.Strapi, ctx: Core.Context, name: string, stored: Grant): Promise<void> {
  const callback = await chooseCallback(strapi, ctx.query.callback, stored);
  const grant = await withEndpoints(name, stored);
  const [state, verifier, nonce] = [random(), random(), random()];
  await saveStep(strapi, ctx, [name, 'started'], { state, verifier, nonce, callback });
  const challenge = { code_challenge: hash('sha256', verifier, 'base64url'), code_challenge_method: 'S256' };
  redirect(ctx, grant.authorize_url, {
    ...grant.custom_params,
    response_type: 'code',
    client_id: grant.key,
    redirect_uri: serviceOf(strapi, 'providers').buildRedirectUri(name),
    scope: [grant.scope ?? []].flat().join(grant.scope_delimiter ?? ' '),
    state,
    nonce: grant.issuer && nonce,
    ...(grant.pkce !== false && challenge),
  });
}

async function receiveCode(strapi: Core.Strapi, ctx: Core.Context, name: string, stored: Grant): Promise<void> {
  const started = await takeStep(strapi, ctx, [name, 'started']);
  const callback = started?.callback ?? storedCallback(strapi, stored);
  const { code, state, iss, error, error_description } = ctx.query;
  try {
    if (!started || state !== started.state) throw new Error('OAuth2 state mismatch');
    if (error) return redirect(ctx, callback, { error, error_description });
    if (typeof code !== 'string') throw new Error('OAuth2 missing code parameter');
    const grant = await withEndpoints(name, stored);
    if (grant.issuer && iss !== undefined && iss !== grant.issuer) throw new Error('The code is from another issuer.');
    const tokens = await askAsClient<Tokens>(grant, grant.access_url, {
      grant_type: 'authorization_code',
      code,
      redirect_uri: serviceOf(strapi, 'providers').buildRedirectUri(name),
      ...(grant.pkce !== false && { code_verifier: started.verifier }),
    });
    if (grant.issuer && (await verifyIdToken(grant, tokens.id_token)).nonce !== started.nonce)
      throw new Error('The ID token is from another sign-in.');
    await saveStep(strapi, ctx, [name, 'authorized'], tokens);
    redirect(ctx, callback, { access_token: grant.allowAccessTokens && tokens.access_token });
  } catch (failure) {
    redirect(ctx, callback, { error: 'oauth_error', error_description: (failure as Error).message });
  }
}

/** Answers both `/connect/NAME` and `/connect/NAME/callback`. */
export async function connect(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  const [, name = '', step] = /\/connect\/([^/]*)(?:\/([^/]*))?/i.exec(ctx.path) ?? [];
  ctx.set('Cache-Control', 'no-store');
  await (step === 'callback' ? receiveCode : start)(strapi, ctx, name, await enabledGrant(strapi, name));
}

export async function signInWithProvider(strapi: Core.Strapi, ctx: Core.Context, name: string): Promise<void> {
  const { allowAccessTokens } = await enabledGrant(strapi, name);
  const { access_token } = ctx.query;
  const grantResponse = await takeStep(strapi, ctx, [name, 'authorized']);
  const tokens = grantResponse ?? (allowAccessTokens && typeof access_token === 'string' && { access_token });
  if (!tokens) throw new errors.ApplicationError('OAuth authentication requires a completed provider session');
  let member;
  try {
    member = await serviceOf(strapi, 'providers').connect(name, tokens, { grantResponse });
  } catch (error) {
    // An app's authCallback refuses a member with a plain Error, whose message is meant for them.
    throw new errors.ApplicationError((error as Error).message);
  }
  if (member.blocked) throw new errors.ApplicationError('Your account has been blocked by an administrator');
  ctx.set('Cache-Control', 'no-store');
  await signIn(strapi, ctx, member);
}
