// What an earlier release stored must open whole. The fixtures are never rewritten; a new format gets a new one.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { afterEach, describe, expect, test } from '@jest/globals';
import { createApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { check, files } from './site.ts';

const FIXTURES = fileURLToPath(new URL('fixtures/', import.meta.url));

describe.each(fs.readdirSync(FIXTURES))('%s', (name) => {
  const folder = `${FIXTURES}${name}/`;
  const token = fs.readFileSync(`${folder}token.txt`, 'utf8');
  const format = Number(name.split('-')[1]);
  let app;
  afterEach(() => app.stop());

  test('its SQLite file opens', async () => {
    app = await createApp({ files });
    fs.writeFileSync(app.database.config.connection.filename, gunzipSync(fs.readFileSync(`${folder}data.db.gz`)));
    fs.cpSync(`${folder}uploads`, `${app.dir}/public/uploads`, { recursive: true });
    await check(app, token, format);
    expect(app.logs()).not.toMatch(/error/i);
  });

  test.each(dialects)('its backup restores on %s', async (dialect) => {
    app = await createApp({ files, dialect });
    expect(await app.cli(['restore', `${folder}backup.tar.gz`])).toMatchObject({ code: 0 });
    await check(app, token, format);
  });
});
