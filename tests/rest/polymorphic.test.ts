import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startSite } from '../tools/site.ts';
import { apiFiles, FILES, withClient } from './fixture.ts';

const text = { type: 'string' };
const SCRIPT = 'src/api/script/routes/script.js';
const SCHEMAS = {
  menu: {
    attributes: {
      home: { type: 'relation', relation: 'morphToOne' },
      entries: { type: 'relation', relation: 'morphToMany' },
    },
  },
  leaflet: {
    options: { draftAndPublish: true },
    attributes: { name: text, secret: { ...text, private: true }, photo: { type: 'media' } },
  },
  ledger: { attributes: { name: text } },
};
const [LEAFLET, LEDGER] = ['api::leaflet.leaflet', 'api::ledger.ledger'];

let site, app, menu, entries, token;
const namesIn = (list) => list.map(({ name }) => name);

beforeAll(async () => {
  const files = { ...Object.fromEntries(Object.entries(SCHEMAS).flatMap(apiFiles)), [SCRIPT]: FILES[SCRIPT] };
  site = await startSite({ files });
  app = withClient(site.app);
  entries = await app.run(`async (strapi) => {
    const add = (__type, data, status) =>
      strapi.documents(__type).create({ data, status }).then(({ documentId }) => ({ __type, documentId }));
    const file = { name: 'a.txt', hash: 'a', mime: 'text/plain', size: 1, url: 'http://127.0.0.1/a.txt', provider: 'other' };
    const photo = (await add('plugin::upload.file', file)).documentId;
    return [
      await add('${LEAFLET}', { name: 'live', secret: 'SECRET', photo }, 'published'),
      await add('${LEDGER}', { name: 'accounts' }),
      await add('${LEAFLET}', { name: 'draft', photo }),
    ];
  }`);
  menu = await site.full.create('menu', { home: entries[1], entries: { set: entries } });
  token = await app.token(['menu.find', 'menu.create', 'leaflet.find']);
});
afterAll(() => site.stop());

test('tools show typed links, and take them back as they were read', async () => {
  const read = await site.full.read('menu', menu);
  expect(read).toMatchObject({ home: entries[1], entries });
  await site.full.update('menu', menu, read);
  const populated = await site.full.read('menu', menu, { populate: 'entries' });
  expect(namesIn(populated.entries)).toEqual(['live', 'accounts', 'draft']);
});

test('the Content API shows only the types, versions and fields that the caller may read', async () => {
  const get = (populate) => app.get('menus', token, { populate });
  for (const populate of [
    '*',
    { entries: { populate: '*' } },
    { entries: { on: { [LEAFLET]: true, [LEDGER]: true } } },
  ]) {
    const { data, text } = await get(populate);
    expect(data[0].entries).toMatchObject([{ __type: LEAFLET, name: 'live' }]);
    expect(text).not.toMatch(/SECRET|accounts|draft/);
  }
  expect((await get({ entries: { count: true } })).data[0].entries).toEqual({ count: 1 });
  expect((await get({ entries: { on: { [LEAFLET]: { filters: { secret: 'SECRET' } } } } })).status).toBe(400);
  expect((await get({ entries: { populate: { photo: { filters: { folderPath: '/' } } } } })).status).toBe(400);
  expect((await app.call('POST', 'menus', { token, data: { entries: { connect: [entries[1]] } } })).status).toBe(400);
  expect((await app.call('POST', 'menus', { token, data: { home: entries[0] } })).status).toBe(201);
});

test("a file's related entries are limited in the same way", async () => {
  const { data, text } = await app.get('leaflets', token, { populate: 'photo.related' });
  expect(data[0].photo.related).toMatchObject([{ __type: LEAFLET, name: 'live' }]);
  expect(text).not.toContain('SECRET');
  const files = await app.get('upload/files', await app.token('full-access'), { populate: 'related' });
  expect(namesIn(files[0].related)).toContain('live');
});

test('an export and an import keep the links and their order', async () => {
  expect(await app.cli(['export', '-f', 'site', '--no-encrypt', '--no-compress', '--exclude', 'files'])).toMatchObject({
    code: 0,
  });
  await site.full.update('menu', menu, { home: entries[0], entries: { set: [] } });
  expect(await app.cli(['import', '-f', 'site.tar', '--force'])).toMatchObject({ code: 0 });
  expect(await site.full.read('menu', menu)).toMatchObject({ home: entries[1], entries });
});
