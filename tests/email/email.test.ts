import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { panelClient } from '../admin/support.ts';
import { startApp, until } from '../support/app.ts';
import { startMailbox } from './mailbox.ts';

// The route calls a method of the service, as an app's controller would.
const INDEX = `module.exports = {
  register({ strapi }) {
    const handler = async (ctx) => {
      const [method, ...args] = ctx.request.body;
      try {
        ctx.body = { result: await strapi.plugin('email').service('email')[method](...args) };
      } catch (error) {
        ctx.body = { error: error.message };
      }
    };
    strapi.server.routes([{ method: 'POST', path: '/call', handler, config: { auth: false } }]);
  },
};`;

const start = (config, { files, env } = {}) =>
  startApp({ env, files: { 'src/index.js': INDEX, 'config/plugins.json': { email: { config } }, ...files } });
const post = (app, path, body) =>
  app.fetch(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
const call = async (app, ...args) => (await post(app, '/call', args)).json();

describe('over SMTP', () => {
  let app, mailbox, config;
  const to = 'ann@example.com';
  const fill = (template, data) =>
    call(app, 'sendTemplatedEmail', { to }, { subject: '', html: '', ...template }, data);

  beforeAll(async () => {
    mailbox = await startMailbox();
    // The extension adds a public copy of the route.
    const extension = `module.exports = (plugin) => {
      plugin.routes['content-api'].routes.push({ method: 'POST', path: '/open', handler: 'email.send', config: { auth: false } });
      return plugin;
    };`;
    const { port, auth } = mailbox.config.providerOptions;
    config = { ...mailbox.config, providerOptions: `smtp://${auth.user}:${auth.pass}@127.0.0.1:${port}` };
    app = await start(config, { files: { 'src/extensions/email/strapi-server.js': extension } });
  });
  afterAll(() => Promise.all([app.stop(), mailbox.close()]));

  test('send delivers with the default sender, and hides bcc', async () => {
    const { result } = await call(app, 'send', { to, bcc: 'bob@example.com', subject: 'Hi', text: 'Grüße' });
    expect(result.accepted).toEqual([to, 'bob@example.com']);
    const { head, body } = await mailbox.next();
    expect(head).toMatch(/^From: Site <site@example.com>\r$/m);
    expect(head).toMatch(/^Reply-To: help@example.com\r$/m);
    expect(head).not.toContain('bob@');
    expect(body).toContain('Grüße');
    expect((await call(app, 'getProviderSettings')).result).toEqual(config);
  });

  test('a value in a template stays text, and adds no header', async () => {
    const name = '<%= secret %> $& <b>\r\nBcc: eve@example.com';
    const template = { subject: 'For <%= user.name %>', text: '<%=n%>,<%= none %>.', html: '<p><%- user.name %></p>' };
    await fill(template, { user: { name }, n: 0, none: null, secret: 'hidden' });
    const message = await mailbox.next();
    expect(message.to).toEqual([to]);
    expect(message.head).not.toMatch(/^Bcc/im);
    expect(message.body).toContain('0,.');
    expect(message.body).toContain('<p>&lt;%= secret %&gt; $&amp; &lt;b&gt;');
    expect(message.head + message.body).not.toContain('hidden');
  });

  test.each([
    ['<% process.exit() %>', 'cannot run code'],
    ['<%= user.name.trim() %>', 'cannot run code'],
    ['<%- 1 + 1 %>', 'cannot run code'],
    ['<%= user.constructor.name %>', 'no text or number at "user.constructor.name"'],
    ['<%= user %>', 'no text or number at "user"'],
  ])('the template %s is refused', async (text, error) => {
    expect(await fill({ text }, { user: { name: 'Ann' } })).toEqual({ error: expect.stringContaining(error) });
  });

  test.each([
    ['to', `${to}\nBcc: eve@example.com`],
    ['cc', [{ name: 'A\rB', address: to }]],
    ['headers', { 'X-A\nBcc': 'eve@example.com' }],
  ])('a line break in %s is refused', async (key, value) => {
    expect((await call(app, 'send', { to, text: 'a', [key]: value })).error).toContain(`"${key}"`);
  });

  test('the route needs a grant, and never reads a file for its caller', async () => {
    const message = { to, subject: 'Form', text: 'Hello', attachments: [{ filename: 'a.txt', content: 'x' }] };
    expect((await post(app, '/api/email', message)).status).toBe(401);
    const path = `${app.dir}/src/index.js`;
    for (const bad of [{ html: { path } }, { attachments: [{ path }] }, { raw: 'a' }, { to: 'a@refused.example' }])
      expect((await post(app, '/api/email/open', { ...message, ...bad })).status).toBe(400);
    expect(mailbox.messages).toEqual([]);
    expect(await (await post(app, '/api/email/open', message)).json()).toEqual({});
    expect((await mailbox.next()).body).toContain('filename=a.txt');
    expect(app.logs()).not.toContain('smtp-secret');
  });
});

test('a provider package gets its options, the settings and the message', async () => {
  const source = 'exports.init = (options, settings) => ({ send: (message) => ({ options, settings, message }) });';
  const files = { 'node_modules/@strapi/provider-email-post/index.js': source };
  const app = await start({ provider: 'Post', providerOptions: { key: 1 } }, { files });
  try {
    expect((await call(app, 'send', { to: 'a@example.com', subject: 'A\r\nB', templateId: 7 })).result).toEqual({
      options: { key: 1 },
      settings: { defaultFrom: 'no-reply@localhost' },
      message: { to: 'a@example.com', subject: 'A B', templateId: 7 },
    });
    app.write({ 'config/plugins.json': { email: { config: { provider: 'absent' } } } });
    await expect(app.restart()).rejects.toThrow('The email provider "absent" of config/plugins is not installed');
  } finally {
    await app.stop();
  }
});

test('without a provider, development logs the mail, and production says so and logs none', async () => {
  const apps = await Promise.all(['development', 'production'].map((NODE_ENV) => start(null, { env: { NODE_ENV } })));
  const [development, production] = apps;
  try {
    const message = { to: 'a@example.com', subject: 'Reset', text: 'the-secret-link' };
    expect(await call(development, 'send', message)).toEqual({});
    await until(() => development.logs().includes('the-secret-link'));
    await until(() => production.logs().includes('No email provider is configured'));
    expect((await call(production, 'send', message)).error).toContain('No email provider is configured');
    const reset = await panelClient(production).send('POST', '/password-reset', { email: 'a@example.com' });
    expect(reset.body.error.message).toContain('admin:reset-user-password');
    expect(production.logs()).not.toContain('the-secret-link');
  } finally {
    await Promise.all(apps.map((app) => app.stop()));
  }
});
