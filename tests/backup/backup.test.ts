import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createApp, spawnMortise, until } from '../support/app.ts';
import { dialects, openScratch } from '../support/databases.ts';
import { files as workshop, run } from '../transfer/workshop.ts';
import { check, files, fill } from './site.ts';

describe('backup and restore', () => {
  const apps = [];
  let token, backup;
  const newApp = async (options) => apps[apps.push(await createApp({ files, ...options })) - 1];
  const succeed = async (app, ...args) => expect(await app.cli(args)).toMatchObject({ code: 0 });

  beforeAll(async () => {
    const app = await newApp();
    token = await fill(app);
    backup = path.join(app.dir, 'site.tar.gz');
    await succeed(app, 'backup', backup);
  });
  afterAll(() => Promise.all(apps.map((app) => app.stop())));

  test('a site moves to each kind of database and back with everything in it', async () => {
    let file = backup;
    let app;
    for (const dialect of [...dialects.slice(1), 'sqlite']) {
      app = await newApp({ dialect });
      await succeed(app, 'restore', file);
      file = path.join(app.dir, 'again.tar.gz');
      await succeed(app, 'backup', file);
      await check(app, token);
    }
    expect(app.logs()).not.toMatch(/error/i);
  });

  test('a database in use is replaced only when asked, and not at all by a damaged backup', async () => {
    const [app] = apps;
    const bytes = fs.readFileSync(backup);
    app.write({ 'cut.tar.gz': bytes.subarray(0, -20), 'other.txt': 'text' });
    expect((await app.cli(['restore', backup])).stderr).toMatch(/--force/);
    expect((await app.cli(['restore', 'other.txt', '--force'])).stderr).toMatch(/not a Mortise backup/);
    expect((await app.cli(['restore', 'cut.tar.gz', '--force'])).stderr).toMatch(/Nothing was restored/);
    await check(app, token);
    await app.halt();
    await succeed(app, 'restore', backup, '--force');
    await check(app, token);
  });

  test.each(dialects)('every upload and row comes back on %s, however many or repetitive', async (dialect) => {
    const logs = `module.exports = {
      async bootstrap({ strapi: { db } }) {
        await db.write('create table if not exists logs (line text)');
        if (process.env.FILL) for (let start = 0; start < 1200; start += 100)
          await db.connection('logs').insert(Array.from({ length: 100 }, (_, index) => ({ line: 'line ' + (start + index) })));
        const [{ lines }] = await db.select('select count(distinct line) as lines from logs');
        console.log('lines:', lines);
      },
    };`;
    const [source, target] = [await newApp({ dialect }), await newApp({ dialect })];
    for (const app of [source, target]) app.write({ 'src/index.js': logs });
    const names = Array.from({ length: 100 }, (_, index) => `public/uploads/older/${index}.txt`);
    source.write(Object.fromEntries(names.map((name) => [name, name])));
    source.write({ 'public/uploads/blank.bin': Buffer.alloc(100 * 2 ** 20), 'outside.txt': 'linked' });
    fs.symlinkSync(path.join(source.dir, 'outside.txt'), path.join(source.dir, 'public/uploads/linked.txt'));
    await source.cli(['admin:list-users'], { env: { FILL: '1' } });
    await succeed(source, 'backup', 'all.tar.gz');

    await succeed(target, 'restore', path.join(source.dir, 'all.tar.gz'));
    expect(names.map(target.read)).toEqual(names);
    expect(target.read('public/uploads/linked.txt')).toBe('linked');
    expect(fs.statSync(path.join(target.dir, 'public/uploads/blank.bin')).size).toBe(100 * 2 ** 20);
    expect((await target.cli(['admin:list-users'])).stdout).toContain('lines: 1200');
  });

  test.each(dialects)(
    'files that are deleted or replaced while it runs come back as they were on %s',
    async (dialect) => {
      // This holds the backup still inside its snapshot, until a file appears.
      const pause = `module.exports = { register({ strapi: { content: { evolution } } }) {
      const layouts = evolution.layouts.bind(evolution);
      if (process.env.PAUSE) evolution.layouts = async () => {
        console.log('paused');
        while (!require('node:fs').existsSync('resume')) await new Promise((resolve) => setTimeout(resolve, 20));
        return layouts();
      };
    } };`;
      const app = await newApp({ dialect, files: { ...workshop, 'src/index.js': pause } });
      await app.start();
      const upload = (name, text, id) =>
        run(
          app,
          async (strapi, name, text, id) => {
            const filepath = `${strapi.dirs.app.root}/${name}`;
            process.getBuiltinModule('fs').writeFileSync(filepath, text);
            const file = { filepath, originalFilename: name, mimetype: 'text/plain', size: text.length };
            const service = strapi.plugin('upload').service('upload');
            return id ? service.replace(id, { data: {}, file }) : (await service.upload({ data: {}, files: file }))[0];
          },
          name,
          text,
          id,
        );
      const saved = [];
      for (const name of ['kept.txt', 'deleted.txt', 'replaced.txt']) saved.push(await upload(name, name));
      const env = { ...process.env, PAUSE: '1', TEST_DATABASE: JSON.stringify(app.database.config) };
      const running = spawnMortise(['backup', 'busy.tar.gz'], { cwd: app.dir, env });
      await until(
        () => running.stdout.includes('paused'),
        () => running.output,
      );
      await run(app, (strapi, file) => strapi.plugin('upload').service('upload').remove(file), saved[1]);
      for (const text of ['second', 'third']) await upload('replaced.txt', text, saved[2].id);
      app.write({ resume: '' });
      expect(await running.ended).toBe(0);
      await app.halt();
      fs.rmSync(path.join(app.dir, 'public/uploads'), { recursive: true });
      await succeed(app, 'restore', 'busy.tar.gz', '--force');
      expect(saved.map(({ url }) => app.read(`public${url}`))).toEqual(saved.map(({ name }) => name));
    },
  );

  test('a backup with tables that the app does not make is refused by name', async () => {
    const app = await newApp({ files: { ...files, 'src/index.js': null } });
    expect((await app.cli(['restore', backup])).stderr).toMatch(/the table "own_blobs"/);
  });
});

describe.each(dialects)('an older format on %s', (dialect) => {
  test('is loaded as it was, and then migrated', async () => {
    const { db, close } = await openScratch(dialect);
    await db.migrate('shop', [
      (knex) => knex.schema.createTable('prices', (table) => void table.integer('euros')),
      (knex) =>
        knex
          .raw('alter table prices rename column euros to cents')
          .then(() => knex.raw('update prices set cents = cents * 100')),
    ]);
    await db.transaction(() =>
      db.formats.replay([{ owner: 'shop', version: 1 }], () => db.write('insert into prices (euros) values (3)')),
    );
    expect(await db.select('select * from prices').finally(close)).toEqual([{ cents: 300 }]);
  });
});
