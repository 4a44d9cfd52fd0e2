import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { openDatabase } from '../../packages/database/index.ts';
import { may, startSite, uid } from '../admin/site.ts';
import { dialects, memoryLog } from '../support/databases.ts';

const USER = 'plugin::users-permissions.user';
const FILE = 'plugin::upload.file';
const ERASE = 'admin::content.erase';

const files = {
  'package.json': { dependencies: { '@strapi/plugin-users-permissions': '5' } },
  'src/api/note/content-types/note/schema.json': {
    info: { singularName: 'note', pluralName: 'notes' },
    options: { draftAndPublish: true },
    attributes: {
      title: { type: 'string' },
      slug: { type: 'uid', targetField: 'title' },
      body: { type: 'richtext' },
      cover: { type: 'media' },
      parent: { type: 'relation', relation: 'manyToOne', target: uid('note'), inversedBy: 'children' },
      children: { type: 'relation', relation: 'oneToMany', target: uid('note'), mappedBy: 'parent' },
    },
  },
  'src/index.js': `module.exports = { register({ strapi }) {
    strapi.content.onErase((erasure) => ({ erase() {
      if (erasure.valuesOf('title').includes('Under legal hold')) throw new Error('It must be kept.');
    } }));
    strapi.server.routes([{ method: 'GET', path: '/erase/:id', config: { auth: false },
      handler: ({ params }) => strapi.content.erase('api::note.note', params.id) }]);
  } };`,
};

