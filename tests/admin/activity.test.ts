import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { align } from '../../server/src/plugins/admin/difference/align.ts';
import { paragraph, picture, startWorkshop } from '../editing/workshop.ts';
import { dialects } from '../support/databases.ts';
import { may } from './site.ts';

const EVER = new Date(0).toISOString();
const OWN_TOKENS = ['mcp:use', 'admin::admin-tokens.create', 'admin::admin-tokens.read'];
const PREVIEW = {
  'config/admin.js': `module.exports = { preview: { config: { handler: (uid, { changeSetKey }) => '/site?key=' + changeSetKey } } };`,
};

test('aligned lists give both lists back, and what is kept is in one order in both', () => {
  const list = fc.array(fc.nat(8), { maxLength: 12 });
  const holds = (before, after) => {
    const entries = align(before, after, [String]);
    const earlier = entries.filter(({ from }) => from).sort((a, b) => a.from - b.from);
    const kept = entries.filter(({ state }) => state === 'kept').map(({ from }) => from);
    expect(entries.filter(({ to }) => to).map((entry) => entry.after)).toEqual(after);
    expect(earlier.map((entry) => entry.before)).toEqual(before);
    expect(kept).toEqual(kept.toSorted((a, b) => a - b));
    expect(kept.length === entries.length).toBe(String(before) === String(after));
  };
  fc.assert(fc.property(list, list, holds), { seed: 18 });
});

