import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { dialects, scratchDatabase } from '../support/databases.ts';
import { rounds } from './scenario.ts';
import { startNode } from './site.ts';

const POSTS = 120;

/** Stages a set that gives every post a mark and another topic, and adds one post. */
async function stage({ content: { changeSets }, db, documents }, mark) {
  const [posts, topics] = [documents('api::post.post'), await documents('api::topic.topic').findMany()];
  const { id } = await changeSets.create({ title: mark });
  const data = { summary: mark, topics: [topics[id % topics.length].documentId] };
  await changeSets.run(id, () =>
    db.transaction(async () => {
      for (const { documentId } of await posts.findMany({ filters: { title: 'Seeded' } }))
        await posts.update({ documentId, data });
      await posts.create({ data: { title: 'Added', ...data } });
    }),
  );
  return id;
}

/** Counts all that a merge writes. */
async function traces({ content, db, documents }, { id, mark }) {
  const count = async (from) => (await db.select(`select count(*) as total from ${from}`))[0].total;
  const marked = (status) =>
    documents('api::post.post').count({ status, filters: { summary: mark, topics: { id: { $notNull: true } } } });
  return {
    state: (await content.changeSets.get(id)).state,
    drafts: await marked('draft'),
    published: await marked('published'),
    revisions: await count(`mortise_revisions where merged_from like '{"changeSet":${id},%'`),
    isStaged: (await count(`mortise_change_set_revisions where change_set = ${id}`)) > 0,
  };
}

/** Starts a merge or a revert without waiting for it. With `hangsAt`, it stops for ever at that change. */
function begin({ content }, { id, action, hangsAt }) {
  let changes = 0;
  content.onChange(() => (++changes === hangsAt ? new Promise(() => (globalThis.isHanging = true)) : undefined));
  void content.changeSets[action](id, { publish: true });
}

describe.each(dialects)('kills during merges and reverts on %s', (dialect) => {
  let database, nodes;
  beforeAll(async () => {
    database = await scratchDatabase(dialect);
    nodes = [await startNode({ database, fresh: true })];
    if (dialect === 'postgres') nodes.push(await startNode({ database, fresh: true }));
    await nodes[0].script(async ({ db, documents }, count) => {
      const add = () => documents('api::post.post').create({ data: { title: 'Seeded' }, status: 'published' });
      await db.transaction(() => Promise.all(Array.from({ length: count }, add)));
    }, POSTS);
  });
  afterAll(async () => {
    for (const node of nodes) await node.stop();
    await database.drop();
  });

  test('each is whole or absent, and can then be done again', async () => {
    const rows = POSTS + 1;
    const states = {
      open: { state: 'open', drafts: 0, published: 0, revisions: 0, isStaged: true },
      merged: { state: 'merged', drafts: rows, published: rows, revisions: 2 * rows, isStaged: false },
      reverted: { state: 'reverted', drafts: 0, published: 0, revisions: 4 * rows, isStaged: false },
    };
    const [outcomes, usualMs] = [[], {}];
    for (const round of rounds(4, 30)) {
      const [victim, witness] = [nodes[round % nodes.length], nodes[(round + 1) % nodes.length]];
      const mark = `round ${round}`;
      const id = await witness.script(stage, mark);
      for (const [action, from, to] of [
        ['merge', 'open', 'merged'],
        ['revert', 'merged', 'reverted'],
      ]) {
        // The first round is killed when every row is written, and the others at times around the commit.
        await victim.script(begin, { id, action, hangsAt: round === 0 ? rows : undefined });
        await (round === 0
          ? until(() => victim.script(() => globalThis.isHanging))
          : sleep(usualMs[action] * ((round * 0.7) % 2.3)));
        await victim.halt('SIGKILL');
        await victim.start();
        const found = await witness.script(traces, { id, mark });
        expect([states[from], states[to]]).toContainEqual(found);
        outcomes.push(found.state === to ? 'whole' : 'absent');
        const began = performance.now();
        if (found.state === from)
          await witness.script(({ content }, call) => content.changeSets[call.action](call.id, { publish: true }), {
            id,
            action,
          });
        usualMs[action] ??= performance.now() - began;
        expect(await witness.script(traces, { id, mark })).toEqual(states[to]);
      }
    }
    expect(outcomes.slice(0, 2)).toEqual(['absent', 'absent']);
    process.stdout.write(`${dialect}: ${outcomes.join(', ')}\n`);
  });
});
