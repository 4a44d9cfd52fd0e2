import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';

const text = { type: 'string' };
const withAttributes = (attributes) => ({
  'src/api/note/content-types/note/schema.json': {
    collectionName: 'notes',
    info: { singularName: 'note', pluralName: 'notes' },
    attributes,
  },
});
const BOOTSTRAP = `exports.bootstrap = async ({ strapi }) => {
  const notes = strapi.documents('api::note.note');
  const note = (await notes.findFirst()) ?? (await notes.create({ data: { title: 'Éclair', aside: 'gone', tag: 'kept' } }));
  const names = await strapi.db.connection('strapi_migrations').orderBy('id').pluck('name');
  console.log('state:', JSON.stringify({ note, names, runs: await strapi.db.connection('runs').pluck('name') }));
};`;

describe.each(dialects)('database/migrations on %s', (dialect) => {
  let app;
  const boot = async () => {
    await app.start();
    await app.halt();
    return JSON.parse([...app.logs().matchAll(/state: (.*)/g)].at(-1)[1]);
  };

  beforeAll(async () => {
    app = await createApp({
      dialect,
      files: {
        ...withAttributes({ title: { ...text, unique: true }, aside: text, tag: text }),
        'src/index.js': BOOTSTRAP,
        'config/database.js': `module.exports = ({ env }) =>
          ({ connection: env.json('TEST_DATABASE'), settings: { useTypescriptMigrations: true } });`,
        'database/migrations/1.sql': 'create table runs (name text)',
        'database/migrations/2.ts': `export default { async up(knex: any) {
          await knex('runs').insert({ name: 'notes: ' + await knex.schema.hasTable('notes') }); } };`,
      },
    });
  });
  afterAll(() => app.stop());

  test('run once, in order, before the tables are made, and may change those tables', async () => {
    expect(await boot()).toMatchObject({ names: ['1.sql', '2.js'], runs: ['notes: false'] });

    app.write({
      ...withAttributes({ heading: { ...text, unique: true }, size: { type: 'integer' }, label: text }),
      'database/migrations/3.js': `exports.up = async (knex, db) => {
        await knex('runs').insert({ name: 'three' });
        await db.schema.renameColumn(knex, { table: 'notes', from: 'title', to: 'heading' });
        await db.schema.renameColumn(knex, { table: 'notes_cmps', from: 'a', to: 'b' });
        await db.schema.applyAttributeRenames(knex, { renames: { 'api::note.note': { tag: 'label' } } });
        await knex.schema.alterTable('notes', (table) => table.dropColumn('aside'));
        await knex.schema.alterTable('notes', (table) => table.integer('size'));
        await knex('notes').update({ size: 3 });
        if (require('fs').existsSync('fail')) throw new Error('Not today');
      };`,
      fail: '',
    });
    await expect(app.start()).rejects.toThrow(/database\/migrations\/3\.js failed.*Not today/);

    app.write({ fail: null });
    expect(await boot()).toMatchObject({
      note: { heading: 'Éclair', size: 3, label: 'kept' },
      names: ['1.sql', '2.js', '3.js'],
      runs: ['notes: false', 'three'],
    });
  });
});