describe.each(dialects)('erasing on %s', (dialect) => {
  let site, agent, db;

  beforeAll(async () => {
    site = await startSite({ dialect, files, mcp: { domains: { content: { approval: { unpublish: 'admin' } } } } });
    agent = await site.agent();
    db = await openDatabase(site.app.database.config, { appDir: site.app.dir, log: memoryLog() });
    // The app itself answers 404 here, so every message stays in the outbox.
    const events = ['entry', 'media'].flatMap((kind) =>
      ['create', 'update', 'delete'].map((verb) => `${kind}.${verb}`),
    );
    const url = `${site.app.url}/no-such-hook`;
    await site.owner.ok('POST', '/webhooks', { name: 'own', url, headers: {}, events, isEnabled: true });
  });
  afterAll(async () => {
    await db?.close();
    await site?.stop();
  });

  const erase = (type, documentId, client = site.owner) => client.send('POST', '/erase', { uid: type, documentId });
  const holds = (bytes, marker) => bytes.toString('latin1').toLowerCase().includes(marker);

  function uploads() {
    const folder = path.join(site.app.dir, 'public/uploads');
    const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
    return entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
  }

  /** Names every table and file that holds the marker. Reading the activity first writes out the audit trail. */
  async function placesOf(marker) {
    await site.owner.ok('GET', '/activity');
    const tables = await db.select(
      dialect === 'sqlite'
        ? "select name from sqlite_schema where type = 'table'"
        : 'select tablename as name from pg_tables where schemaname = current_schema()',
    );
    const places = [];
    for (const { name } of tables) {
      const cells = (await db.select(`select * from "${name}"`)).flatMap(Object.values);
      if (cells.some((cell) => holds(Buffer.isBuffer(cell) ? cell : JSON.stringify(cell), marker))) places.push(name);
    }
    // Closing SQLite's file here would drop the locks of this process, so another process reads it.
    if (dialect === 'sqlite') {
      const { filename } = site.app.database.config.connection;
      const { stdout } = spawnSync('cat', [filename, `${filename}-wal`], { maxBuffer: Infinity });
      if (holds(stdout, marker)) places.push('the database file');
    }
    return [...places, ...uploads().filter((file) => holds(file + fs.readFileSync(file, 'latin1'), marker))];
  }

  test('a document leaves every table, whichever way its values got there, and others keep theirs', async () => {
    const long = Array.from({ length: 3000 }, (_, at) => `word${at}`).join(' ');
    const title = 'Zyxwmarker of old';
    const documentId = await agent.create('note', { title }, { idempotencyKey: 'k1' });
    await agent.call('update_note', { documentId, data: { body: `${long}\nzyxwmarker "wrote" this` } });
    const other = await agent.create('note', { title: 'Bystander stays here', parent: documentId });
    await agent.call('update_note', { documentId: other, data: { parent: { disconnect: [documentId] } } });
    await agent.call('publish_note', { documentId });
    await agent.call('search', { query: title });
    const data = { title: 'Zyxwmarker anew' };
    await agent.call('execute', { code: `await tools.updateNote(${JSON.stringify({ documentId, data })});` });
    await agent.call('execute', { code: `return 'Dear ${title}'.length` });
    await agent.attempt('execute_tools', { calls: [{ name: 'create_note', arguments: { data: { ...data, x: 1 } } }] });
    await agent.attempt('create_tag', { data: { name: data.title, unknown: true } });
    await agent.attempt('unpublish_note', { documentId });
    await agent.call('search', { query: 'bystander' });
    const tables = ['audit', 'revisions', 'revision_chunks', 'slugs', 'jobs'];
    expect(await placesOf('zyxwmarker')).toEqual(expect.arrayContaining(tables.map((name) => `mortise_${name}`)));
    const naming = ['mortise_former_links', 'mortise_idempotency_keys', 'mortise_mcp_approvals'];
    expect(await placesOf(documentId)).toEqual(expect.arrayContaining(naming));

    expect((await erase(uid('note'), documentId)).status).toBe(200);

    expect(await placesOf('zyxwmarker')).toEqual([]);
    expect(await placesOf('word2999')).toEqual([]);
    for (const table of naming) expect(await placesOf(documentId)).not.toContain(table);
    expect(await placesOf('bystander stays here')).toEqual(
      expect.arrayContaining(['mortise_revisions', 'mortise_jobs']),
    );
    expect(JSON.stringify(await agent.call('search', { query: 'bystander' }))).toContain(other);
    expect(await db.select('select 1 from mortise_audit where details like \'%"query":"bystander"%\'')).not.toEqual([]);
    const entries = await db.select(
      "select document_id, action from mortise_audit where name = 'content.erase' and action is not null",
    );
    expect(entries).toEqual([{ document_id: documentId, action: 'erase' }]);
    const [{ input }] = await db.select("select input from mortise_jobs where title = 'entry.delete'");
    expect(JSON.parse(input).message.entry).toEqual({ id: expect.any(Number), documentId });
    expect((await erase(uid('note'), documentId)).status).toBe(404);
  });

  test('a file in the trash leaves with every format and replaced version', async () => {
    const image = (background) =>
      sharp({ create: { width: 600, height: 400, channels: 3, background } })
        .png()
        .toBuffer();
    await agent.call('media_upload', {
      name: 'qvxmarker passport.png',
      base64: (await image('red')).toString('base64'),
    });
    const [file] = (await site.owner.ok('GET', '/media')).results;
    const form = new FormData();
    form.set('file', new File([await image('blue')], 'qvxmarker second.png', { type: 'image/png' }));
    const headers = { 'X-Mortise-Panel': '1', Cookie: site.owner.cookie };
    await site.app.fetch(`/admin/_api/media/${file.id}/replace`, { method: 'POST', headers, body: form });
    await agent.create('note', { title: 'Has a cover', cover: file.id });
    await site.owner.ok('POST', '/media/delete', { ids: [file.id] });
    expect(uploads().length).toBeGreaterThan(3);

    await site.owner.ok('POST', `/media/trash/${file.id}/erase`, {});

    expect(await placesOf('qvxmarker')).toEqual([]);
    expect(uploads()).toEqual([]);
  });

  test('the command line erases a live file', async () => {
    await agent.call('media_upload', { name: 'jkqmarker scan.txt', base64: btoa('jkqmarker') });
    const [{ documentId }] = (await site.owner.ok('GET', '/media')).results;
    await placesOf('jkqmarker');
    expect(await site.app.cli(['erase', 'file', documentId, '--force'])).toMatchObject({ code: 0 });
    expect(await placesOf('jkqmarker')).toEqual([]);
  });

  test('a member leaves with their sessions', async () => {
    const account = { username: 'wvzmarker', email: 'wvzmarker@example.com', password: 'a long password' };
    const post = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(account) };
    const { jwt, user } = await (await site.app.fetch('/api/auth/local/register', post)).json();
    const me = async () =>
      (await site.app.fetch('/api/users/me', { headers: { Authorization: `Bearer ${jwt}` } })).status;
    await agent.attempt('search', { query: account.email });
    expect(await me()).toBe(200);

    expect((await erase(USER, user.documentId)).status).toBe(200);

    expect(await placesOf('wvzmarker')).toEqual([]);
    expect(await me()).toBe(401);
  });

  test('each panel route for members needs its own permission, and no secret of a provider is shown', async () => {
    const viewer = await site.admin([
      'plugin::users-permissions.members.read',
      'plugin::users-permissions.roles.create',
    ]);
    const role = { name: 'Readers', description: '', grant: { 'api::tag.tag.find': null }, revoke: [] };
    const member = {
      username: 'sam',
      email: 'sam@example.com',
      password: 'a long password',
      confirmed: true,
      blocked: false,
    };
    const refused = [
      ...['members', 'member-roles', 'member-settings', 'member-templates', 'member-providers'].map((at) => [
        'GET',
        `/${at}`,
      ]),
      ['POST', '/members', member],
      ['POST', '/member-roles', role],
    ];
    for (const request of refused) expect([request, (await viewer.send(...request)).status]).toEqual([request, 403]);

    const provider = {
      name: 'google',
      enabled: true,
      key: 'id',
      callback: 'https://example.com/back',
      issuer: '',
      subdomain: '',
      jwksurl: '',
    };
    for (const secret of ['bnmsecret', '']) await site.owner.ok('PUT', '/member-providers', { ...provider, secret });
    expect(JSON.stringify(await site.owner.ok('GET', '/member-providers'))).not.toContain('bnmsecret');
    expect((await placesOf('bnmsecret')).filter((place) => place.startsWith('mortise_'))).toEqual(['mortise_store']);
  });

  test('only an admin who may erase, and may delete the type without limits, can; a failure erases nothing', async () => {
    const documentId = await agent.create('note', { title: 'Under legal hold' });
    const before = await placesOf('under legal hold');
    const own = { conditions: ['admin::is-creator'] };
    for (const permissions of [[may('delete')], [ERASE], [ERASE, may('delete', 'note', own)]])
      expect((await erase(uid('note'), documentId, await site.admin(permissions))).status).toBe(403);
    const asToken = { Cookie: '', Authorization: `Bearer ${agent.accessKey}` };
    const byToken = await site.app.fetch('/admin/_api/erase', {
      method: 'POST',
      headers: { 'X-Mortise-Panel': '1', ...asToken },
    });
    expect([byToken.status, (await site.app.fetch(`/erase/${documentId}`)).status]).toEqual([401, 403]);
    expect((await erase('plugin::users-permissions.role', documentId)).status).toBe(400);
    expect((await erase(FILE, documentId)).status).toBe(404);

    expect((await erase(uid('note'), documentId)).status).toBe(500);
    expect(await placesOf('under legal hold')).toEqual(before);
  });
});
