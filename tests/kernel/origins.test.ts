import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { panelClient } from '../admin/support.ts';

const ORIGIN = 'https://front.example';
let app;

beforeAll(async () => {
  const cors = `{ name: 'strapi::cors', config: { origin: async (ctx) => JSON.parse(ctx.query.allow ?? '[]') } }`;
  app = await startApp({
    files: {
      'config/server.js': 'module.exports = { proxy: true };',
      'config/middlewares.js': `module.exports = ['strapi::errors', 'strapi::security', ${cors}, 'strapi::query', 'strapi::body', 'strapi::public', 'strapi::favicon'];`,
    },
  });
});
afterAll(() => app?.stop());

test.each([
  ['*', ORIGIN, null],
  [['*'], ORIGIN, null],
  ['https://other.example, *', ORIGIN, null],
  [[ORIGIN], ORIGIN, 'true'],
  [['https://other.example'], null, null],
])('an origin function that gives %j allows %s, with credentials: %s', async (allow, origin, credentials) => {
  for (const method of ['GET', 'OPTIONS']) {
    const { headers } = await app.fetch(`/api/none?allow=${encodeURIComponent(JSON.stringify(allow))}`, {
      method,
      headers: { origin: ORIGIN, 'access-control-request-method': 'GET' },
    });
    expect(headers.get('access-control-allow-origin')).toBe(origin);
    expect(headers.get('access-control-allow-credentials')).toBe(credentials);
  }
});

test('wrong passwords from one IPv6 /64 count together', async () => {
  const attempt = async (address) => {
    const credentials = { email: 'nobody@example.com', password: 'wrong' };
    return (await panelClient(app).send('POST', '/session', credentials, { 'x-forwarded-for': address })).status;
  };
  for (let host = 1; host <= 5; host++) expect(await attempt(`2001:db8:0:1::${host}`)).toBe(401);
  expect(await attempt('2001:DB8:0:1:ffff::6')).toBe(429);
  expect(await attempt('2001:db8:0:2::1')).toBe(401);
});
