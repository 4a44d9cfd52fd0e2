import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { linesOf } from './archives.ts';
import { copyToPostgres, recorded, writeSqlite } from './strapi-database.ts';
import { files, LATER_MIGRATION, PASSWORD, siteAnswersOf } from './strapi-site.ts';
import { call, run, uid } from './workshop.ts';

const { answers, tokens, jwt, tomsWriter } = recorded;
// On SQLite, Strapi rounds this number when it reads it. The import gives what is stored.
answers.catalogues[0].note.big = '9007199254740993';
// Strapi shows a linked password, and leaves out a stored morphToOne when the query names its fields.
const { mentions } = answers.catalogues[2];
delete mentions[1].secret;
answers.catalogues[2].subject = mentions[2];
const MEMBER = 'plugin::users-permissions.user';
const explorer = (verb) => `plugin::content-manager.explorer.${verb}`;

describe.each(dialects)('mortise import --from-strapi, from and to %s', (dialect) => {
  let app;
  let output;
  const folder = () => path.join(app.dir, 'old');
  const sqlite = (sql) => writeSqlite(path.join(folder(), 'strapi.db'), sql);
  const contents = () =>
    fs.readdirSync(folder()).map((name) => [name, fs.readFileSync(path.join(folder(), name), 'hex')]);
  const importFrom = (source, options) => app.cli(['import', '--force', '--from-strapi', source], options);
  const get = (address, token) => app.fetch(address, { headers: token && { authorization: `Bearer ${token}` } });
  const post = (address, body, headers) =>
    app.fetch(address, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
      body: JSON.stringify(body),
    });
  const mcp = (token, name, args = {}) =>
    post(
      '/mcp',
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } },
      { authorization: `Bearer ${token}` },
    );
  const listed = async (...args) => (await (await mcp(...args)).json()).result?.structuredContent?.results;
  const signIn = () => post('/api/auth/local', { identifier: 'ida', password: PASSWORD });

  beforeAll(async () => {
    app = await createApp({ files: { ...files, ...LATER_MIGRATION }, dialect });
    fs.mkdirSync(folder());
    const source =
      dialect === 'sqlite'
        ? sqlite('pragma journal_mode = wal')
        : await copyToPostgres(app.database.config.connection.connectionString, 'strapi');
    const before = contents();
    const { code, stdout, stderr } = await importFrom(source);
    if (code !== 0) throw new Error(stderr);
    output = { stdout, before, after: contents(), ranMigration: fs.existsSync(path.join(app.dir, 'ran.txt')) };
    await app.start();
  });
  afterAll(() => app.stop());

  test('gives the answers that Strapi gave, with its settings and webhooks, and leaves its files as they were', async () => {
    expect(await siteAnswersOf(app)).toEqual(answers);
    const configuration = async (strapi) => [
      await strapi.store({ type: 'plugin', name: 'shop', environment: 'production' }).get({ key: 'currency' }),
      await strapi.service('plugin::webhooks.store').findWebhooks(),
    ];
    expect(await run(app, configuration)).toMatchObject([
      { code: 'EUR' },
      [{ name: 'Rebuild', headers: { 'X-Site': 'workshop' }, events: ['entry.publish'] }],
    ]);
    expect(output.after).toEqual(output.before);
    expect(output.stdout).toContain('The table visits belongs to no schema');
  });

  test('runs only the migrations that Strapi had not run, and only once the content is there', () => {
    expect([output.ranMigration, app.read('ran.txt')]).toEqual([false, 'later ']);
  });

  test('admins keep their ids, passwords and entries', async () => {
    const attempt = (strapi, name, password) => strapi.access.users.checkCredentials(`${name}@example.com`, password);
    expect(await run(app, attempt, 'tom', PASSWORD)).toMatchObject({ id: 3, roles: [{ name: 'Viewer' }] });
    expect([await run(app, attempt, 'tom', 'wrong'), await run(app, attempt, 'bea', PASSWORD)]).toEqual([null, null]);
    const populate = ['createdBy', 'updatedBy'];
    expect(await call(app, uid('writer'), 'findOne', { documentId: tomsWriter, populate })).toMatchObject({
      createdBy: { firstname: 'Tom' },
      updatedBy: { firstname: 'Olive' },
    });
    expect(await run(app, (strapi) => strapi.access.users.create({ email: 'new@example.com' }))).toMatchObject({
      id: 6,
    });
    expect(output.stdout).toContain("Strapi's invitation of ivy@example.com has ended");
  });

  test('a role has the rights that it had in effect, and gets no default grant at the next start', async () => {
    const permission = (action, subject, properties, conditions = []) => ({ action, subject, properties, conditions });
    expect(await run(app, (strapi) => strapi.access.permissionsOf(3))).toEqual([
      permission('mcp:use', null, {}),
      permission(explorer('read'), uid('book'), { fields: ['name'], locales: ['fr'] }),
      permission(explorer('update'), uid('topic'), { fields: ['name'] }),
      permission(explorer('read'), uid('writer'), { fields: ['name'] }, ['admin::is-creator']),
    ]);
    expect(output.stdout).toMatch(/"Viewer" lost permissions that name no locale.*read on api::topic.topic/);
    expect(output.stdout).toMatch(/"Viewer" lost what this site does not have.*plugin::gone.condition.*marketplace/);
  });

  test('admin tokens work within their fields, locales and conditions, and not for a blocked owner', async () => {
    const [book] = await listed(tokens.french, 'list_book', { locale: 'fr' });
    expect(['name' in book, 'textValue' in book]).toEqual([true, false]);
    expect(await listed(tokens.french, 'list_book', { locale: 'en' })).toBeUndefined();
    expect(await listed(tokens.french, 'list_topic')).toBeUndefined();
    expect(await listed(tokens['own-writers'], 'list_writer')).toMatchObject([{ documentId: tomsWriter }]);
    expect(output.stdout).toMatch(/"own-writers" is limited to its owner's rights in: \S+delete/);
    for (const name of ['blocked', 'reader']) expect((await mcp(tokens[name], 'list_writer')).status).toBe(401);
  });

  test.each([
    ['reader', '/api/books?status=draft', 200],
    ['books', '/api/books?status=draft', 200],
    ['books', '/api/writers', 403],
    ['expired', '/api/books', 401],
    ['french', '/api/books', 401],
    ['nobody', '/api/writers', 200],
    ['nobody', '/api/books', 403],
  ])('the Content API answers %s at %s with %i', async (name, address, status) => {
    expect((await get(address, tokens[name])).status).toBe(status);
  });

  test('members keep their passwords and sessions, and lose their reset codes', async () => {
    expect([(await signIn()).status, (await get('/api/users/me', jwt)).status]).toEqual([200, 200]);
    const codes = await run(app, ({ db }) => db.select('select reset_password_token as code from up_users'));
    expect(codes).toEqual([{ code: null }]);
  });

  test('a later import follows Strapi, also one from before admin tokens, and a failed one changes nothing', async () => {
    const older = `delete from strapi_api_tokens where kind = 'admin' or name = 'books';
      alter table strapi_api_tokens drop column kind;
      drop table admin_permissions_api_token_lnk; drop table strapi_api_tokens_admin_user_owner_lnk;
      update strapi_core_store_settings set value = json_remove(value, '$."admin::permission".attributes.apiToken',
        '$."admin::api-token".attributes.kind', '$."admin::api-token".attributes.adminUserOwner')
      where key = 'strapi_content_types_schema';`;
    const failed = await importFrom(sqlite(`${older} update books set integer_value = 'many'`));
    expect(failed.stderr).toMatch(/integerValue must be a whole number[^]*Nothing was imported/);
    expect(await run(app, (strapi) => strapi.access.contentApi.tokens.exists({ name: 'books' }))).toBe(true);

    const picture = `public${answers.files[0].url}`;
    app.write({ [picture]: 'bytes' });
    const { stdout } = await importFrom(sqlite(older));
    expect(stdout).toContain('Revoked the token "books"');
    await until(async () => (await get('/api/books', tokens.books)).status === 401);
    expect((await get('/api/books', tokens.reader)).status).toBe(200);
    expect(await siteAnswersOf(app)).toEqual(answers);
    expect(app.read(picture)).toBe('bytes');
  });

  if (dialect !== 'sqlite') return;

  test("says that members' emails still have Strapi's sender", () => {
    expect(output.stdout).toContain('no-reply@strapi.io');
  });

  test('an export holds members without reset codes, and a merge of it leaves the roles as the site has them', async () => {
    await run(app, ({ db }) => db.write("update up_users set reset_password_token = 'secret'"));
    await app.cli(['export', '--no-encrypt', '--format', 'dir', '-f', 'out', '--exclude', 'files']);
    const file = 'out/entities/entities_00001.jsonl';
    const entities = linesOf(app.read(file));
    const member = entities.find(({ type }) => type === MEMBER).data;
    expect(member).toMatchObject({ password: expect.stringMatching(/^\$2/), resetPasswordToken: null });

    for (const { type, data } of entities) if (type.includes('users-permissions')) data.documentId += 'x';
    Object.assign(member, { username: 'eve', email: 'eve@example.com' });
    app.write({ [file]: entities.map((line) => JSON.stringify(line)).join('\n') });
    const roles = () => call(app, 'plugin::users-permissions.role', 'findMany', { populate: ['permissions'] });
    const before = await roles();
    const closed = await run(app, async ({ store }) => {
      const advanced = store({ type: 'plugin', name: 'users-permissions', key: 'advanced' });
      await advanced.set({ value: { ...(await advanced.get()), allow_register: false } });
      return advanced.get();
    });
    const { stdout } = await app.cli(['import', '--force', '--merge', '-f', 'out']);
    expect(stdout).toContain('role "Public"');
    expect(stdout.match(/Kept this site's setting \S+/g)).toEqual([expect.stringContaining('permissions_advanced')]);
    expect(
      await run(app, ({ store }) => store.get({ type: 'plugin', name: 'users-permissions', key: 'advanced' })),
    ).toEqual(closed);
    expect(await roles()).toEqual(before);
    const session = await (await post('/api/auth/local', { identifier: 'eve', password: PASSWORD })).json();
    expect((await get('/api/users/me', session.jwt)).status).toBe(200);
  });

  test("refuses the app's own database, and a missing file, and changes nothing", async () => {
    const filename = sqlite();
    const before = contents();
    const env = { TEST_DATABASE: JSON.stringify({ client: 'sqlite', connection: { filename } }) };
    expect((await importFrom(filename, { env })).stderr).toMatch(/needs one of its own.*DATABASE_FILENAME/);
    expect((await importFrom('old/missing.db')).stderr).toContain('There is no file "old/missing.db"');
    expect((await app.cli(['import', '--force', '-f', filename])).stderr).toContain('--from-strapi');
    expect(contents()).toEqual(before);
  });
});
