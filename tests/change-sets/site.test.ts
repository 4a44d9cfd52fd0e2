import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';

/** Runs in the app. Each action runs in the set that the request names, or on the live site. */
function register({ strapi }) {
  const [notes, locales] = [() => strapi.documents('api::note.note'), () => strapi.service('plugin::i18n.locales')];
  const actions = {
    open: async () => (await strapi.content.changeSets.create({ title: 'Work' })).id,
    merge: (id) => strapi.content.changeSets.merge(id),
    add: async (params) => (await notes().create(params)).documentId,
    titles: async () => (await notes().findMany({ locale: '*', sort: 'title' })).map(({ title }) => title),
    addLocale: (code) => locales().create({ code }),
    deleteLocale: async (code) => locales().delete(await locales().findByCode(code)),
    addMember: () => strapi.db.query('plugin::users-permissions.user').create({ data: { username: 'ida' } }),
    addRole: () => strapi.db.query('plugin::users-permissions.role').create({ data: { name: 'Owner' } }),
    store: () => strapi.store.set({ key: 'setting', value: 1 }),
  };
  async function handler(ctx) {
    const { action, set = null, input } = ctx.request.body;
    ctx.body = await strapi.content.changeSets
      .run(set, () => actions[action](input))
      .then(
        (value) => ({ value }),
        ({ message }) => ({ value: message }),
      );
  }
  strapi.server.routes([{ method: 'POST', path: '/act', config: { auth: false }, handler }]);
}

const localized = { i18n: { localized: true } };
const files = {
  'package.json': { dependencies: { '@strapi/plugin-users-permissions': '5' } },
  'config/plugins.js': `module.exports = { 'users-permissions': { config: { jwtSecret: 'a secret for this test alone' } } };`,
  'src/index.js': `module.exports = { register: ${String(register)} };`,
  'src/api/note/content-types/note/schema.json': {
    kind: 'collectionType',
    collectionName: 'notes',
    info: { singularName: 'note', pluralName: 'notes', displayName: 'Note' },
    pluginOptions: localized,
    attributes: { title: { type: 'string', pluginOptions: localized } },
  },
};

describe.each(dialects)('change sets and the rest of a site on %s', (dialect) => {
  let app;
  beforeAll(async () => (app = await startApp({ dialect, files })));
  afterAll(() => app?.stop());

  async function act(action, input, set) {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' } };
    return (await (await app.fetch('/act', { ...request, body: JSON.stringify({ action, input, set }) })).json()).value;
  }

  test('members, roles, locales and the store cannot be changed in a set', async () => {
    const set = await act('open');
    for (const action of ['addMember', 'addRole', 'addLocale', 'store'])
      expect(await act(action, 'de', set)).toMatch(/outside the set/);
  });

  test('a set keeps its locale, stays out of an export, and can be merged after an import', async () => {
    const set = await act('open');
    await act('addLocale', 'fr');
    await act('add', { data: { title: 'Exported' } });
    await act('add', { data: { title: 'Staged' }, locale: 'fr' }, set);
    expect(await act('deleteLocale', 'fr')).toMatch(`in change set ${set}`);

    expect(await app.cli(['export', '--no-encrypt', '--no-compress', '--file', 'site'])).toMatchObject({ code: 0 });
    expect(fs.readFileSync(path.join(app.dir, 'site.tar'), 'utf8').match(/Exported|Staged/g)).toEqual(['Exported']);
    await act('add', { data: { title: 'Replaced' } });
    expect(await app.cli(['import', '--file', 'site.tar', '--force'])).toMatchObject({ code: 0 });
    expect([await act('titles'), await act('titles', null, set)]).toEqual([['Exported'], ['Exported', 'Staged']]);
    await act('merge', set);
    expect(await act('titles')).toEqual(['Exported', 'Staged']);
  });
});
