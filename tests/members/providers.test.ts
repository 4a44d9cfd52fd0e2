import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { startSite } from './fixture.ts';
import { CLIENT, startOAuthProvider, startOpenIdProvider } from './identity-providers.ts';

// Nothing requests this page: the browser below stops at the redirect to it.
const FRONT = 'http://localhost:3000/signed-in';

function newBrowser() {
  const jar = new Map();
  async function visit(url) {
    const cookie = [...jar].map((pair) => pair.join('=')).join('; ');
    const reply = await fetch(url, { redirect: 'manual', headers: { cookie } });
    for (const line of reply.headers.getSetCookie()) jar.set(...line.split(';')[0].split('='));
    return { location: reply.headers.get('location'), status: reply.status, text: await reply.text() };
  }
  /** Follows redirects as `name`, and gives the first address that starts with `end`. */
  async function follow(from, name, end = FRONT) {
    let url = new URL(from);
    while (!url.href.startsWith(end)) {
      if (url.searchParams.has('client_id')) url.searchParams.set('login_hint', name);
      const { location, text } = await visit(url);
      if (!location) throw new Error(`${url.href}: ${text}`);
      url = new URL(location, url);
    }
    return url;
  }
  return { visit, follow, json: async (url) => JSON.parse((await visit(url)).text) };
}

