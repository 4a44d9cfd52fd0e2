import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { openDatabase } from '../../packages/database/index.ts';
import { until } from '../support/app.ts';
import { memoryLog, scratchDatabase } from '../support/databases.ts';
import { expectNoLoss } from './scenario.ts';
import { startNode } from './site.ts';

async function startPgBouncer(database) {
  const url = new URL(database.config.connection.connectionString);
  const probe = net.createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  probe.close();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-pgbouncer-'));
  const settings = `[databases]\n* = host=127.0.0.1 port=${url.port} user=postgres
[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any
pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n`;
  fs.writeFileSync(path.join(folder, 'pgbouncer.ini'), settings);
  const asUser = process.getuid() === 0 ? ['-u', 'nobody'] : [];
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn('pgbouncer', [...asUser, 'pgbouncer.ini'], { cwd: folder, env });
  let output = '';
  child.stderr.on('data', (text) => (output += text));
  await once(child, 'spawn');
  await until(
    () => output.includes('process up'),
    () => output,
  );
  url.port = port;
  return {
    connection: { connectionString: url.href },
    stop() {
      child.kill('SIGKILL');
      fs.rmSync(folder, { recursive: true });
    },
  };
}

test('two nodes start together, seed once and survive a kill behind PgBouncer in transaction mode', async () => {
  const database = await scratchDatabase('postgres');
  const pooler = await startPgBouncer(database);
  const connection = { connection: pooler.connection };
  let nodes = [];
  try {
    nodes = await Promise.all([startNode({ database, connection }), startNode({ database, connection })]);
    const { keys } = await expectNoLoss(nodes, async () => {
      await nodes[1].halt('SIGKILL');
      await nodes[1].start();
    });
    expect(keys.topics).toHaveLength(3);
    expect((await nodes[1].call(keys.mcp, 'search', { query: 'post' })).result.results).not.toEqual([]);
  } finally {
    for (const node of nodes) await node.stop();
    pooler.stop();
    await database.drop();
  }
});

test('behind PgBouncer a schema holds, a slow read is stopped alone, and what cannot work gives advice', async () => {
  const database = await scratchDatabase('postgres');
  const pooler = await startPgBouncer(database);
  const opened = [];
  const open = async (connection, settings) => {
    const config = { client: 'postgres', connection: { ...pooler.connection, ...connection }, ...settings };
    opened.push(await openDatabase(config, { appDir: os.tmpdir(), log: memoryLog() }));
    return opened.at(-1);
  };
  try {
    const plain = await open();
    await plain.write('create schema site');
    const db = await open({ schema: 'site' }, { statementTimeout: 1500 });
    db.startServing();
    const sql = "select current_schema() as name, current_setting('statement_timeout') as timeout";
    const slow = db.select('select pg_sleep(600)').catch((error) => error);
    const seen = await Promise.all([db.select(sql), db.connection.raw(sql).then(({ rows }) => rows), db.write(sql)]);
    expect(seen.flat().map(({ name }) => name)).toEqual(['site', 'site', 'site']);
    expect(await db.select('select 1 as one from pg_sleep(0.2)')).toEqual([{ one: 1 }]);
    expect((await slow).message).toContain('limit of 1500 ms');
    await until(
      async () => (await plain.select("select from pg_stat_activity where wait_event = 'PgSleep'")).length === 0,
    );
    for (let backend = 0; backend < 4; backend++)
      expect(await plain.write(sql)).toEqual([{ name: 'public', timeout: '0' }]);

    await expect(open({ options: '-c work_mem=5MB' })).rejects.toThrow('alter role');
    await expect(open({}, { preparedStatements: true })).rejects.toThrow('Set preparedStatements: false');
  } finally {
    for (const db of opened) await db.close();
    pooler.stop();
    await database.drop();
  }
});