describe.each(dialects)('Activity and Approvals on %s', (dialect) => {
  let site, owner;
  beforeAll(async () => {
    const mcp = { domains: { content: { approval: { publish: 'admin' } } } };
    site = await startWorkshop({ dialect, mcp, files: PREVIEW });
    ({ owner } = site);
  });
  afterAll(() => site?.stop());

  const entriesOf = async ({ id }, query = '') => (await owner.ok('GET', `/activity?tokenId=${id}${query}`)).entries;
  const lastChange = async (agent) => (await owner.ok('GET', `/activity/${(await entriesOf(agent))[0].id}`)).changes[0];
  const heldBy = async (agent) =>
    (await owner.ok('GET', '/approvals')).find(({ tokenName }) => tokenName === agent.name);
  const approve = ({ id }) => owner.send('POST', `/approvals/${id}`, { decision: 'approved' });

  test('a difference names links and files, and tells moves, swaps and edits of items apart', async () => {
    const agent = await site.agent();
    const [one, twin] = [
      await site.upload(await picture('joint.png')),
      await site.upload(await picture('joint.png', '#fff')),
    ];
    const tags = [];
    for (const name of ['oak', 'ash', 'elm']) tags.push(await agent.create('tag', { name }));
    const zone = [
      { __component: 'parts.quote', saying: 'Measure twice' },
      ...['Mark', 'Saw', 'Pare'].map((label) => ({ __component: 'parts.step', label })),
    ];
    const { data } = await agent.call('create_sample', { data: { name: 'Joint', picture: one.id, tags, zone } });
    const [quote, mark, saw] = data.zone.map(({ id, __component }) => ({ id, __component }));
    await agent.call('update_sample', {
      documentId: data.documentId,
      data: {
        blocks: [paragraph('Hello')],
        picture: twin.id,
        tags: [tags[2], tags[0], tags[1]],
        zone: [mark, { ...saw, minutes: 9 }, quote],
      },
    });
    expect((await lastChange(agent)).versions[0].fields).toMatchObject([
      { name: 'blocks', after: expect.stringContaining('Hello') },
      {
        name: 'picture',
        links: [
          { state: 'removed', title: 'joint.png', documentId: one.documentId },
          { state: 'added', title: 'joint.png', file: { url: twin.formats.thumbnail.url } },
        ],
      },
      { name: 'tags', links: [{ state: 'moved', title: 'elm', from: 3, to: 1 }], unchanged: 2 },
      {
        name: 'zone',
        items: [
          { state: 'kept', title: 'Saw', fields: [{ name: 'minutes', before: 5, after: 9 }] },
          { state: 'removed', title: 'Pare' },
          { state: 'moved', component: 'Quote', from: 1, to: 3, fields: [] },
        ],
        unchanged: 1,
      },
    ]);
  });

  test('an edit goes by its title in the locale that was edited', async () => {
    const agent = await site.agent();
    const documentId = await agent.create('guide', { title: 'Saws' });
    await agent.call('update_guide', { documentId, locale: 'fr', data: { title: 'Scies' } });
    await agent.call('update_guide', { documentId, data: { hours: 2 } });
    expect(await lastChange(agent)).toMatchObject({ title: 'Saws', versions: [{ title: 'Saws' }, { title: 'Scies' }] });
    await agent.call('update_guide', { documentId, locale: 'fr', data: { hours: 3 } });
    expect((await entriesOf(agent)).map(({ title }) => title)).toEqual(['Scies', 'Saws', 'Scies', 'Saws']);
  });

  test('held, dry-run and rolled-back calls are neither done nor failed, in the log, its filter and its chart', async () => {
    const agent = await site.agent();
    const documentId = await agent.create('guide', { title: 'Planes' });
    const dryRun = { documentId, data: { hours: 4 }, dryRun: true };
    const code = `await tools.updateGuide({ documentId: '${documentId}', data: { hours: 5 } });`;
    await agent.call('update_guide', dryRun);
    await agent.call('execute_tools', { name: 'update_guide', arguments: dryRun });
    await agent.call('execute', { code, dryRun: true });
    await agent.attempt('execute', { code: `${code} throw new Error('no');`, atomic: true });
    await agent.attempt('execute_tools', { name: 'publish_guide', arguments: { documentId } });
    await agent.attempt('list_guide', { page: 'first' });
    await owner.ok('POST', `/approvals/${(await heldBy(agent)).id}`, { decision: 'rejected' });
    await agent.attempt('publish_guide', { documentId });

    const expected = { done: 1, dry_run: 4, rolled_back: 2, held: 2, failed: 2, refused: 1 };
    for (const [status, count] of Object.entries(expected)) {
      const listed = await entriesOf(agent, `&status=${status}`);
      const [span] = await owner.ok('GET', `/activity/totals?starts=0&tokenId=${agent.id}&status=${status}`);
      expect([listed.map((entry) => entry.status), span.calls]).toEqual([Array(count).fill(status), count]);
    }
    const spans = await owner.ok('GET', `/activity/totals?starts=0,300000&tokenId=${agent.id}`);
    expect(spans).toMatchObject([{ calls: 0 }, { calls: 12, held: 2, failed: 2, refused: 1 }]);
  });

  test('a held call shows a new order of links as a move', async () => {
    const agent = await site.agent();
    const tags = [];
    for (const name of ['glue', 'wax', 'oil']) tags.push(await agent.create('tag', { name }));
    const documentId = await site.create('guide', { title: 'Finishes', tags }, { publish: true });
    await agent.call('update_guide', { documentId, data: { tags: [tags[0], tags[2], tags[1]] } });
    await agent.attempt('publish_guide', { documentId });
    const held = await heldBy(agent);
    expect((await owner.ok('GET', `/approvals/${held.id}`)).fields).toMatchObject([
      { name: 'tags', links: [{ state: 'moved', title: 'oil', from: 3, to: 2 }], unchanged: 2 },
    ]);
    expect((await approve(held)).status).toBe(200);
    await agent.call('publish_guide', { documentId });
  });

  test.each([
    [
      'its document has changed',
      /has changed/,
      (agent, documentId) => agent.call('update_guide', { documentId, data: { hours: 8 } }),
    ],
    ['its document is deleted', /would fail/, (agent, documentId) => agent.call('delete_guide', { documentId })],
    ['its token is revoked', /revoked/, (agent) => owner.ok('DELETE', `/tokens/${agent.id}`)],
    [
      'its token is narrowed',
      /no longer make/,
      (agent) => owner.ok('PUT', `/tokens/${agent.id}`, { name: agent.name, adminPermissions: [may('read')] }),
    ],
  ])('a held call cannot be approved once %s', async (_what, reason, spoil) => {
    const agent = await site.agent();
    const documentId = await agent.create('guide', { title: 'Clamps' });
    await agent.attempt('publish_guide', { documentId });
    const held = await heldBy(agent);
    expect((await owner.ok('GET', `/approvals/${held.id}`)).obstacle).toBeUndefined();
    await spoil(agent, documentId);
    expect((await owner.ok('GET', `/approvals/${held.id}`)).obstacle).toMatch(reason);
    expect((await approve(held)).status).toBe(409);
    await owner.ok('POST', `/approvals/${held.id}`, { decision: 'rejected' });
  });

  test('the review of a set shows only what the reviewer may read, and acts only on the version that they saw', async () => {
    const agent = await site.agent();
    const documentId = await agent.create('guide', { title: 'Rasps', notes: 'private 1' });
    const { id: changeSet } = (await agent.call('create_change_set', { title: 'Files' })).data;
    const tag = await agent.create('tag', { name: 'private tag' }, { changeSet });
    await agent.call('update_guide', {
      documentId,
      changeSet,
      data: { title: 'Files', notes: 'private 2', tags: [tag] },
    });
    await agent.call('update_guide', { documentId, data: { title: 'Rifflers', notes: 'private 3' } });
    const at = `/change-sets/${changeSet}`;

    const stranger = await site.admin([may('read'), may('update')]);
    for (const path of [at, `${at}/review`, `${at}/preview`])
      expect((await stranger.send('GET', path)).status).toBe(404);
    const limited = await site.admin([
      'plugin::change-sets.read',
      may('read', 'guide', { properties: { fields: ['title', 'tags'] } }),
    ]);
    const partial = await limited.ok('GET', `${at}/review`);
    expect(partial).toMatchObject({
      readsAll: false,
      total: 1,
      documents: [{ conflicts: [{ name: 'title', text: 'Files' }] }],
    });
    expect(JSON.stringify(partial)).not.toMatch(new RegExp(`private|${tag}`));
    expect(await limited.ok('GET', `${at}/preview`)).toEqual({ pages: [] });

    const { version: seen } = await owner.ok('GET', `${at}/review`);
    const conflict = { uid: 'api::guide.guide', documentId, locale: 'en', status: 'draft' };
    const resolve = (by, choice) => by.send('POST', `${at}/resolve`, { ...conflict, seen, ...choice });
    expect((await resolve(limited, { path: 'title', take: 'theirs' })).status).toBe(403);
    const { body } = await resolve(owner, { path: 'title', value: 'Files and rifflers' });
    expect((await resolve(owner, { path: 'notes', take: 'theirs' })).status).toBe(409);
    const { version } = (await resolve(owner, { path: 'notes', take: 'theirs', seen: body.version })).body;
    expect((await owner.send('POST', `${at}/merge`, { seen, publish: false })).status).toBe(409);
    await owner.ok('POST', `${at}/merge`, { seen: version, publish: false });
    expect((await site.read('guide', documentId)).values).toMatchObject({
      title: 'Files and rifflers',
      notes: 'private 3',
    });
  });

  test('a set shows its upload as a picture, links to its pages, is approved as one call, and names what stops its revert', async () => {
    const agent = await site.agent();
    const { id } = (await agent.call('create_change_set', { title: 'Mallets' })).data;
    const { buffer } = await picture('mallet.png');
    await agent.call('media_upload', { name: 'mallet.png', base64: buffer.toString('base64'), changeSet: id });
    const documentId = await agent.create('guide', { title: 'Mallets' }, { changeSet: id });
    const at = `/change-sets/${id}`;
    const [file] = (await owner.ok('GET', `${at}/review`)).documents[0].versions[0].fields;
    expect(file).toMatchObject({ name: 'file', links: [{ state: 'added', title: 'mallet.png' }] });
    expect((await site.app.fetch(file.links[0].file.url)).status).toBe(200);
    expect((await owner.ok('GET', `${at}/preview`)).pages).toEqual([]);
    expect((await owner.ok('GET', `${at}/preview?publish=true`)).pages).toEqual([
      { title: 'Mallets', url: expect.stringMatching(/site\?key=.{20}/) },
    ]);

    await agent.attempt('merge_change_set', { id, publish: true });
    const held = await heldBy(agent);
    expect((await owner.ok('GET', `/approvals/${held.id}`)).changeSet).toEqual({ id, title: 'Mallets' });
    expect((await approve(held)).status).toBe(200);
    await agent.call('merge_change_set', { id, publish: true });
    expect((await entriesOf(agent))[0]).toMatchObject({ changed: 2, changeSet: { id } });
    await site.change('guide', documentId, { hours: 2 });
    expect((await owner.send('POST', `${at}/revert`)).body.error.message).toContain('“Mallets” (en)');
  });

  test("a deleted user's token stays dead, its work can be undone, and undoing it again is no success", async () => {
    const admin = await site.admin([may('read'), may('create'), ...OWN_TOKENS]);
    const agent = await site.agent({ by: admin });
    await agent.create('tag', { name: 'left behind' });
    await owner.ok('DELETE', `/users/${admin.user.id}`);
    await expect(agent.call('list_tag')).rejects.toThrow();
    expect(await owner.ok('GET', '/activity/tokens')).toContainEqual({
      id: agent.id,
      name: `${agent.name} (revoked)`,
      isUsed: true,
    });
    const undo = () => owner.ok('POST', '/undo', { tokenId: agent.id, since: EVER });
    expect([(await undo()).undone.length, (await undo()).undone.length]).toEqual([1, 0]);
    const { entries } = await owner.ok('GET', '/activity?name=undo');
    expect(entries.map(({ status }) => status)).toEqual(['unchanged', 'done']);
  });
});
