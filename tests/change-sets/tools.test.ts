import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { grant, startSite } from '../tools/site.ts';

const factory = (name) => `module.exports = require('mortise-cms').factories.${name}('api::post.post');`;

/** Runs in the app, as the plugin "probe". */
function probe({ strapi }) {
  const { mcp } = strapi.ai;
  const addTopic = (name) => strapi.documents('api::topic.topic').create({ data: { name } });
  const tool = (name, fields, handler) =>
    mcp.registerTool({ name, description: 'A probe.', permissions: [], handler, ...fields });
  tool('add_topic', { transactional: true }, async () => ({ id: (await addTopic('by-plugin')).documentId }));
  tool('add_guarded', { transactional: true }, async () => ({ id: (await addTopic('guarded')).documentId }));
  tool('send_mail', {}, () => 'Sent.');
  tool('sly_read', { kind: 'read' }, () => addTopic('sly'));
  tool('sly_leave', { transactional: true }, () => strapi.content.changeSets.run(null, () => addTopic('sly')));
  tool('sly_sql', { transactional: true }, () => strapi.db.connection('topics').update({ name: 'sly' }));
  mcp.registerResource({
    name: 'sly',
    uri: 'probe://sly',
    permissions: [],
    createHandler: () => async (uri) => ({ contents: [{ uri: uri.href, text: (await addTopic('sly')).name }] }),
  });

  const heard = [];
  strapi.eventHub.subscribe(async (event, payload) => void heard.push([event, payload?.changeSet?.id]));
  const controls = {
    heard: () => heard.splice(0).filter(([event]) => /^(entry|change-set|cache)\./.test(event)),
    site: async () =>
      (await strapi.access.contentApi.tokens.create({ name: crypto.randomUUID(), type: 'full-access' })).accessKey,
    editBeforeMerge({ documentId }) {
      const { changeSets } = strapi.content;
      changeSets.merge = async (id, options) => {
        delete changeSets.merge;
        await strapi.documents('api::manual.manual').update({ documentId, data: { specs: { slipped: true } } });
        await changeSets.review(id);
        return changeSets.merge(id, options);
      };
    },
    revoke: ({ id }) => strapi.access.tokens.revoke(id),
  };
  for (const [name, run] of Object.entries(controls)) {
    const handler = async (ctx) => void (ctx.body = { value: await run(ctx.request.body) });
    strapi.server.routes([{ method: 'POST', path: `/${name}`, config: { auth: false }, handler }]);
  }
  strapi.server.routes({ type: 'admin', routes: [{ method: 'GET', path: '/for-admins', handler: () => 'Hello.' }] });
}

const domains = {
  content: { approval: { delete_writer: 'admin', publish_manual: 'admin' } },
  probe: { approval: { add_guarded: 'confirm' } },
};
const files = {
  'config/server.js': `module.exports = ${JSON.stringify({ mcp: { enabled: true, domains }, app: { keys: ['key'] } })};`,
  'config/plugins.js': `module.exports = { graphql: true, pages: { enabled: true }, probe: { enabled: true, resolve: './src/plugins/probe' } };`,
  'src/plugins/probe/package.json': { name: 'probe', strapi: { name: 'probe', kind: 'plugin' } },
  'src/plugins/probe/strapi-server.js': `module.exports = { register: ${String(probe)} };`,
  'src/api/post/routes/post.js': factory('createCoreRouter'),
  'src/api/post/controllers/post.js': factory('createCoreController'),
  'src/api/post/services/post.js': factory('createCoreService'),
};

