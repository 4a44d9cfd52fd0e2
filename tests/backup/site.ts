// One small site with something of every kind in it, and the check that all of it is there.
import { expect } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const note = {
  info: { singularName: 'note', pluralName: 'notes', displayName: 'Note' },
  options: { draftAndPublish: true },
  indexes: [{ columns: ['title'] }],
  attributes: {
    title: { type: 'string' },
    serial: { type: 'biginteger' },
    price: { type: 'decimal' },
    done: { type: 'boolean' },
    opensAt: { type: 'time' },
    seenAt: { type: 'datetime' },
    next: { type: 'relation', relation: 'oneToOne', target: 'api::note.note' },
    parts: { type: 'component', component: 'notes.part', repeatable: true },
    scan: { type: 'media' },
  },
};

export const SCHEMA = 'src/api/note/content-types/note/schema.json';
export const withRetired = { ...note, attributes: { ...note.attributes, retired: { type: 'string' } } };

export const files = {
  [SCHEMA]: note,
  // The fixtures of stored formats only grow older, and nothing in them may expire.
  'config/content.json': { revisions: { retentionDays: 36_500 } },
  'config/admin.json': { auditLogs: { retentionDays: 36_500 } },
  'src/components/notes/part.json': { info: { displayName: 'Part' }, attributes: { text: { type: 'string' } } },
  'src/index.js': `module.exports = {
    async bootstrap({ strapi }) {
      const knex = strapi.db.connection;
      if (await knex.schema.hasTable('own_blobs')) return;
      await knex.schema.createTable('own_blobs', (table) => void table.binary('bytes'));
    },
  };`,
};

const VALUES = {
  title: 'Ærø spokeshave 木',
  serial: '9007199254740993',
  price: 0.1,
  done: true,
  opensAt: '09:05:00.000',
  seenAt: '2024-03-31T01:30:00.120Z',
};

async function toolsOf(app, token) {
  const client = new Client({ name: 'backup-test', version: '1' });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', app.url), { requestInit }));
  return async (name, args) => {
    const { structuredContent, isError, content } = await client.callTool({ name, arguments: args });
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    return structuredContent;
  };
}

async function run(app, ...args) {
  const { code, stdout, stderr } = await app.cli(args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

const sets = { merged: 1, scheduled: 2 };

/** Makes a merged set, and one with a comment and a file that is scheduled for a distant day. */
async function fillChangeSets(tool, documentId) {
  for (const title of Object.keys(sets)) await tool('create_change_set', { title });
  await tool('update_note', { changeSet: sets.merged, documentId, data: { price: 5 } });
  await tool('merge_change_set', { id: sets.merged });
  const changeSet = sets.scheduled;
  const file = await tool('media_upload', { changeSet, name: 'plan.txt', base64: btoa('planned') });
  await tool('update_note', { changeSet, documentId, data: { parts: [{ text: 'staged' }], scan: file.data.id } });
  await tool('comment_on_change_set', { id: changeSet, text: 'Looks right' });
  await tool('merge_change_set', { id: changeSet, at: '2126-01-01T09:00:00Z' });
}

async function checkChangeSets(app, tool, documentId) {
  expect((await tool('get_change_set', { id: sets.scheduled })).data).toMatchObject({
    state: 'scheduled',
    comments: [{ text: 'Looks right' }],
  });
  expect((await tool('get_note', { documentId })).data).toMatchObject({ price: 5, parts: [], scan: null });
  await tool('merge_change_set', { id: sets.scheduled });
  await tool('revert_change_set', { id: sets.merged });
  const { data } = await tool('get_note', { documentId });
  expect(data).toMatchObject({ price: null, parts: [{ text: 'staged' }] });
  expect(await (await app.fetch(data.scan.url)).text()).toBe('planned');
}

/** Fills a new app, leaves it stopped, and gives its token. */
export async function fill(app) {
  app.write({ [SCHEMA]: withRetired });
  await run(
    app,
    'admin:create-user',
    '--email',
    'owner@example.com',
    '--firstname',
    'Owner',
    '--password',
    'Backup-test-1',
  );
  const { accessKey: token } = JSON.parse(await run(app, 'token', 'create', 'agent', '--preset', 'full', '--json'));
  const tool = await toolsOf(await app.start(), token);
  const create = async (data) => (await tool('create_note', { data })).data.documentId;
  const file = await tool('media_upload', { name: 'scan.txt', base64: btoa('scanned') });
  const next = await create({ title: 'Next' });
  const documentId = await create({
    ...VALUES,
    title: 'First title',
    next,
    parts: [{ text: 'part' }],
    scan: file.data.id,
    retired: 'kept',
  });
  await tool('update_note', { documentId, data: VALUES });
  await tool('publish_note', { documentId });
  await tool('delete_note', { documentId: await create({ title: 'Deleted' }) });
  await fillChangeSets(tool, next);
  await app.halt();
  app.write({ [SCHEMA]: note });
  await (await app.start()).halt();
  return token;
}

/** Starts the app and throws unless it has all that `fill` put in when this `format` was the newest. */
export async function check(app, token, format = Infinity) {
  app.write({ [SCHEMA]: withRetired });
  const tool = await toolsOf(await app.start(), token);
  const { title: _title, ...exact } = VALUES;
  const [found] = (await tool('list_note', { filters: { ...exact, next: { title: 'Next' } } })).results;
  const { documentId, scan } = found;
  expect(found).toMatchObject({
    ...VALUES,
    retired: 'kept',
    status: 'published',
    parts: [{ text: 'part' }],
    createdBy: { firstname: 'Owner' },
  });
  expect(await (await app.fetch(scan.url)).text()).toBe('scanned');
  expect((await tool('search', { query: 'spokeshave' })).results.length).toBe(1);
  expect(await run(app, 'audit')).toMatch(/publish_note/);

  const { revisionId } = (await tool('list_revisions', { type: 'note', documentId })).results.at(-1);
  expect((await tool('restore_revision', { type: 'note', documentId, revisionId })).data.title).toBe('First title');
  // The deleted document had the highest id, and must be able to have it back.
  expect((await tool('create_note', { data: {} })).data.id).toBe(5);
  if (format >= 3) await checkChangeSets(app, tool, found.next.documentId);
}
