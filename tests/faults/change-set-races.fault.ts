// Each test sends two or more calls at about the same time, through two nodes, and accepts any order of them.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { dialects, scratchDatabase } from '../support/databases.ts';
import { rounds } from './scenario.ts';
import { POST, startNode } from './site.ts';

const ROUNDS = rounds(6, 60);
/** A fault of the server reads like this, unlike a refusal. */
const FAULT = /internal|deadlock|failed|busy|constraint/i;

const files = {
  'src/mcp/tools/add_later.js': `module.exports = {
    description: 'Adds a topic.', background: true, permissions: [], inputSchema: { type: 'object' },
    execute: async (_args, { documents }) => (await documents('api::topic.topic').create({ data: { name: 'later' } })).documentId,
  };`,
};

describe.each(dialects)('races of change sets on %s', (dialect) => {
  let database, a, b, token, topics;
  beforeAll(async () => {
    database = await scratchDatabase(dialect);
    a = await startNode({ database, files, fresh: true });
    b = await startNode({ database, files, fresh: true });
    ({ mcp: token, topics } = await a.keys());
  });
  afterAll(async () => {
    for (const node of [a, b]) await node?.stop();
    await database.drop();
  });
  const seen = [0, 0];
  afterEach(() => {
    const added = [a, b].map((node, index) => node.logs().slice(seen[index], (seen[index] = node.logs().length)));
    expect(added.join('').match(/.* error: .*\n.*/g)).toBeNull();
  });

  /** Gives the result, or undefined for a refusal. */
  async function attempt(node, name, args, caller = token) {
    const { status, body, result, text } = await node.call(caller, name, args);
    expect({ name, status }).toEqual({ name, status: 200 });
    if (!body.result.isError) return result;
    expect(`${name}: ${text}`).not.toMatch(FAULT);
  }
  async function call(name, args, node = a) {
    const { body, result, text } = await node.call(token, name, args);
    if (body.result.isError) throw new Error(text);
    return result;
  }
  /** Starts the calls on alternate nodes, with a gap that varies with the round in both directions. */
  const race = (round, ...calls) =>
    Promise.all(
      calls.map(async ([name, args, caller], index) => {
        await sleep((round * 13 * (index + 1) * (index + round)) % 41);
        return attempt(index % 2 ? b : a, name, args, caller);
      }),
    );
  const addPosts = (count, data = {}) =>
    a.script(
      async ({ documents }, given) => {
        const add = () => documents('api::post.post').create({ data: { title: 'Old', ...given.data } });
        return (await Promise.all(Array.from({ length: given.count }, add))).map(({ documentId }) => documentId);
      },
      { count, data },
    );
  const stage = (documentIds, data) =>
    a.script(
      async ({ content: { changeSets }, documents }, given) => {
        const { id } = await changeSets.create({ title: 'Race' });
        for (const documentId of given.documentIds)
          await changeSets.run(id, () => documents('api::post.post').update({ documentId, data: given.data }));
        return id;
      },
      { documentIds, data },
    );
  const read = async (documentId, more) =>
    (await attempt(a, 'get_post', { documentId, populate: ['topics'], ...more }))?.data;
  const all = (documentIds, field, more) =>
    Promise.all(documentIds.map(async (documentId) => (await read(documentId, more))?.[field]));
  const stateOf = async (id) => (await call('get_change_set', { id })).data.state;
  const stagedRows = (id) =>
    a.script(
      async ({ db }, set) => (await db.select(`select 1 from mortise_staged_posts where _set = ${set}`)).length,
      id,
    );
  const write = (documentId, data, changeSet?) => ['update_post', { documentId, data, changeSet }];

  test('a staged write is in the merge or is refused, and leaves nothing in a discarded set', async () => {
    for (const round of ROUNDS) {
      const [one, two] = await addPosts(2);
      const id = await stage([one], { title: 'Set' });
      const closing = round % 3 ? 'merge_change_set' : 'discard_change_set';
      const [closed, written] = await race(round, [closing, { id }], write(two, { title: 'Late' }, id));
      if (!closed) await call(closing, { id });
      expect(await all([one, two], 'title')).toEqual(round % 3 ? ['Set', written ? 'Late' : 'Old'] : ['Old', 'Old']);
      expect(await stagedRows(id)).toBe(0);
    }
  });

  test('a staged write and a drop or a schedule take turns', async () => {
    for (const round of ROUNDS) {
      const [documentId] = await addPosts(1);
      const id = await stage([documentId], { title: 'Set' });
      const drop = ['drop_change_set_change', { id, type: 'post', documentId }];
      expect(await race(round, drop, write(documentId, { views: 5 }, id))).not.toContain(undefined);
      expect(await read(documentId, { changeSet: id })).toMatchObject({ title: 'Old' });

      const schedule = ['merge_change_set', { id, at: '2099-01-01T00:00:00Z' }];
      const [scheduled, written] = await race(round, schedule, write(documentId, { views: 6 }, id));
      const { state, version } = (await call('get_change_set', { id })).data;
      expect(written).toBeDefined();
      expect(state).toBe(
        scheduled?.data.state === 'scheduled' && scheduled.data.version === version ? 'scheduled' : 'open',
      );
    }
  });

  test('two merges that share documents both stand, unless they conflict', async () => {
    for (const round of ROUNDS) {
      const ids = await addPosts(4);
      const first = await stage(ids, { title: 'First', topics: { connect: [topics[0]] } });
      const second = await stage(ids.toReversed(), {
        [round % 2 ? 'title' : 'summary']: 'Second',
        topics: { connect: [topics[1]] },
      });
      const merged = await race(round, ['merge_change_set', { id: first }], ['merge_change_set', { id: second }]);
      expect(merged.filter(Boolean)).toHaveLength(round % 2 ? 1 : 2);
      expect(await all(ids, 'title')).toEqual(ids.map(() => (merged[0] ? 'First' : 'Second')));
      for (const linked of await all(ids, 'topics')) expect(linked).toHaveLength(round % 2 ? 1 : 2);
    }
  });

  test('a unique value goes to one of two merges and a direct publish', async () => {
    for (const round of ROUNDS) {
      const [ids, slug] = [await addPosts(3), `race-${round}`];
      const sets = [await stage([ids[0]], { slug }), await stage([ids[1]], { slug })];
      await a.script(({ documents }, given) => documents('api::post.post').update(given), {
        documentId: ids[2],
        data: { slug },
      });
      const merges = sets.map((id) => ['merge_change_set', { id, publish: true }]);
      const won = await race(round, ...merges, ['publish_post', { documentId: ids[2] }]);
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await all(ids, 'slug', { status: 'published' })).toEqual(won.map((result) => result && slug));
    }
  });

  test.each(['merge', 'revert'])('a %s loses no direct edit, publish or delete', async (verb) => {
    for (const round of ROUNDS) {
      const ids = await addPosts(4);
      const id = await stage(ids, { title: 'Set' });
      if (verb === 'revert') await call('merge_change_set', { id });
      const [applied, ...direct] = await race(
        round,
        [`${verb}_change_set`, { id }],
        write(ids[0], { views: 5 }),
        ['publish_post', { documentId: ids[1] }],
        ['update_topic', { documentId: topics[2], data: { posts: { connect: [ids[2], ids[0]] } } }],
        ...(round % 2 ? [['delete_post', { documentId: ids[3] }]] : []),
      );
      expect(direct).not.toContain(undefined);
      expect(Boolean(applied) || round % 2 === 1).toBe(true);
      const title = Boolean(applied) === (verb === 'merge') ? 'Set' : 'Old';
      expect(await all(ids, 'title')).toEqual([title, title, title, round % 2 ? undefined : title]);
      expect(await read(ids[0])).toMatchObject({ views: 5, topics: [{ documentId: topics[2] }] });
      expect(await read(ids[1], { status: 'published' })).toBeDefined();
    }
  });

  test('writes that wait for a merge find the rows that it added and removed', async () => {
    const [deleted, published, unpublished, gone] = await addPosts(4);
    const id = await stage([deleted, published, unpublished], { title: 'Set' });
    await call('delete_post', { documentId: gone, changeSet: id });
    const other = await stage([], {});
    await a.script(({ content }, set) => {
      const beforeCommit = () => new Promise((resolve) => (globalThis.commit = resolve));
      void content.changeSets.merge(set, { publish: true, beforeCommit });
    }, id);
    await until(() => a.script(() => Boolean(globalThis.commit)));
    const waiting = Promise.all([
      attempt(b, 'delete_post', { documentId: deleted }),
      attempt(b, 'publish_post', { documentId: published }),
      attempt(b, 'unpublish_post', { documentId: unpublished }),
      attempt(b, ...write(gone, { views: 1 })),
      attempt(b, ...write(published, { views: 1 }, other)),
    ]);
    await sleep(2000);
    await a.script(() => globalThis.commit());
    expect((await waiting).map(Boolean)).toEqual([true, true, true, false, true]);
    const ids = [deleted, published, unpublished, gone];
    expect(await all(ids, 'title')).toEqual([undefined, 'Set', 'Set', undefined]);
    expect(await all(ids, 'title', { status: 'published' })).toEqual([undefined, 'Set', undefined, undefined]);
  });

  test('a merge and a write that lock the same documents in opposite orders both stand', async () => {
    for (const round of rounds(3, 30)) {
      const ids = await addPosts(2);
      const id = await stage(ids, { title: 'Set' });
      const { documentId } = (await call('create_topic', { data: { name: 'Old' } })).data;
      await call('update_topic', { documentId, data: { name: 'Set' }, changeSet: id });
      // The hook runs once the topic is locked, and before its posts are.
      await b.script(
        ({ db }, ms) => {
          const beforeUpdate = () => (stop(), new Promise((resolve) => setTimeout(resolve, ms)));
          const stop = db.lifecycles.subscribe({ models: ['api::topic.topic'], beforeUpdate });
        },
        400 + 700 * (round % 3),
      );
      const link = ['update_topic', { documentId, data: { posts: { connect: ids } } }];
      const linking = attempt(b, ...link);
      await sleep(150);
      await call('merge_change_set', { id });
      expect(await linking).toBeDefined();
      for (const post of ids) expect(await read(post)).toMatchObject({ title: 'Set', topics: [{ name: 'Set' }] });
    }
  });

  test('a set is merged or reverted once, beside the merge of another', async () => {
    for (const round of ROUNDS) {
      const ids = await addPosts(3);
      const id = await stage(ids, { title: 'Set' });
      const twice = (verb) => [0, 1].map(() => [`${verb}_change_set`, { id }]);
      expect((await race(round, ...twice('merge'))).filter(Boolean)).toHaveLength(1);
      const other = await stage(ids.toReversed(), { views: 7 });
      const [merged, ...reverted] = await race(round, ['merge_change_set', { id: other }], ...twice('revert'));
      expect([merged.data.state, reverted.filter(Boolean).length]).toEqual(['merged', 1]);
      for (const documentId of ids) expect(await read(documentId)).toMatchObject({ title: 'Old', views: 7 });
    }
  });

  test("a proposer's first writes share one set, and one that meets a merge opens the next", async () => {
    for (const round of ROUNDS) {
      const { accessKey } = await a.token(['*', 'mcp:propose-only']);
      const create = ['create_post', { data: { title: 'Proposed' } }, accessKey];
      const written = await race(0, create, create, create, create);
      const [id, ...others] = new Set(written.map(({ changeSet }) => changeSet));
      expect(others).toEqual([]);
      expect(new Set(written.map(({ data }) => data.slug)).size).toBe(4);
      const [merged, raced] = await race(round, ['merge_change_set', { id }], create);
      // A write that had already chosen the set when the merge closed it is refused, and can be sent again.
      const late = raced ?? (await attempt(b, ...create));
      if (!merged) await call('merge_change_set', { id });
      const isLive = Boolean(await read(late.data.documentId));
      expect(isLive).toBe(late.changeSet === id);
    }
  });

  test('of two reviewers who resolve one conflict, one decides', async () => {
    for (const round of ROUNDS) {
      const [documentId] = await addPosts(1);
      const id = await stage([documentId], { title: 'Set' });
      await call(...write(documentId, { title: 'Site' }));
      const keep = (side) => [
        'resolve_change_set_conflict',
        { id, type: 'post', documentId, path: 'title', keep: side },
      ];
      const resolved = await race(round, keep('set'), keep('site'));
      expect(resolved.filter(Boolean)).toHaveLength(1);
      await call('merge_change_set', { id });
      expect((await read(documentId)).title).toBe(resolved[0] ? 'Set' : 'Site');
    }
  });

  test.each(['merge', 'revert'])('a document that is erased during a %s leaves no trace', async (verb) => {
    for (const round of rounds(2, 20)) {
      const secret = `secret of ${verb} ${round}`;
      const [[erased], kept] = [await addPosts(1, { summary: secret }), await addPosts(2)];
      const id = await stage([kept[0], erased, kept[1]], { title: 'Set' });
      if (verb === 'revert') await call('merge_change_set', { id });
      // The transaction stays open, with all its rows written, until the erasure is under way.
      const applying = a.script(
        ({ content }, given) =>
          content.changeSets[given.verb](given.id, {
            beforeCommit: () => new Promise((resolve) => setTimeout(resolve, given.ms)),
          }),
        { verb, id, ms: 1500 + 700 * round },
      );
      expect(await b.cli(['erase', POST, erased, '--force'])).toMatchObject({ code: 0 });
      await applying;
      expect(await all([erased, ...kept], 'title')).toEqual([
        undefined,
        ...kept.map(() => (verb === 'merge' ? 'Set' : 'Old')),
      ]);
      const left = await a.script(async ({ db }) => {
        const tables = ['posts', 'mortise_staged_posts', 'mortise_revisions', 'mortise_change_set_documents'];
        return JSON.stringify(await Promise.all(tables.map((table) => db.select(`select * from ${table}`))));
      });
      expect(left.includes(secret)).toBe(false);
    }
  });

  test('each call of a background tool runs once, whichever node claims it', async () => {
    const calls = Array.from({ length: 12 }, () => ['add_later', {}]);
    expect(await race(0, ...calls)).not.toContain(undefined);
    const states = ({ jobs }) =>
      jobs.list({ limit: 100 }).then((found) => found.filter(({ name }) => name.startsWith('mcp')));
    await until(async () => (await a.script(states)).filter(({ state }) => state === 'done').length === calls.length);
    expect((await call('list_topic', { filters: { name: 'later' } })).pagination.total).toBe(calls.length);
  });

  test('a scheduled merge whose node is killed is made once by the other', async () => {
    const ids = await addPosts(3);
    const id = await stage(ids, { title: 'Set' });
    for (const node of [a, b])
      await node.script(({ content }) => {
        globalThis.stopHanging = content.onChange(() => new Promise(() => (globalThis.isHanging = true)));
      });
    await call('merge_change_set', { id, at: new Date(Date.now() + 2000).toISOString() });
    const victim = await until(async () => {
      for (const node of [a, b]) if (await node.script(() => globalThis.isHanging)) return node;
    });
    await (victim === a ? b : a).script(() => globalThis.stopHanging());
    await victim.halt('SIGKILL');
    await victim.start();
    await until(async () => (await stateOf(id)) !== 'scheduled');
    expect((await call('get_change_set', { id })).data).toMatchObject({ state: 'merged', comments: [] });
    expect(await all(ids, 'title')).toEqual(['Set', 'Set', 'Set']);
    const written = ({ db }, set) =>
      db.select('select 1 from mortise_revisions where merged_from like ?', [`{"changeSet":${set},%`]);
    expect(await a.script(written, id)).toHaveLength(ids.length);
  });
});