describe.each(dialects)('sign-in providers on %s', (dialect) => {
  let site, openId, oauth, api;

  const setGrants = (grants) =>
    site.run(
      `async (strapi, grants) => {
        const store = strapi.store({ type: 'plugin', name: 'users-permissions', key: 'grant' });
        const value = await store.get();
        for (const name in grants) value[name] = { ...value[name], ...grants[name] };
        await store.set({ value });
      }`,
      grants,
    );

  beforeAll(async () => {
    site = await startSite(dialect);
    api = `${site.url}/api`;
    [openId, oauth] = await Promise.all([startOpenIdProvider(`${api}/connect/company/callback`), startOAuthProvider()]);
    const common = { ...CLIENT, enabled: true, callback: FRONT };
    const local = {
      ...common,
      authorize_url: `${oauth.url}/authorize`,
      access_url: `${oauth.url}/token`,
      api_url: oauth.url,
    };
    await setGrants({ company: { ...common, issuer: openId.url }, google: local, github: local, own: local });
  });
  afterAll(() => Promise.all([site.stop(), openId.close(), oauth.close()]));

  async function signIn(provider, name, browser = newBrowser()) {
    expect((await browser.follow(`${api}/connect/${provider}`, name)).href).toBe(FRONT);
    return browser.json(`${api}/auth/${provider}/callback`);
  }

  test.each(['company', 'google', 'github'])(
    '%s adds a member once, and only with a verified address',
    async (provider) => {
      const name = `ida-${provider}`;
      const browser = newBrowser();
      const { jwt, user } = await signIn(provider, name, browser);
      expect(user).toMatchObject({ username: name, email: `${name}@example.com`, provider, confirmed: true });
      expect(await site.statusOf(jwt)).toBe(200);
      expect((await browser.visit(`${api}/auth/${provider}/callback`)).status).toBe(400);
      expect((await signIn(provider, name)).user.id).toBe(user.id);
      expect((await signIn(provider, 'unverified')).error.message).toContain('not verified');
      await site.edit(user.id, { blocked: true });
      expect((await signIn(provider, name)).error.message).toContain('blocked');
    },
  );

  test("another provider's account is not taken over, and a taken name gets a number", async () => {
    await site.member('ann');
    expect((await signIn('google', 'ann')).error.message).toBe('Email is already taken.');
    await site.member('bob', { email: 'robert@example.com' });
    expect((await signIn('github', 'bob')).user.username).toMatch(/^bob\d+$/);
    expect((await signIn('company', 'bob')).error.message).toBe('Email is already taken.');
  });

  test('a sign-in belongs to the browser, state and provider that started it', async () => {
    const toCallback = (browser, name) =>
      browser.follow(`${api}/connect/google`, name, `${api}/connect/google/callback`);
    const [first, second] = [newBrowser(), newBrowser()];
    const [ofFirst, ofSecond] = [await toCallback(first, 'one'), await toCallback(second, 'two')];
    for (const browser of [newBrowser(), second]) {
      expect((await browser.follow(ofFirst)).searchParams.get('error_description')).toBe('OAuth2 state mismatch');
      expect((await browser.visit(`${api}/auth/google/callback`)).status).toBe(400);
    }
    ofFirst.searchParams.set('code', ofSecond.searchParams.get('code'));
    expect((await first.follow(ofFirst)).searchParams.get('error_description')).toContain('bad_verification_code');
    await first.follow(`${api}/connect/google`, 'one');
    expect((await first.visit(`${api}/auth/github/callback`)).status).toBe(400);
  });

  test('the browser returns only to the stored page, unless callback.validate allows another', async () => {
    const start = (callback) => `${api}/connect/google?${new URLSearchParams({ callback }).toString()}`;
    const other = 'http://localhost:3001/signed-in';
    for (const callback of [other, '//localhost:3001', `${FRONT}/../out`, 'http://localhost:3000@127.0.0.1/signed-in'])
      expect((await newBrowser().json(start(callback))).error.message).toBe('Invalid callback URL provided');
    expect((await newBrowser().follow(start(`${FRONT}?next=cart`), 'cy')).search).toBe('?next=cart');
    await site.run(`(strapi) => void strapi.config.set('plugin::users-permissions.callback.validate', () => {})`);
    expect((await newBrowser().follow(start(other), 'cy', other)).href).toBe(other);
    for (const name of ['discord', 'constructor', 'email'])
      expect((await site.get(`connect/${name}`)).body.error.message).toBe('This provider is disabled');
  });

  test('an ID token counts only with its signature, and for this client', async () => {
    const connect = (id_token) =>
      site.run(
        `(strapi, tokens) => strapi.plugin('users-permissions').service('providers')
          .connect('company', tokens, { grantResponse: tokens }).then(({ email }) => email, ({ message }) => message)`,
        { id_token },
      );
    const [own, other] = [await openId.idTokenOf('fay', CLIENT.key), await openId.idTokenOf('fay', 'other')];
    expect(await connect(other)).toContain('not issued to this site');
    expect(await connect(own.replace(/[^.]+$/, other.split('.')[2]))).toContain('signature');
    expect(await connect(own)).toBe('fay@example.com');
  });

  test("an app's provider and its authCallback decide who the member is", async () => {
    await site.run(`(strapi) => strapi.plugin('users-permissions').service('providers-registry').add('own', {
      authCallback: ({ accessToken, providers }) => ({ email: 'own@example.com', nickname: accessToken + providers.own.key }),
    })`);
    expect((await signIn('own', 'dee')).user).toMatchObject({ username: 'own', nickname: 'dee.sitesite' });
  });

  test.each(['company', 'google', 'github'])(
    "%s takes a caller's token only if allowed, and only of this client",
    async (provider) => {
      const name = `eve-${provider}`;
      async function send(client) {
        const token = provider === 'company' ? await openId.tokenOf(name, client) : `${name}.${client}`;
        return site.get(`auth/${provider}/callback?access_token=${token}`);
      }
      expect((await send(CLIENT.key)).body.error.message).toContain('requires a completed provider session');
      await setGrants({ [provider]: { allowAccessTokens: true } });
      expect((await send('other')).status).toBe(400);
      expect((await send(CLIENT.key)).body.user.email).toBe(`${name}@example.com`);
      const { search } = await newBrowser().follow(`${api}/connect/${provider}`, name);
      expect((await site.get(`auth/${provider}/callback${search}`)).status).toBe(200);
    },
  );
});
