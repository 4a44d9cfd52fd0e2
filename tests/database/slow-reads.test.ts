import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { until } from '../support/app.ts';
import { dialects, memoryLog, scratchDatabase } from '../support/databases.ts';

// A child process cannot run TypeScript, so these tests use the build.
const { openDatabase } = await import(new URL('../../dist/packages/database/index.js', import.meta.url).href);

/** Each would take hours. */
const endless = (mark = 0) =>
  `select count(*) as n from items a, items b, items c, items d where a.n + b.n + c.n + d.n < -${mark}`;
const RECURSIVE = 'with recursive up(n) as (select 1 union all select n from up) select count(*) from up';
/** Too slow for the main thread and for a shared connection, yet soon done. */
const MEDIUM = 'select count(*) as n from items a, items b where a.n + b.n >= ?';
const ROWS = 1300;

describe.each(dialects)('slow reads on %s', (dialect) => {
  let scratch, db, hasty;
  const open = async (settings) => {
    const opened = await openDatabase({ ...scratch.config, ...settings }, { appDir: os.tmpdir(), log: memoryLog() });
    opened.startServing();
    return opened;
  };
  /** How many backends, or child processes, are at work on a read. */
  const atWork = async () =>
    dialect === 'postgres'
      ? (
          await db.select(`select 1 from pg_stat_activity
            where datname = current_database() and state = 'active' and query like '%count(*)%' and pid <> pg_backend_pid()`)
        ).length
      : execFileSync('ps', ['-A', '-ww', '-o', 'state=,args='], { encoding: 'utf8' })
          .split('\n')
          .filter((line) => line.startsWith('R') && line.includes(scratch.config.connection.filename)).length;

  beforeAll(async () => {
    scratch = await scratchDatabase(dialect);
    db = await open({ statementTimeout: 20_000 });
    hasty = await open({ statementTimeout: 600, transactionReadTimeout: 30 });
    await db.write('create table items (n integer primary key, name text)');
    await db.write('create table notes (name text)');
    await db.write(`with recursive up(n) as (select 1 union all select n + 1 from up where n < ${ROWS})
      insert into items select n, 'item ' || n from up`);
    await db.write('create view all_items as select * from items');
  });
  afterAll(async () => {
    await Promise.all([db.close(), hasty.close()]);
    await scratch.drop();
  });

  test('a read is stopped at the limit, whatever its kind, and stops using the processor', async () => {
    const outcomes = await Promise.allSettled([
      hasty.select(endless()),
      hasty.connection.raw(RECURSIVE),
      hasty.connection('all_items as a').comment('report').crossJoin('all_items as b').crossJoin('items').count(),
    ]);
    for (const { reason } of outcomes) {
      expect(reason.status).toBe(400);
      expect(reason.message).toMatch(/limit of 600 ms \(statementTimeout.*indexed fields/);
    }
    await until(async () => (await atWork()) === 0);
    expect(await hasty.select('select name from items where n = ?', [7])).toEqual([{ name: 'item 7' }]);
  });

  test('quick and medium reads, and writes, finish while slow reads take every place', async () => {
    const busy = await open({ statementTimeout: 20_000 });
    let ended = 0;
    const slow = Array.from({ length: 6 }, (_, index) => busy.select(endless(index % 2)).catch(() => ended++));
    expect(await busy.select('select name from items where n = ?', [7])).toEqual([{ name: 'item 7' }]);
    await busy.write("insert into notes values ('beside')");
    expect(await busy.select(MEDIUM, [0])).toEqual([{ n: ROWS * ROWS }]);
    expect(ended).toBe(0);
    await busy.close();
    await Promise.all(slow);
    await until(async () => (await atWork()) === 0);
  });

  test('a slow read sees every acknowledged write and no uncommitted one, though no writer is free', async () => {
    const small = await open({ pool: { max: 2 } });
    await db.write("insert into items values (0, 'zero')");
    await small.transaction(async () => {
      await small.write('delete from items where n = 0');
      expect(await small.detached(() => small.select(MEDIUM, [0]))).toEqual([{ n: (ROWS + 1) ** 2 }]);
    });
    await small.close();
    expect(await db.select(MEDIUM, [0])).toEqual([{ n: ROWS ** 2 }]);
  });

  if (dialect === 'sqlite')
    test('the log is kept short, and is gone after a stop that follows a slow read', async () => {
      const { config, drop } = await scratchDatabase(dialect);
      const alone = await open(config);
      await alone.write('create table items as select key as n from json_each(?)', [JSON.stringify(Array(ROWS))]);
      await alone.select(MEDIUM, [0]);
      const limits = await alone.transaction(() => alone.select('pragma journal_size_limit'));
      await alone.close();
      const hasLog = fs.existsSync(`${config.connection.filename}-wal`);
      await drop();
      expect([limits, hasLog]).toEqual([[{ journal_size_limit: 2 ** 26 }], false]);
    });

  test('a large result arrives whole and in order, and a failure as itself', async () => {
    const pairs = 'from items a, items b where b.n <= 60 order by a.n, b.n';
    const rows = await db.select(`select a.n * 60 + b.n - 61 as place, a.name, ? as mark ${pairs}`, ['é']);
    expect([rows.length, rows.every(({ place }, index) => place === index)]).toEqual([ROWS * 60, true]);
    expect(rows.at(-1)).toEqual({ place: ROWS * 60 - 1, name: `item ${ROWS}`, mark: 'é' });
    const blob = `select cast(? as ${dialect === 'sqlite' ? 'blob' : 'bytea'}) as bytes from all_items where n = 1`;
    expect((await db.select(blob, [Buffer.from('é')]))[0].bytes.toString('hex')).toBe('c3a9');
    const failure = await db.select('select missing from all_items').catch((error) => error);
    expect(failure.message).toContain('missing');
  });

  test('a transaction may read slowly before it writes, and sees its own writes after', async () => {
    await db.transaction(async ({ trx }) => {
      expect(await trx('items as a').crossJoin('items as b').whereRaw('a.n + b.n > 0').count({ n: '*' })).toEqual([
        { n: ROWS ** 2 },
      ]);
      await trx('notes').insert({ name: 'own' });
      expect(await trx('notes').where({ name: 'own' }).pluck('name')).toEqual(['own']);
    });
  });

  test.each([true, false])('a slow read after a write is stopped and undoes it (short: %s)', async (short) => {
    const attempt = async ({ trx }) => {
      await trx('notes').insert({ name: 'undone' });
      await trx.raw(endless());
    };
    await expect(hasty.transaction(attempt, { short })).rejects.toThrow(
      dialect === 'sqlite' ? /30 ms \(transactionReadTimeout.*separate call/ : /statementTimeout/,
    );
    expect(await db.select("select 1 from notes where name = 'undone'")).toEqual([]);
    await until(async () => (await atWork()) === 0);
  });

  test('a slow read in a snapshot sees its moment, or is stopped', async () => {
    const pairs = async (on) =>
      (await on.connection.select(on.connection.raw('count(*) as n from items a, items b where a.n + b.n >= 0')))[0].n;
    expect(await db.snapshot(() => pairs(db))).toBe(ROWS ** 2);
    const late = hasty.snapshot(async () => {
      await hasty.select('select 1 from items where n = 1');
      await db.write("insert into items values (0, 'zero')");
      return pairs(hasty).finally(() => db.write('delete from items where n = 0'));
    });
    expect(await late.catch(({ message }) => /Timeout in config/.test(message) && ROWS ** 2)).toBe(ROWS ** 2);
  });

  test('a read gives the same rows with a time limit as without', async () => {
    const unlimited = await openDatabase(scratch.config, { appDir: os.tmpdir(), log: memoryLog() });
    const shapes = [
      'select * from items where n < ? order by n',
      'select max(n) as n from ITEMS where n < ?',
      'select distinct a.n, b.name from items a left join "items" b on b.n = a.n * 100 where a.n < ? order by 1',
      'with few as (select n from items where n < ?) select * from few order by n',
      'with items as (select 5 as n) select n from items where n < ?',
      "select 'items' as items, n from all_items where n < ? order by n",
      ...(dialect === 'sqlite'
        ? ['select rowid as id from items where n < ?', 'select n from main.items not indexed where n < ?']
        : []),
    ];
    await fc.assert(
      fc.asyncProperty(fc.nat(40), async (below) => {
        for (const sql of shapes) expect(await db.select(sql, [below])).toEqual(await unlimited.select(sql, [below]));
      }),
      { seed: 13, numRuns: 5 },
    );
    await unlimited.close();
  });
});
