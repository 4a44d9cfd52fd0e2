import fs from 'node:fs';
import http from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp, until } from '../support/app.ts';

const files = {
  'config/api.json': { rest: { prefix: '/v1' } },
  'config/middlewares.json': [
    ...['errors', 'security', 'cors', 'poweredBy', 'query', 'session', 'favicon', 'public'].map(
      (name) => `strapi::${name}`,
    ),
    { name: 'strapi::body', config: { formidable: { maxFileSize: 400_000 } } },
    { name: 'global::stamp', config: { value: 'app' } },
  ],
  'favicon.png': 'icon',
  'secret.txt': 'secret',
  'public/robots.txt': 'robots',
  'public/.hidden': 'secret',
  'public/uploads/page.html': '<script>alert(1)</script>',
  'public/uploads/code.js': 'alert(1)',
  'src/middlewares/stamp.js': `module.exports = ({ value }) => (ctx, next) => { ctx.append('X-Stamp', value); return next(); };`,
  'src/policies/has-flag.js': `module.exports = (ctx, { flag }) => flag in ctx.request.query;`,
  'src/api/note/policies/careless.js': `module.exports = (ctx) => { ctx.forbidden(); };`,
  'src/api/note/controllers/note.js': `const { errors } = require('@strapi/utils');
    module.exports = ({ strapi }) => ({
      echo(ctx) { return { params: ctx.params, query: ctx.query, body: ctx.request.body, via: this.name() }; },
      name: () => strapi.requestContext.get().state.route.info.apiName,
      refuse: (ctx) => ctx.badRequest('No good', { field: 'title' }),
      missing() { throw new errors.NotFoundError('No such note'); },
      crash() { throw Object.assign(new Error('password=hunter2'), { status: 401 }); },
      teapot: (ctx) => ctx.throw(409, 'Taken'),
      count: (ctx) => ({ visits: (ctx.session.visits = (ctx.session.visits ?? 0) + 1) }),
      names: ({ request }) => request.files.file.map((file) => file.originalFilename),
      upload: ({ request }) => ({ body: request.body, path: request.files.file.filepath,
        text: require('node:fs').readFileSync(request.files.file.filepath, 'utf8') }),
    });`,
  'src/api/note/routes/note.js': String.raw`
    const open = (method, path, action, config) => ({ method, path, handler: 'note.' + action, config: { auth: false, ...config } });
    module.exports = { get routes() { return [
      open('GET', '/notes/:id(\\d+)/:slug?', 'echo'), open('POST', '/notes', 'echo'), open('POST', '/upload-note', 'upload'),
      open('POST', '/names', 'names'),
      ...['refuse', 'missing', 'crash', 'teapot', 'count'].map((action) => open('GET', '/' + action, action)),
      open('GET', '/flagged', 'echo', { policies: [{ name: 'global::has-flag', config: { flag: 'go' } }],
        middlewares: [{ name: 'global::stamp', config: { value: 'route' } }] }),
      open('GET', '/careless', 'echo', { policies: ['careless'] }),
      { method: 'GET', path: '/closed', handler: 'note.echo' },
    ]; } };`,
  'config/plugins.json': { shop: { resolve: './src/plugins/shop' } },
  'src/plugins/shop/strapi-server.js': `const { errors } = require('@strapi/utils');
    const route = (path, config) => ({ method: 'GET', path, handler: 'till.who', config });
    module.exports = {
      controllers: { till: { who: (ctx) => ({ who: ctx.state.auth?.credentials ?? null }) } },
      routes: {
        admin: { routes: [route('/private')] },
        site: { type: 'content-api', routes: [route('/open', { auth: false }), route('/bare', { auth: false, prefix: '' })] },
        keyed: { type: 'keyed', routes: [route('/keyed')] },
        orphan: { type: 'nobody-serves-this', routes: [route('/orphan')] },
      },
      register({ strapi }) {
        strapi.auth.register('keyed', {
          name: 'key',
          authenticate: (ctx) => ({ authenticated: ctx.get('X-Scope') !== '', credentials: ctx.get('X-Scope') }),
          verify({ credentials }, { scope }) { if (!scope.includes(credentials)) throw new errors.ForbiddenError('why'); },
        });
        strapi.server.intercept('/raw', async (ctx) => { ctx.body = await require('node:stream/consumers').text(ctx.req); });
      },
    };`,
};

let app;
beforeAll(async () => void (app = await startApp({ files })));
afterAll(() => app.stop());

const call = async (address, options) => {
  const reply = await app.fetch(address, options);
  return { status: reply.status, headers: Object.fromEntries(reply.headers), ...(await reply.json()) };
};
const post = (body, type = 'application/json') =>
  call('/v1/notes', { method: 'POST', body, headers: { 'content-type': type } });