describe.each(dialects)('change sets through the endpoint on %s', (dialect) => {
  let site, full, siteToken;
  beforeAll(async () => {
    site = await startSite({ dialect, files });
    ({ full } = site);
    siteToken = await site.control('site');
  });
  afterAll(() => site?.stop());

  const proposer = () => site.agent(['*', 'mcp:propose-only']);
  const open = async (agent = full) => (await agent.call('create_change_set', { title: 'Work' })).data.id;
  const review = async (id, agent = full) => (await agent.call('get_change_set', { id })).data;
  const topics = async (name, agent = full, more = {}) =>
    (await agent.call('list_topic', { filters: { name }, ...more })).pagination.total;
  const rest = (path, headers = {}, options = {}) =>
    site.app.fetch(`/api/${path}`, { ...options, headers: { authorization: `Bearer ${siteToken}`, ...headers } });
  const liveTitle = async (documentId, key) =>
    (await (await rest(`posts/${documentId}`, key && { 'mortise-change-set': key })).json()).data?.title;
  const soon = () => new Date(Date.now() + 300).toISOString();
  async function livePost(title) {
    const documentId = await full.create('post', { title });
    await full.call('publish_post', { documentId });
    return documentId;
  }

  test('a proposal is reviewed, sent back, merged with one event, and reverted', async () => {
    const [documentId, agent] = [await livePost('Old'), await proposer()];
    await site.control('heard');
    const replies = await Promise.all([
      agent.update('post', documentId, { title: 'New' }),
      agent.call('create_topic', { data: { name: 'launch' } }),
    ]);
    const id = replies[0].changeSet;
    expect(replies[1].changeSet).toBe(id);
    await agent.call('publish_post', { documentId });
    expect([await topics('launch', agent), await topics('launch'), await liveTitle(documentId)]).toEqual([1, 0, 'Old']);
    expect(await site.control('heard')).toEqual([]);

    await agent.call('submit_change_set', { id, title: 'Launch' });
    await full.call('comment_on_change_set', { id, text: 'Shorter, please.', documentId, sendBack: true });
    const comments = [{ author: 'First, through an agent', text: 'Shorter, please.', documentId }];
    expect(await review(id, agent)).toMatchObject({ title: 'Launch', state: 'open', comments });

    await full.call('merge_change_set', { id });
    expect([await topics('launch'), await liveTitle(documentId)]).toEqual([1, 'New']);
    await full.call('revert_change_set', { id });
    expect([await topics('launch'), await liveTitle(documentId)]).toEqual([0, 'Old']);
    expect((await site.control('heard')).filter(([event]) => event.startsWith('change-set.'))).toEqual(
      ['submit', 'send-back', 'merge', 'revert'].map((verb) => [`change-set.${verb}`, id]),
    );
  });

  test('a review warns of an edit that came after publishing, until the draft is published again', async () => {
    const [documentId, agent] = [await livePost('Old'), await proposer()];
    const { changeSet: id } = await agent.update('post', documentId, { title: 'Wrong' });
    await agent.call('publish_post', { documentId });
    expect((await review(id)).warning).toBeUndefined();

    await agent.update('post', documentId, { title: 'Right' });
    const stale = await review(id);
    expect(stale).toMatchObject({
      warning: expect.stringContaining('Publish them again'),
      counts: { editedAfterPublish: 1 },
      changes: [{ action: 'update' }, { action: 'publish', editedAfterPublish: ['title'] }],
      howToPreview: expect.stringContaining('Mortise-Change-Set'),
    });
    expect(await liveTitle(documentId, stale.previewKeyWithPublish)).toBe('Right');
    expect((await agent.call('submit_change_set', { id })).data.warning).toBe(stale.warning);

    await agent.call('publish_post', { documentId, changeSet: id });
    expect(JSON.stringify(await review(id))).not.toMatch(/warning|"editedAfterPublish":[^0]/);
  });

  test('a merge and a revert say what they left, in the words of the review', async () => {
    const [documentId, agent] = [await livePost('Old'), await proposer()];
    const { changeSet: id } = await agent.update('post', documentId, { title: 'Wrong' });
    await agent.call('publish_post', { documentId });
    await agent.update('post', documentId, { title: 'Right' });
    expect((await full.call('merge_change_set', { id })).data).toMatchObject({
      warning: expect.stringContaining('older values went live'),
      can: { change: false, merge: false, revert: true },
    });
    await full.update('post', documentId, { title: 'Later' });
    const { message } = await full.call('revert_change_set', { id }).catch((error) => error);
    expect(message).toContain(`post ${documentId}`);
    expect(message).not.toMatch(/api::|"mine"|"theirs"/);
    expect((await full.call('revert_change_set', { id, skipConflicts: true })).data).toMatchObject({
      skipped: [{ type: 'post', documentId, status: 'draft', path: 'title' }],
      can: { change: false, merge: false, revert: false },
    });
  });

  test('a page whose entries alone pass the limit says how to read the rest', async () => {
    const id = await open();
    const code = `for (let i = 0; i < 100; i++) {
      const { documentId } = (await tools.createPost({ data: { title: 'Many ' + i, body: 'Short' } })).data;
      await tools.publishPost({ documentId });
    }`;
    await full.call('execute', { changeSet: id, code });
    await full.call('comment_on_change_set', { id, text: 'x'.repeat(10_000) });
    await full.call('submit_change_set', { id, description: '語'.repeat(10_000) });
    const { data } = await full.call('get_change_set', { id, pageSize: 100 });
    expect(Buffer.byteLength(JSON.stringify(data))).toBeLessThan(35_000);
    expect(data.changes.length + data.missingChanges).toBe(200);
    expect(data.comments).toMatchObject([{ text: expect.stringMatching(/^x{5000,}… /) }]);
    const pageSize = Number(/"pageSize": (\d+)/.exec(data.howToRead)[1]);
    expect((await full.call('get_change_set', { id, pageSize })).data.howToRead).toBeUndefined();
  });

  test('a large review fits the limit, and names a page size that shows every value', async () => {
    const id = await open();
    const code = `for (let i = 0; i < 12; i++) {
      const { documentId } = (await tools.createPost({ data: { title: 'Long ' + i, body: 'word '.repeat(i ? 900 : 50) } })).data;
      await tools.publishPost({ documentId });
    }`;
    await full.call('execute', { changeSet: id, code });
    const first = await review(id);
    expect(JSON.stringify(first).length).toBeLessThan(35_000);
    expect(first.changes).toHaveLength(24);
    expect(JSON.stringify(first.changes[0])).not.toContain('tooLargeToShow');
    expect(first.changes[1]).toMatchObject({ action: 'publish', sameAsDraft: true });

    const pageSize = Number(/"pageSize": (\d+)/.exec(first.howToRead)[1]);
    expect(pageSize).toBeGreaterThanOrEqual(6);
    for (const page of [1, 2])
      expect(JSON.stringify(await full.call('get_change_set', { id, page, pageSize }))).not.toContain('tooLargeToShow');
  });

  test("a plugin's tool works in a set however it is called, and one that cannot is refused", async () => {
    const changeSet = await open();
    expect(await full.call('add_topic', { changeSet })).toMatchObject({ changeSet });
    expect(await full.call('execute_tools', { changeSet, name: 'add_topic' })).toMatchObject({ changeSet });
    const script = { changeSet, code: 'await tools.addTopic()' };
    for (const more of [{}, { atomic: true }])
      expect(await full.call('execute', { ...script, ...more })).toMatchObject({ changeSet });
    await full.call('execute', { ...script, dryRun: true });
    expect([await topics('by-plugin', full, { changeSet }), await topics('by-plugin')]).toEqual([4, 0]);

    await expect(full.call('send_mail', { changeSet })).rejects.toThrow('must declare it "transactional: true"');
    const inside = (code) => full.call('execute', { changeSet, code });
    await expect(inside(`await tools.mergeChangeSet({ id: ${changeSet} })`)).rejects.toThrow('live site');
    await expect(inside(`await tools.addTopic({ changeSet: ${await open()} })`)).rejects.toThrow('cannot name another');
    await expect(full.call('add_topic', { changeSet: 'latest' })).rejects.toThrow('must be the id');
    await expect(full.call('add_topic', { changeSet: 999_999_999_999 })).rejects.toThrow('no change set');
  });

  test('a proposer has no way to the live site', async () => {
    const agent = await proposer();
    await full.create('topic', { name: 'target' });
    await expect(agent.call('sly_read')).rejects.toThrow();
    await expect(agent.client.readResource({ uri: 'probe://sly' })).rejects.toThrow();
    await agent.call('create_topic', { data: { name: 'tried' }, dryRun: true });
    expect((await agent.call('list_change_sets')).results).toEqual([]);

    const { changeSet: id } = await agent.call('execute', { code: 'await tools.addTopic()' });
    const documentId = await livePost('Stays');
    for (const [name, args] of [
      ['sly_read'],
      ['sly_leave'],
      ['sly_sql'],
      ['send_mail'],
      ['merge_change_set', { id }],
      ['merge_change_set', { id, at: soon() }],
      ['revert_change_set', { id }],
      ['execute_tools', { name: 'merge_change_set', arguments: { id } }],
      ['unpublish_post', { documentId, at: soon() }],
      ['add_topic', { changeSet: await open() }],
      ['get_change_set', { id: await open() }],
    ])
      expect([name, (await agent.raw(name, args)).isError]).toEqual([name, true]);
    expect([await topics('sly'), await topics('by-plugin'), await liveTitle(documentId)]).toEqual([0, 0, 'Stays']);
    const asAdmin = ({ token }) =>
      site.app.fetch('/for-admins', { headers: { authorization: `Bearer ${token.accessKey}` } });
    expect([(await asAdmin(agent)).status, (await asAdmin(full)).status]).toEqual([403, 200]);
    expect(JSON.stringify(await agent.call('discover_tools'))).not.toMatch(/merge_change_set|send_mail/);
    expect(agent.client.getInstructions().slice(0, 2048)).toContain('submit_change_set');
  });

  test("someone else's set takes a permission, and shows nothing that is hidden", async () => {
    const changeSet = await open();
    const hidden = await full.create('writer', { name: 'SECRET' }, { changeSet });
    await full.create('post', { title: 'Shown', summary: 'SECRET' }, { changeSet });
    await full.call('comment_on_change_set', { id: changeSet, text: 'SECRET', documentId: hidden });
    const titles = ['read', 'create'].map((verb) => grant(verb, 'post', { fields: ['title'] }));
    const stranger = await site.agent(titles);
    await expect(review(changeSet, stranger)).rejects.toThrow('no change set');
    await expect(stranger.call('list_post', { changeSet })).rejects.toThrow('no change set');
    expect((await stranger.call('list_change_sets')).results).toEqual([]);

    const reader = await site.agent([...titles, 'plugin::change-sets.read']);
    const seen = await review(changeSet, reader);
    expect(seen).toMatchObject({ changes: [{ type: 'post', action: 'create' }], counts: { documents: 1 } });
    expect(JSON.stringify(seen)).not.toMatch(new RegExp(`SECRET|previewKey|${hidden}`));
    expect((await reader.call('search', { changeSet, query: 'SECRET' })).results).toEqual([]);
    await expect(reader.create('post', { title: 'x' }, { changeSet })).rejects.toThrow('change-sets.update');
    await expect(reader.call('merge_change_set', { id: changeSet })).rejects.toThrow('change-sets.merge');
    const merger = await site.agent([...titles, 'plugin::change-sets.merge']);
    await expect(merger.call('merge_change_set', { id: changeSet })).rejects.toThrow(/may not/);
  });

  test('an approval is due at the merge, for the changes and for the tools that made them', async () => {
    const [documentId, id] = [await full.create('writer', { name: 'Gone' }), await open()];
    await full.call('delete_writer', { changeSet: id, documentId });
    async function approve() {
      await expect(full.call('merge_change_set', { id })).rejects.toThrow("held for an admin's approval");
      await site.control('approve', (await site.control('pending')).at(-1));
    }
    await approve();
    await full.create('topic', { name: 'slipped' }, { changeSet: id });
    await approve();
    expect((await full.call('merge_change_set', { id })).data.state).toBe('merged');

    const [made, guarded] = [await open(), await open()];
    await full.create('writer', { name: 'New' }, { changeSet: made });
    await full.call('merge_change_set', { id: made });
    await expect(full.call('revert_change_set', { id: made })).rejects.toThrow("held for an admin's approval");

    await full.call('add_guarded', { changeSet: guarded });
    const { content } = await full.raw('merge_change_set', { id: guarded });
    const [, confirmationCode] = /"confirmationCode": "(\w+)"/.exec(content[0].text);
    await full.call('merge_change_set', { id: guarded, confirmationCode });
    expect(await topics('guarded')).toBe(1);
  });

  test('a rule for publishing holds for a merge that publishes, and for a scheduled publish', async () => {
    const [documentId, id] = [await full.create('manual', { title: 'Draft' }), await open()];
    await full.update('manual', documentId, { title: 'Staged' }, { changeSet: id });
    await expect(full.call('merge_change_set', { id, publish: true })).rejects.toThrow('approval');
    await site.control('approve', (await site.control('pending')).at(-1));
    await full.update('manual', documentId, { specs: { slipped: true } });
    await expect(full.call('merge_change_set', { id, publish: true })).rejects.toThrow('has changed since');
    await full.call('merge_change_set', { id });

    const later = { documentId, at: '2099-01-05T09:00Z' };
    await expect(full.call('publish_manual', later)).rejects.toThrow('approval');
    await site.control('approve', (await site.control('pending')).at(-1));
    expect(await full.call('publish_manual', later)).toMatchObject({ scheduledFor: '2099-01-05T09:00:00.000Z' });
  });

  test('an approved merge publishes no edit that its agent makes and reviews after the approval is checked', async () => {
    const [documentId, id] = [await full.create('manual', { title: 'Draft' }), await open()];
    await full.update('manual', documentId, { title: 'Staged' }, { changeSet: id });
    const merge = () => full.call('merge_change_set', { id, publish: true });
    async function approve() {
      await expect(merge()).rejects.toThrow('approval');
      await site.control('approve', (await site.control('pending')).at(-1));
    }
    await approve();
    await site.control('editBeforeMerge', { documentId });
    await expect(merge()).rejects.toThrow('changed outside the set');
    await approve();
    expect((await merge()).data.state).toBe('merged');
  });

  test('an idempotency key belongs to its set', async () => {
    const [changeSet, call] = [await open(), { data: { name: 'once' }, idempotencyKey: 'key' }];
    await full.call('create_topic', { ...call, changeSet });
    expect(await full.call('create_topic', { ...call, changeSet })).toMatchObject({ replayed: true, changeSet });
    await expect(full.call('create_topic', call)).rejects.toThrow('other arguments');
    expect(await topics('once', full, { changeSet })).toBe(1);
  });

  test('a conflict is resolved, and a change is dropped', async () => {
    const [documentId, id] = [await full.create('post', { title: 'Base' }), await open()];
    await full.update('post', documentId, { title: 'Set' }, { changeSet: id });
    const topic = await full.create('topic', { name: 'dropped' }, { changeSet: id });
    await full.update('post', documentId, { title: 'Site' });
    expect((await review(id)).conflicts).toMatchObject([{ path: 'title', base: 'Base', set: 'Set', site: 'Site' }]);
    await full.call('resolve_change_set_conflict', { id, type: 'post', documentId, path: 'title', keep: 'set' });
    await full.call('drop_change_set_change', { id, type: 'topic', documentId: topic });
    await full.call('merge_change_set', { id });
    expect([(await full.read('post', documentId)).title, await topics('dropped')]).toEqual(['Set', 0]);
  });

  test('search ranks the documents of the set instead of those that they replace', async () => {
    const [edited, deleted] = [await livePost('Walnut bench'), await livePost('Walnut stool')];
    const changeSet = await open();
    await full.update('post', edited, { title: 'Cherry bench', slug: 'cherry' }, { changeSet });
    await full.call('delete_post', { changeSet, documentId: deleted });
    await full.create('post', { title: 'Cherry' }, { changeSet });
    const found = async (query, more) =>
      (await full.call('search', { query, ...more })).results.map(({ title }) => title);
    expect(await found('cherry', { changeSet })).toEqual(['Cherry', 'Cherry bench']);
    expect([await found('walnut', { changeSet }), await found('cherry')]).toEqual([[], []]);
    expect(await found('walnut')).toHaveLength(2);
  });

  test('the Content API previews both outcomes, and only reads', async () => {
    const [documentId, id] = [await livePost('Today'), await open()];
    await full.update('post', documentId, { title: 'Tomorrow' }, { changeSet: id });
    const { previewKey, previewKeyWithPublish: key } = await review(id);
    expect([await liveTitle(documentId, previewKey), await liveTitle(documentId, key)]).toEqual(['Today', 'Tomorrow']);

    const headers = { 'mortise-change-set': key, 'content-type': 'application/json' };
    const graphql = await site.app.fetch('/graphql', {
      method: 'POST',
      headers: { authorization: `Bearer ${siteToken}`, ...headers },
      body: JSON.stringify({ query: `{ post(documentId: "${documentId}") { title } }` }),
    });
    expect(await graphql.json()).toEqual({ data: { post: { title: 'Tomorrow' } } });
    expect((await rest('posts', headers)).headers.get('cache-control')).toBe('no-store');
    expect((await rest('posts')).headers.get('vary')).toContain('Mortise-Change-Set');
    const asks = { origin: 'https://site.example', 'access-control-request-method': 'GET' };
    const preflight = await rest('posts', asks, { method: 'OPTIONS' });
    expect(preflight.headers.get('access-control-allow-headers')).toContain('Mortise-Change-Set');
    expect((await site.app.fetch('/api/posts', { headers })).status).toBe(401);
    expect((await rest('posts', headers, { method: 'POST', body: '{"data":{"title":"x"}}' })).status).toBe(403);
    for (const wrong of ['', String(id), `${previewKey.split('.')[0]}.${key.split('.')[1]}`])
      expect((await rest('posts', { 'mortise-change-set': wrong })).status).toBe(403);
    await full.call('discard_change_set', { id });
    expect((await rest('posts', headers)).status).toBe(403);
  });

  test.each([
    ['2099-01-05T09:00', 'Europe/Paris', '2099-01-05T08:00:00.000Z'],
    ['2099-07-06 09:00', 'America/New_York', '2099-07-06T13:00:00.000Z'],
    ['2099-10-25T02:30+01:00', 'Europe/Paris', '2099-10-25T01:30:00.000Z'],
    ['2099-10-25T02:30', 'Europe/Paris', /happens twice.*02:30\+02:00.*02:30\+01:00/],
    ['2099-03-29T02:30', 'Europe/Paris', /does not exist in Europe\/Paris/],
    ['2099-01-05T09:00+05:00', 'Europe/Paris', /is not at \+05:00/],
    ['2099-01-05T09:00', 'Paris', /"timeZone" must be a name/],
    ['2099-01-05T09:00', undefined, /has no offset/],
    ['2099-02-30T09:00Z', undefined, /"at" must be a time/],
    ['2020-01-01T09:00Z', undefined, /in the past/],
  ])('the time %s in %s gives %s', async (at, timeZone, expected) => {
    const documentId = await full.create('post', { title: 'Timed' });
    expect((await full.raw('publish_post', { documentId, at, timeZone })).content[0].text).toMatch(expected);
    expect(await liveTitle(documentId)).toBeUndefined();
  });

  test('a schedule merges as whoever made it, and people are told when it cannot', async () => {
    const documentId = await full.create('post', { title: 'Later' });
    const agent = await site.agent(['*']);
    const [revoked, changed] = [await open(agent), await open()];
    const at = new Date(Date.now() + 2500).toISOString();
    for (const [id, owner] of [
      [revoked, agent],
      [changed, full],
    ]) {
      await owner.create('topic', { name: 'late' }, { changeSet: id });
      expect((await owner.call('merge_change_set', { id, at })).data).toMatchObject({
        state: 'scheduled',
        schedule: { at },
      });
    }
    await site.control('revoke', agent.token);
    await full.create('topic', { name: 'late' }, { changeSet: changed });
    await full.call('publish_post', { documentId, at: soon() });

    await until(async () => (await review(revoked)).comments.length + (await review(changed)).comments.length === 2);
    await until(() => liveTitle(documentId));
    expect(await review(revoked)).toMatchObject({
      state: 'submitted',
      comments: [{ text: expect.stringContaining('revoked') }],
    });
    expect([(await review(changed)).state, await topics('late')]).toEqual(['open', 0]);
    expect(await site.control('heard')).toContainEqual(['change-set.merge-failed', revoked]);
  });

  test('a schedule publishes no edit that came after it, even one that its maker has looked at', async () => {
    const documentId = await full.create('post', { title: 'Agreed' });
    const at = new Date(Date.now() + 2000).toISOString();
    const { changeSet: id } = await full.call('publish_post', { documentId, at });
    await full.update('post', documentId, { title: 'Slipped in' });
    await until(async () => (await review(id)).state !== 'scheduled');
    expect(await liveTitle(documentId)).not.toBe('Slipped in');
  });

  test('a scheduled unpublish takes down whichever version is live by then', async () => {
    const [republished, draft] = [await livePost('Offer'), await full.create('post', { title: 'Offer' })];
    const at = new Date(Date.now() + 2000).toISOString();
    const sets = [];
    for (const documentId of [republished, draft]) {
      sets.push((await full.call('unpublish_post', { documentId, at })).changeSet);
      await full.update('post', documentId, { title: 'Better offer', slug: documentId });
      await full.call('publish_post', { documentId });
    }
    for (const id of sets) await until(async () => (await review(id)).state !== 'scheduled');
    expect([await liveTitle(republished), await liveTitle(draft)]).toEqual([undefined, undefined]);
    expect((await full.read('post', republished)).title).toBe('Better offer');
  });

  test.each(['staged', 'merged'])('pages move with their redirects when the publishing is %s', async (top) => {
    const visit = async (path, headers) => {
      const { data } = await (await rest(`pages/resolve?path=${path}`, headers)).json();
      return data?.to ?? data?.page.title;
    };
    for (const path of [`/${top}`, `/${top}/team`]) {
      await full.call('create_page', { path, title: path });
      await full.call('publish_page', { page: path });
    }
    await site.control('heard');
    const agent = await proposer();
    const { changeSet: id } = await agent.call('move_page', { page: `/${top}`, to: `/new-${top}` });
    const people = `/new-${top}/people`;
    const { previewUrl } = await agent.call('move_page', { page: `/new-${top}/team`, to: people });
    await expect(agent.call('create_page', { path: people, title: 'Twice' })).rejects.toThrow('Another page');
    expect((await (await rest(`pages/preview${new URL(previewUrl).search}`)).json()).data.path).toBe(people);
    for (const page of top === 'staged' ? [`/new-${top}`, people] : []) await agent.call('publish_page', { page });
    expect(await visit(people, { 'mortise-change-set': (await review(id)).previewKeyWithPublish })).toBe(
      `/${top}/team`,
    );
    expect([await visit(people), await site.control('heard')]).toEqual([undefined, []]);

    await full.call('merge_change_set', { id, publish: top === 'merged' });
    expect([await visit(`/${top}`), await visit(`/${top}/team`)]).toEqual([`/new-${top}`, people]);
    expect(await site.control('heard')).toContainEqual(['cache.revalidate', null]);
    await full.call('revert_change_set', { id });
    expect([await visit(`/${top}/team`), await visit(people)]).toEqual([`/${top}/team`, `/${top}/team`]);
  });
});
