import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { scratchDatabase } from '../support/databases.ts';
import { startRelay } from './relay.ts';
import { commonFaults, hang, rounds, TIMEOUTS, expectNoLoss, wakeAndExpectNothingSaved } from './scenario.ts';
import { startNode } from './site.ts';

describe('two nodes on PostgreSQL', () => {
  let database, relays, nodes;
  beforeAll(async () => {
    database = await scratchDatabase('postgres');
    relays = [await startRelay(database), await startRelay(database)];
    nodes = await Promise.all(
      relays.map(({ connection }) =>
        startNode({ database, connection: { ...TIMEOUTS, connection, pool: { max: 5 } } }),
      ),
    );
  });
  afterAll(async () => {
    for (const node of nodes) await node.stop();
    for (const relay of relays) relay.close();
    await database.drop();
  });

  const readiness = async (node) => (await node.fetch('/_health/ready')).status;

  commonFaults(() => nodes, rounds(4, 60));

  test('PostgreSQL crashes or is restarted', async () => {
    const [{ data_directory: data }] = await nodes[0].script(({ db }) => db.select('show data_directory'));
    const programs = path.dirname(fs.readFileSync(path.join(data, 'postmaster.opts'), 'utf8').split(' ')[0]);
    const { uid, gid } = fs.statSync(data);
    const control = (...args) =>
      promisify(execFile)(path.join(programs, 'pg_ctl'), ['-D', path.basename(data), '--wait', '--log=log', ...args], {
        cwd: path.dirname(data),
        uid,
        gid,
      });
    await expectNoLoss(nodes, async (load) => {
      for (const round of rounds(2, 10)) {
        await control('stop', `--mode=${round % 2 ? 'fast' : 'immediate'}`);
        const states = [await readiness(nodes[0]), (await nodes[0].fetch('/_health')).status];
        // Unlike "start", this brings back the port and the other options.
        await control('restart');
        expect(states).toEqual([503, 204]);
        await load.progress();
        expect(await readiness(nodes[0])).toBe(204);
      }
    });
  });

  test('connections are dropped', () =>
    expectNoLoss(nodes, async (load) => {
      for (const round of rounds(6, 60)) {
        relays[round % 2].drop();
        await load.progress();
      }
    }));

  test('a node that is cut off stops trusting its caches, and its locks do not stall the other', () =>
    expectNoLoss(nodes, async (load) => {
      const [cutOff, other] = nodes;
      const { id, accessKey } = await other.token();
      const ping = async () =>
        (await cutOff.send('POST', '/mcp', { token: accessKey, body: { jsonrpc: '2.0', id: 1, method: 'ping' } }))
          .status;
      expect(await ping()).toBe(200);
      const holdShared = (strapi, documentId) =>
        strapi.db.transaction(async () => {
          await strapi.documents('api::post.post').lock({ documentId });
          await new Promise(() => (globalThis.isHolding = true));
        });
      const holding = cutOff.script(holdShared, load.shared).catch(() => {});
      await until(() => cutOff.script(() => globalThis.isHolding ?? false));
      relays[0].silence();
      await other.script(({ access }, tokenId) => access.tokens.revoke(tokenId), id);
      await sleep(600);
      expect(await Promise.all([ping(), readiness(cutOff)])).toEqual([503, 503]);
      await holding;
      const lockShared = (strapi, documentId) =>
        strapi.db.transaction(() => strapi.documents('api::post.post').lock({ documentId })).then(() => true);
      await until(() => other.script(lockShared, load.shared).catch(() => false));
      relays[0].mend();
      await until(async () => (await ping()) === 401);
    }));

  test('the pool is exhausted', () =>
    expectNoLoss(nodes, async (load) => {
      const [node] = nodes;
      const hanging = Array.from({ length: 8 }, () => hang(node, load));
      await until(() => node.script(() => globalThis.sleepers?.length >= 4));
      expect((await node.send('GET', '/api/posts', { token: load.keys.rest })).status).toBe(200);
      for (const { status, headers } of await Promise.all(hanging))
        expect([status, headers['retry-after']]).toEqual([503, '1']);
      await wakeAndExpectNothingSaved(node);
    }));

  test('a read that takes too long is refused and cancelled', async () => {
    await expect(nodes[0].script(({ db }) => db.select('select pg_sleep(600)'))).rejects.toThrow('statementTimeout');
    const sleepers = ({ db }) => db.select("select 1 from pg_stat_activity where wait_event = 'PgSleep'");
    await until(async () => (await nodes[0].script(sleepers)).length === 0);
  });
});