/** fetch would tidy the path before sending it. */
const getExactly = (path) => new Promise((resolve) => http.get(app.url, { path }, (reply) => resolve(reply.resume())));

test('/_health answers 204', async () => {
  expect((await app.fetch('/_health')).status).toBe(204);
  expect((await app.fetch('/_health', { method: 'HEAD' })).status).toBe(204);
});

describe('routes', () => {
  test('a controller gets params, a nested query and the request context', async () => {
    expect(await call('/v1/notes/7/caf%C3%A9?filters[a][$in][0]=x&empty')).toMatchObject({
      params: { id: '7', slug: 'café' },
      query: { filters: { a: { $in: ['x'] } }, empty: null },
      via: 'note',
    });
    expect((await call('/v1/notes/7')).params).toEqual({ id: '7' });
    expect((await call('/v1/notes/seven')).status).toBe(404);
  });

  test.each(['/v1/shop/open', '/v1/bare'])("a plugin's route answers at %s", async (address) =>
    expect(await call(address)).toMatchObject({ status: 200, who: null }),
  );

  test('a policy decides before the middlewares of its route run', async () => {
    expect(await call('/v1/flagged')).toMatchObject({
      status: 403,
      error: { name: 'PolicyError' },
      headers: { 'x-stamp': 'app' },
    });
    expect(await call('/v1/flagged?go')).toMatchObject({ status: 200, headers: { 'x-stamp': 'app, route' } });
  });

  test('a policy that tries to answer by itself lets nothing through', async () =>
    expect(await call('/v1/careless')).toMatchObject({ status: 500, data: null }));

  test.each(['/v1/closed', '/shop/private', '/shop/orphan', '/shop/keyed'])(
    '%s is closed to a stranger',
    async (address) => expect([401, 403]).toContain((await call(address)).status),
  );

  test("a strategy verifies the scope that is named after the route's handler", async () => {
    const as = (scope) => call('/shop/keyed', { headers: { 'X-Scope': scope } });
    expect(await as('plugin::shop.till.who')).toMatchObject({ status: 200, who: 'plugin::shop.till.who' });
    expect(await as('other')).toMatchObject({ status: 403, error: { name: 'ForbiddenError', message: 'Forbidden' } });
  });

  test("an intercepted path gets its raw body and the app's middlewares, but no CORS", async () => {
    const headers = { 'content-type': 'application/json', origin: 'https://site.example' };
    const reply = await app.fetch('/raw', { method: 'POST', body: '{ broken', headers });
    expect(await reply.text()).toBe('{ broken');
    expect(reply.headers.get('x-stamp')).toBe('app');
    expect(reply.headers.has('access-control-allow-origin')).toBe(false);
  });

  test('a session lasts across requests', async () => {
    const cookies = (await app.fetch('/v1/count')).headers.getSetCookie().map((cookie) => cookie.split(';')[0]);
    expect((await call('/v1/count', { headers: { cookie: cookies.join('; ') } })).visits).toBe(2);
  });
});

describe('errors', () => {
  test.each([
    ['/v1/refuse', { status: 400, name: 'BadRequestError', message: 'No good', details: { field: 'title' } }],
    ['/v1/missing', { status: 404, name: 'NotFoundError', message: 'No such note', details: {} }],
    ['/v1/teapot', { status: 409, name: 'ConflictError', message: 'Taken' }],
    ['/v1/crash', { status: 500, name: 'InternalServerError', message: 'Internal Server Error' }],
    ['/nowhere', { status: 404, name: 'NotFoundError', message: 'Not Found', details: {} }],
    ['/v1/upload-note', { status: 404, name: 'NotFoundError', message: 'Not Found', details: {} }],
  ])("%s has Strapi's error body", async (address, error) => {
    const reply = await app.fetch(address);
    expect([reply.status, await reply.json()]).toEqual([error.status, { data: null, error }]);
  });

  test('the log has what the caller was not told', async () => {
    await call('/v1/crash');
    expect(await until(() => app.logs().includes('Error: password=[redacted]'))).toBe(true);
  });
});

