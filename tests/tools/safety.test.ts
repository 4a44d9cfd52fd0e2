import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { grant, quote, startSite } from './site.ts';

const files = {
  'config/server.cjs': `module.exports = { mcp: { enabled: true, domains: { content: { approval: { update_order: 'admin' } } } } };`,
};

describe.each(dialects)('on %s', (dialect) => {
  let site, node, call, create, read, update;
  beforeAll(async () => {
    site = await startSite({ dialect, files });
    node = await startSite({ first: site, files });
    ({ call, create, read, update } = site.full);
  });
  afterAll(async () => {
    await node?.stop();
    await site?.stop();
  });

  const count = async (title) => (await call('list_post', { filters: { title } })).pagination.total;
  const history = async (documentId, more) =>
    (await call('list_revisions', { type: 'post', documentId, ...more })).results;

  test('expectedVersion refuses every kind of stale write', async () => {
    const documentId = await create('post', { title: 'A' });
    await call('publish_post', { documentId, expectedVersion: 1 });
    const { meta } = await update('post', documentId, { title: 'B' }, { expectedVersion: 1 });
    for (const name of ['publish_post', 'unpublish_post', 'discard_post_draft', 'delete_post'])
      await expect(call(name, { documentId, expectedVersion: 1 })).rejects.toThrow('now at version 2');
    const { data } = await call('unpublish_post', { documentId, discardDraft: true, expectedVersion: meta.version });
    expect(data).toMatchObject({ title: 'A', status: 'draft' });
    await expect(call('unpublish_post', { documentId })).rejects.toThrow('no published post');
  });

  test('a list can be narrowed by how the draft stands to what is live', async () => {
    const ids = {};
    for (const state of ['modified', 'unmodified', 'never-published'])
      ids[state] = await create('post', { title: 'Standing' });
    for (const documentId of [ids.modified, ids.unmodified]) await call('publish_post', { documentId });
    await update('post', ids.modified, { views: 7 });
    for (const [publicationFilter, documentId] of Object.entries(ids)) {
      const { results } = await call('list_post', { publicationFilter, filters: { title: 'Standing' } });
      expect(results).toMatchObject([{ documentId }]);
    }
  });

  test('a likely slip is answered with the way out', async () => {
    const documentId = await create('post', { title: 'Slip' });
    await expect(call('get_post', { documentId: `api::post.post/${documentId}` })).rejects.toThrow('id from search');
    const manual = await create('manual', { title: 'Slip' });
    await expect(update('manual', manual, { title: 'Lapsus' }, { locale: 'fr', expectedVersion: 1 })).rejects.toThrow(
      'leave out expectedVersion',
    );
    await expect(call('erase_post', { documentId })).rejects.toThrow(
      'Related tools that you have: list_post, get_post',
    );
  });

  test('retries with one key write once, across nodes', async () => {
    const agents = [site.full, await node.connect(site.full.token)];
    const args = { data: { title: 'Once', views: 1 }, idempotencyKey: 'race' };
    const replies = await Promise.all(
      [...agents, ...agents, ...agents].map((agent) => agent.call('create_post', args)),
    );
    expect(new Set(replies.map(({ data }) => JSON.stringify(data))).size).toBe(1);
    expect(replies.filter(({ replayed }) => !replayed)).toHaveLength(1);
    expect((await call('create_post', { idempotencyKey: 'race', data: { views: 1, title: 'Once' } })).replayed).toBe(
      true,
    );
    expect(await count('Once')).toBe(1);
  });

  test('a key belongs to one token, one tool and one set of arguments, for a day', async () => {
    const once = { idempotencyKey: 'scoped' };
    const documentId = await create('post', { title: 'Scoped' }, once);
    await expect(create('post', { title: 'Other' }, once)).rejects.toThrow('other arguments');
    expect(await node.full.create('post', { title: 'Scoped' }, once)).not.toBe(documentId);
    const append = { ...once, expectedVersion: 1, patch: [{ op: 'add', path: '/sections/-', value: quote('x') }] };
    await update('post', documentId, {}, append);
    expect((await update('post', documentId, {}, append)).data.sections).toHaveLength(1);
    await call('delete_post', { documentId, ...once });
    expect(await call('delete_post', { documentId, ...once })).toMatchObject({ data: {}, replayed: true });
    await site.control('ageKeys', { hours: 23 });
    expect(await create('post', { title: 'Scoped' }, once)).toBe(documentId);
    await site.control('ageKeys', { hours: 2 });
    expect(await create('post', { title: 'Scoped' }, once)).not.toBe(documentId);
  });

  test('neither a failed write nor a dry run uses up its key', async () => {
    const once = { idempotencyKey: 'spare' };
    await expect(create('post', { views: -1 }, once)).rejects.toThrow('views');
    await call('create_post', { data: { title: 'Spare' }, dryRun: true, ...once });
    await create('post', { title: 'Spare' }, once);
    expect(await count('Spare')).toBe(1);
  });

  test('a replay shows nothing that the caller may no longer read', async () => {
    const agent = await site.agent([grant('create', 'post'), grant('read', 'post')]);
    const args = { data: { title: 'Shown', secret: 'Hidden later' }, idempotencyKey: 'k' };
    const { documentId } = (await agent.call('create_post', args)).data;
    await site.control('regrant', { id: agent.token.id, adminPermissions: [grant('create', 'post')] });
    await until(async () => !(await agent.tools()).get_post);
    expect((await agent.call('create_post', args)).data).toEqual({ documentId });
  });

  test('a dry run gives the difference, runs every check and leaves no trace', async () => {
    const writer = await create('writer', { name: 'W' });
    const documentId = await create('post', { title: 'Dry', seo: { title: 'Old', keywords: 'k' } });
    const before = await call('get_post', { documentId });
    const dry = (name, args) => call(name, { documentId, dryRun: true, ...args });
    const updated = await dry('update_post', { data: { seo: { title: 'New' }, writer }, clear: ['title'] });
    expect(updated).toMatchObject({ dryRun: true, meta: { version: 1 } });
    expect(updated.changes).toEqual([
      { path: 'title', before: 'Dry', after: null },
      { path: 'writer', before: null, after: { documentId: writer } },
      { path: 'seo.title', before: 'Old', after: 'New' },
    ]);
    expect((await dry('publish_post')).changes).toContainEqual({ path: 'title', before: null, after: 'Dry' });
    expect((await dry('delete_post')).changes).toContainEqual({ path: 'title', before: 'Dry', after: null });
    await expect(dry('update_post', { data: { views: -1 } })).rejects.toThrow('views');
    const created = await call('create_post', { data: { title: 'Dry' }, dryRun: true });
    expect([created.data.documentId, created.data.slug]).toEqual([undefined, 'dry-1']);
    const large = await dry('update_post', { data: { body: 'x'.repeat(150_000), views: 1 } });
    expect(large.changes).toEqual([
      { path: 'body', tooLargeToShow: true },
      { path: 'views', before: 0, after: 1 },
    ]);
    expect(large.omitted.fields).toEqual(['body']);
    expect([await call('get_post', { documentId }), await count('Dry')]).toEqual([before, 1]);
    expect(await history(documentId)).toHaveLength(1);
  });

  test('a dry run names the other documents that would change', async () => {
    const post = await create('post', { title: 'Owner' });
    const documentId = await create('writer', { name: 'W' });
    const dry = (data) => update('writer', documentId, data, { dryRun: true });
    expect((await dry({ name: 'V' })).alsoChanges).toBeUndefined();
    expect((await dry({ posts: { connect: [post] } })).alsoChanges).toEqual([
      { type: 'post', documentId: post, status: 'draft', action: 'update', changedFields: ['writer'] },
    ]);
  });

  test('an approval shows the change, and neither a dry run nor a retry asks for one', async () => {
    const documentId = await create('order', { status: 'open' });
    const pay = (more) => update('order', documentId, { status: 'paid' }, { idempotencyKey: 'pay', ...more });
    expect((await pay({ dryRun: true })).changes).toHaveLength(1);
    await expect(pay()).rejects.toThrow('approv');
    const [held] = await site.control('pending');
    expect(held.change).toEqual({
      type: 'order',
      documentId,
      changes: [{ path: 'status', before: 'open', after: 'paid' }],
    });
    expect((await read('order', documentId)).status).toBe('open');
    await site.control('approve', held);
    expect((await pay()).data.status).toBe('paid');
    expect((await pay()).replayed).toBe(true);
  });

  test('history says who changed what, shows a revision, and undoes a change', async () => {
    const documentId = await create('post', { title: 'One', content: '*Old*' });
    await update('post', documentId, { title: 'Two', content: 'New' });
    const [latest] = await history(documentId);
    expect(latest).toMatchObject({
      action: 'update',
      title: 'Two',
      changedFields: ['title', 'content'],
      via: 'mcp',
      source: 'update_post',
      tokenId: site.full.token.id,
      user: { firstname: 'First' },
    });
    const revision = { type: 'posts', revisionId: latest.previousId };
    expect((await call('list_revisions', { ...revision, richText: 'markdown' })).data.content.trim()).toMatch(
      /^[*_]Old[*_]$/,
    );
    expect((await call('restore_revision', { ...revision, dryRun: true })).changes[0]).toEqual({
      path: 'title',
      before: 'Two',
      after: 'One',
    });
    await expect(call('restore_revision', { ...revision, documentId: 'other' })).rejects.toThrow('has no revision');
    await expect(call('restore_revision', { ...revision, type: 'manual' })).rejects.toThrow('No manual has');
    expect((await call('restore_revision', revision)).data.title).toBe('One');

    const first = await call('list_revisions', { type: 'post', documentId, pageSize: 2 });
    const second = await call('list_revisions', { type: 'post', documentId, pageSize: 2, before: first.nextBefore });
    expect([...first.results, ...second.results].map(({ action }) => action)).toEqual(['restore', 'update', 'create']);
    expect(second.nextBefore).toBeUndefined();
  });

  test('a deleted document is found without its id and comes back as its last draft', async () => {
    const documentId = await create('post', { title: 'Live' });
    await call('publish_post', { documentId });
    await update('post', documentId, { title: 'Gone' });
    await call('delete_post', { documentId });
    const deleted = (await history(undefined, { action: 'delete' })).filter((each) => each.documentId === documentId);
    expect(deleted).toMatchObject([{ title: 'Gone' }]);
    const { data } = await call('restore_revision', { type: 'post', revisionId: deleted[0].revisionId });
    expect(data).toMatchObject({ documentId, title: 'Gone', status: 'draft' });
  });

  test('restoring never gives a single type a second document', async () => {
    await call('write_home', { data: { headline: 'Old' } });
    await call('delete_home');
    const [{ revisionId }] = (await call('list_revisions', { type: 'home' })).results;
    await call('write_home', { data: { headline: 'New' } });
    await expect(call('restore_revision', { type: 'home', revisionId })).rejects.toThrow('delete it first');
  });

  test('history and dry runs show no field, type or document that the caller may not read', async () => {
    const documentId = await create('post', { title: 'Hidden title', secret: 'Hidden 1' });
    await update('post', documentId, { secret: 'Hidden 2', views: 1 });
    const [{ revisionId }] = await history(documentId);
    const limited = await site.agent([grant('read', 'post', { fields: ['views'] }), grant('delete', 'post')]);
    const seen = [
      await limited.call('list_revisions', { type: 'post', documentId }),
      await limited.call('list_revisions', { type: 'post', revisionId }),
      await limited.call('delete_post', { documentId, dryRun: true }),
    ];
    expect(JSON.stringify(seen)).not.toMatch(/Hidden|secret/);
    await expect(limited.call('list_revisions', { type: 'writer' })).rejects.toThrow('There is no type "writer"');
    const stranger = await site.agent([grant('read', 'post', {}, ['admin::is-creator'])], { adminUserOwner: 2 });
    expect((await stranger.call('list_revisions', { type: 'post' })).results).toEqual([]);
    await expect(stranger.call('list_revisions', { type: 'post', revisionId })).rejects.toThrow('No post has');
  });

  test('the history of a file needs the media scope', async () => {
    const data = { name: 'a.txt', hash: 'a', mime: 'text/plain', size: 1, url: '/a.txt', provider: 'local' };
    await site.control('create', { uid: 'plugin::upload.file', data });
    const [{ revisionId, title }] = (await call('list_revisions', { type: 'file' })).results;
    expect(title).toBe('a.txt');
    const contentOnly = await site.agent([{ action: '*' }], { scopes: ['content:write'] });
    await expect(contentOnly.call('list_revisions', { type: 'file' })).rejects.toThrow('media');
    const mediaReader = await site.agent([{ action: '*' }], { scopes: ['content:write', 'media:read'] });
    await expect(mediaReader.call('restore_revision', { type: 'file', revisionId })).rejects.toThrow('media');
  });
});