describe('bodies and queries', () => {
  test.each([
    ['JSON', '{"a":"é"}', 'application/json', { a: 'é' }],
    ['JSON with a byte order mark', '\uFEFF{"a":1}', 'Application/JSON; charset=UTF-8', { a: 1 }],
    ['Latin-1 that says so', Buffer.from('{"a":"é"}', 'latin1'), 'application/json; charset=iso-8859-1', { a: 'é' }],
    ['a form', 'a[b]=1', 'application/x-www-form-urlencoded', { a: { b: '1' } }],
    ['text', 'hello', 'text/plain', 'hello'],
  ])('%s is parsed', async (_, body, type, parsed) => expect((await post(body, type)).body).toEqual(parsed));

  test.each([
    ['broken JSON', '{"a":', 400, 'not valid JSON'],
    ['a prototype key', '{"__proto__":{"admin":true}}', 400, 'prototype'],
    ['bytes that are not UTF-8', Buffer.from('{"a":"é"}', 'latin1'), 400, 'UTF-8'],
    ['deep nesting', '['.repeat(100_000) + ']'.repeat(100_000), 400, '100 levels'],
    ['a large body', JSON.stringify({ a: 'x'.repeat(3_000_000) }), 413, '1mb'],
  ])('%s is refused', async (_, body, status, words) =>
    expect(await post(body)).toMatchObject({ status, error: { message: expect.stringContaining(words) } }),
  );

  test('a long list stays a list, and a query past a limit is refused rather than cut', async () => {
    const list = Array.from({ length: 300 }, (_, index) => `a[${index}]=x`).join('&');
    expect((await call(`/v1/notes/1?${list}`)).query.a).toHaveLength(300);
    for (const query of [`a${'[b]'.repeat(21)}=1`, 'a[99999999]=1', 'a=1&'.repeat(2001)])
      expect((await call(`/v1/notes/1?${query}`)).status).toBe(400);
  });

  test('an upload exists for its request only, and has a size limit', async () => {
    const upload = (text) => {
      const body = new FormData();
      body.set('title', 'A file');
      body.set('file', new Blob([text]), 'a.txt');
      return call('/v1/upload-note', { method: 'POST', body });
    };
    const stored = await upload('content');
    expect(stored).toMatchObject({ text: 'content', body: { title: 'A file' } });
    expect(fs.existsSync(stored.path)).toBe(false);
    expect((await upload('x'.repeat(500_000))).status).toBe(413);
    expect((await post('nonsense', 'multipart/form-data')).status).toBe(400);
  });

  test('files keep the order in which they were sent', async () => {
    const names = Array.from({ length: 40 }, (_, index) => `${index}.txt`);
    const body = new FormData();
    for (const [index, name] of names.entries())
      body.append('file', new Blob([index % 2 ? '' : 'x'.repeat(15_000)]), name);
    expect(await (await app.fetch('/v1/names', { method: 'POST', body })).json()).toEqual(names);
  });
});

describe('headers and files', () => {
  test('any site may call the API, but not with cookies', async () => {
    const { headers } = await call('/v1/bare', { headers: { origin: 'https://site.example' } });
    expect(headers).toMatchObject({
      'access-control-allow-origin': 'https://site.example',
      'x-frame-options': 'SAMEORIGIN',
    });
    expect(headers).not.toHaveProperty('access-control-allow-credentials');
  });

  test('public files and the icon are served, with ranges', async () => {
    expect(await (await app.fetch('/favicon.ico')).text()).toBe('icon');
    const part = await app.fetch('/robots.txt', { headers: { range: 'bytes=0-2' } });
    expect([part.status, await part.text()]).toEqual([206, 'rob']);
    expect((await app.fetch('/robots.txt', { headers: { range: 'bytes=90-99' } })).status).toBe(416);
  });

  test.each(['/../secret.txt', '/%2e%2e/secret.txt', '/.hidden', '/uploads', '/uploads/', '/%00', '/%'])(
    '%s is not found',
    async (path) => expect((await getExactly(path)).statusCode).toBe(404),
  );

  test.each(['/uploads/page.html', '/%75ploads/page.html', '/x/../uploads/page.html', '//uploads/page.html'])(
    'an upload reached by %s cannot run script',
    async (path) => {
      const { statusCode, headers } = await getExactly(path);
      expect(statusCode).toBe(200);
      expect(headers['content-security-policy']).toMatch(/^sandbox; default-src 'none'/);
      expect(headers['x-content-type-options']).toBe('nosniff');
    },
  );

  test('an uploaded script is only text', async () =>
    expect((await getExactly('/uploads/code.js')).headers['content-type']).toMatch(/^text\/plain/));
});

test.each([
  [{ whitelist: ['10.0.0.0/8'] }, 403],
  [{ whitelist: ['127.0.*'], blacklist: ['127.0.0.2'] }, 404],
])('strapi::ip with %j answers %i, also ahead of an intercepted path', async (config, status) => {
  const guarded = await startApp({
    files: {
      'config/middlewares.json': ['strapi::errors', { name: 'strapi::ip', config }, 'strapi::query', 'strapi::body'],
      'src/index.js': `exports.register = ({ strapi }) => strapi.server.intercept('/raw', (ctx) => ctx.notFound());`,
    },
  });
  try {
    for (const address of ['/raw', '/other']) expect((await guarded.fetch(address)).status).toBe(status);
  } finally {
    await guarded.stop();
  }
});
