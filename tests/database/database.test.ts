import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import BetterSqlite from 'better-sqlite3';
import fc from 'fast-check';
import { isUniqueViolation } from '../../packages/database/index.ts';
import { dialects, openScratch } from '../support/databases.ts';

describe.each(dialects)('database on %s', (dialect) => {
  let scratch, db;
  const add = (name) => db.write('insert into notes (name) values (?)', [name]);
  const names = async (on = db) => (await on.select('select name from notes order by name')).map(({ name }) => name);
  const fail = () => Promise.reject(new Error('on purpose'));

  beforeAll(async () => {
    scratch = await openScratch(dialect);
    db = scratch.db;
    await db.migrate('notes', [(knex) => knex.schema.createTable('notes', (table) => table.text('name').primary())]);
  });
  beforeEach(() => db.write('delete from notes'));
  afterAll(() => scratch.close());

  test('a failed transaction takes nothing from those that commit beside it', async () => {
    const attempt = (name) => db.transaction(() => add(name).then(name === 'b' ? fail : null), { short: true });
    const outcomes = await Promise.allSettled(['a', 'b', 'c'].map(attempt));
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await names()).toEqual(['a', 'c']);
  });

  test('a large transaction commits or rolls back like any other, and leaves the settings as they were', async () => {
    const settings = () =>
      db.transaction(() =>
        db.select(dialect === 'sqlite' ? 'select * from pragma_synchronous' : 'show synchronous_commit'),
      );
    const fill = `with recursive n(i) as (select 1 union all select i + 1 from n where i < 12000)
      insert into notes (name) select 'n' || i from n`;
    const before = await settings();
    const outcomes = await Promise.allSettled([
      db.transaction(() => add('lost').then(fail), { large: true }),
      db.transaction(() => db.write(fill), { large: true }),
      add('after'),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'fulfilled']);
    expect([(await names()).length, await settings()]).toEqual([12_001, before]);
  });

  if (dialect === 'sqlite')
    test('a large commit whose sync fails is saved by a checkpoint, and no write follows it until then', async () => {
      const file = await open(new URL(import.meta.url));
      await file.close();
      const failure = Object.assign(new Error('EIO'), { syscall: 'fdatasync' });
      const sync = jest.spyOn(Object.getPrototypeOf(file), 'datasync').mockRejectedValue(failure);
      const pragma = Reflect.get(BetterSqlite.prototype, 'pragma');
      let failing = 'nothing';
      const pragmas = jest.spyOn(BetterSqlite.prototype, 'pragma').mockImplementation(function (sql, options) {
        if (sql.startsWith(failing)) throw failure;
        return pragma.call(this, sql, options);
      });
      const addLarge = (name) => db.transaction(() => add(name), { large: true });
      try {
        await addLarge('a');
        failing = 'database_list';
        await expect(addLarge('not begun')).rejects.toThrow('EIO');
        failing = 'wal_checkpoint';
        await expect(addLarge('b')).rejects.toThrow('EIO');
        await expect(add('refused')).rejects.toThrow('takes no writes');
      } finally {
        for (const spy of [sync, pragmas]) spy.mockRestore();
      }
      await add('c');
      expect(await names()).toEqual(['a', 'b', 'c']);
    });

  test('a NUL in a parameter is no fault of the server, and fails no other read', async () => {
    await add('a');
    const find = (name) => db.select('select name from notes where name = ?', [name]).catch((error) => error.name);
    expect(await Promise.all([find('a\0b'), find('a')])).toEqual([
      dialect === 'postgres' ? 'ValidationError' : [],
      [{ name: 'a' }],
    ]);
  });

  test('uncommitted rows are seen inside the transaction only', async () => {
    await db.transaction(async () => {
      await add('a');
      expect(await names()).toEqual(['a']);
      expect(await db.detached(names)).toEqual([]);
    });
    expect(await names()).toEqual(['a']);
  });

  test('nested transactions that start together roll back alone', async () => {
    const called = [];
    const attempt = (name) =>
      db.transaction(async ({ onCommit, onRollback }) => {
        onCommit(() => called.push(`+${name}`));
        onRollback(() => called.push(`-${name}`));
        await add(name);
        if (name === 'b') await add('a');
      });
    await db.transaction(() => Promise.allSettled(['a', 'b', 'c'].map(attempt)));
    expect(await names()).toEqual(['a', 'c']);
    expect(called).toEqual(['-b', '+a', '+c']);
  });

  test('a write that the rollback of a nested transaction undoes is not reported as saved', async () => {
    const both = db.transaction(async () => {
      await add('first');
      const failing = db.transaction(() => sleep(50).then(() => Promise.reject(new Error('No'))));
      await Promise.allSettled([failing, sleep(10).then(() => add('beside'))]);
    });
    await expect(both).rejects.toThrow('undid the write');
    expect(await names()).toEqual([]);
  });

  test.each([
    ['a transaction', (work) => db.transaction(() => work().then(fail))],
    ['the transaction around it', (work) => db.transaction(() => db.transaction(work).then(fail))],
    ['a rehearsal', (work) => db.rehearse(work)],
    [
      'a transaction whose commit fails',
      (work) =>
        db.transaction(() => work().then(() => db.queue("insert into notes (name) values ('twice'), ('twice')"))),
    ],
  ])('work that outlives the rollback of %s is refused', async (_, rollBack) => {
    let wake;
    let late = Promise.resolve([{}]);
    const woken = new Promise((resolve) => (wake = resolve));
    const attempts = [
      () => add('a'),
      () => db.connection.raw("insert into notes (name) values ('b')"),
      () => db.transaction(() => add('c')),
      () => names(),
    ];
    await rollBack(async () => {
      late = Promise.allSettled(attempts.map((attempt) => woken.then(attempt)));
      void woken.then(() => db.afterCommit(() => add('never committed')));
    }).catch(() => {});
    wake();
    for (const { reason } of await late) expect(reason.message).toContain('was rolled back');
    await add('next');
    expect(await names()).toEqual(['next']);
  });

  /** Starts `late` after each number of steps in turn, so that some start while the commit is under way. */
  const atEveryStep = (late) =>
    Array.from({ length: 40 }, async (_, steps) => {
      for (let step = 0; step < steps; step++) await Promise.resolve();
      return late(`late ${steps}`);
    });

  test.each([
    ['a transaction', (work) => db.transaction(work, { short: true }).catch(() => {})],
    ['a savepoint', (work) => db.transaction(() => db.transaction(work).catch(() => sleep(20)))],
  ])('work that resumes while the commit of %s fails leaves nothing', async (_, attempt) => {
    const called = [];
    for (const late of [
      add,
      (name) => db.transaction(() => add(name)),
      (name) => db.afterCommit(() => called.push(name)),
    ]) {
      let started = Promise.allSettled([]);
      await attempt(() => {
        db.queue("insert into notes (name) values ('twice'), ('twice')");
        started = Promise.allSettled(atEveryStep(late));
      });
      await started;
    }
    expect([await names(), called]).toEqual([[], []]);
  });

  test('work that resumes during a commit runs, and sees what was committed', async () => {
    let started = Promise.resolve([]);
    await db.transaction(() => {
      db.queue("insert into notes (name) values ('first')");
      started = Promise.all([...atEveryStep((name) => add(name).then(() => names())), ...atEveryStep(() => names())]);
    });
    for (const seen of await started) expect(seen).toContain('first');
    expect(await names()).toHaveLength(41);
  });

  test('a transaction may wait for a late read of one that shares its commit', async () => {
    let share;
    const read = new Promise((resolve) => (share = resolve));
    await Promise.all([
      db.transaction(() => share(sleep(1).then(() => names())), { short: true }),
      db.transaction(() => read.then(() => add('second')), { short: true }),
    ]);
    expect(await names()).toEqual(['second']);
  });

  test('work that outlives a savepoint does not land in the transaction around it', async () => {
    await db.transaction(async () => {
      let wake, late;
      const attempt = () => {
        late = new Promise((resolve) => (wake = resolve)).then(() => add('late'));
        return fail();
      };
      await db.transaction(attempt).catch(() => wake());
      await expect(late).rejects.toThrow('was rolled back');
      await add('outer');
    });
    expect(await names()).toEqual(['outer']);
  });

  test('work that follows a commit, a rollback callback and detached work all run', async () => {
    let wake;
    const woken = new Promise((resolve) => (wake = resolve));
    const started = [];
    const later = (name) => void started.push(woken.then(() => sleep(1)).then(() => add(name)));
    await db.transaction(() => {
      later('timer');
      db.afterCommit(() => later('committed'));
    });
    const failing = ({ onRollback }) => {
      onRollback(() => later('rolled back'));
      db.detached(() => later('detached'));
      return fail();
    };
    await expect(db.transaction(() => db.transaction(failing))).rejects.toThrow('on purpose');
    wake();
    await Promise.all(started);
    expect(await names()).toEqual(['committed', 'detached', 'rolled back', 'timer']);
  });

  test('a dry run gives its result, keeps nothing, and fails where a commit would', async () => {
    const nested = () => db.transaction(async () => [db.inRehearsal(), await add('a').then(() => names())]);
    expect(await db.rehearse(nested)).toEqual([true, ['a']]);
    expect(await db.transaction(() => db.rehearse(nested).then(() => db.inRehearsal()))).toBe(false);
    const twice = async () => db.queue("insert into notes (name) values ('a'), ('a')");
    expect(isUniqueViolation(await db.rehearse(twice).catch((error) => error))).toBe(true);
    expect(await names()).toEqual([]);
  });

  test('transactions that nest without end are stopped', async () => {
    const recurse = () => db.transaction(recurse);
    await expect(recurse()).rejects.toThrow('more than 100 deep');
  });

  test('a queued write that fails fails the transaction with its own error', async () => {
    const error = await db
      .transaction(() => ['a', 'a', 'b'].forEach((name) => db.queue('insert into notes (name) values (?)', [name])))
      .catch((error) => error);
    expect(isUniqueViolation(error)).toBe(true);
    expect(await names()).toEqual([]);
  });

  test('knex joins the current transaction', async () => {
    const attempt = db.transaction(async ({ trx }) => {
      await db.connection('notes').insert({ name: 'a' });
      await db.connection('notes').transacting(trx).insert({ name: 'b' });
      expect(await trx('notes').orderBy('name').pluck('name')).toEqual(['a', 'b']);
      await fail();
    });
    await expect(attempt).rejects.toThrow('on purpose');
    await db.connection.transaction((trx) => trx('notes').insert({ name: 'c' }));
    expect(await db.connection('notes').update({ name: 'd' })).toBe(1);
    expect(await db.connection('notes').first()).toEqual({ name: 'd' });
  });

  test('a list is bound as one parameter, whatever its text', async () => {
    const odd = ['a"b', 'c\\d', '{e,f}', 'NULL', "g'?"];
    for (const name of [...odd, 'other']) await add(name);
    const rows = await db.select(`select name from notes where ${db.dialect.inList('name')}`, [db.dialect.list(odd)]);
    expect(rows.map(({ name }) => name).sort()).toEqual(odd.toSorted());
  });

  test('a cache follows its own node at once and another node within a second', async () => {
    const other = await scratch.openAgain();
    const [here, there] = [db, other].map((on) => on.cache('notes', () => names(on)));
    expect([await here.get(), await there.get()]).toEqual([[], []]);
    await db.transaction(() => add('a').then(() => here.invalidate()));
    expect(await here.get()).toEqual(['a']);
    await sleep(600);
    expect(await there.get()).toEqual(['a']);
  });

  test('a transaction never waits for a cache that is being filled on another connection', async () => {
    let release;
    const stuck = new Promise((resolve) => (release = resolve));
    const cache = db.cache('slow', () => (db.inTransaction() ? names() : stuck));
    const outside = cache.get();
    expect(await db.transaction(() => cache.get())).toEqual([]);
    release(['shared']);
    await outside;
    expect(await db.transaction(() => cache.get())).toEqual(['shared']);
  });

  describe('a large count', () => {
    const count = (from, on = db) => on.count('select count(*) as total from notes where name >= ?', [from]);
    beforeEach(() =>
      db.write(`with recursive n(i) as (select 1000 union all select i + 1 from n where i < 3999)
        insert into notes (name) select 'n' || i from n`),
    );

    test('is reused, and a small one asks for no version', async () => {
      const node = await scratch.openAgain();
      const asked = [];
      node.select = (sql, params) => (asked.push(params[0]), db.select(sql, params));
      // A commit in any other database of a PostgreSQL server would end the reuse.
      node.version = async () => (asked.push('version'), 'unchanged');
      expect([await count('n3990', node), await count('n3990', node)]).toEqual([10, 10]);
      expect(asked).toEqual(['n3990', 'n3990']);
      for (let turn = 0; turn < 4; turn++)
        expect([await count('n1000', node), await count('n1500', node)]).toEqual([3000, 2500]);
      expect(asked.filter((from) => from === 'n1000')).toHaveLength(2);
    });

    test('is never stale on either node, nor shared with a transaction', async () => {
      const nodes = [db, await scratch.openAgain()];
      const countAll = () => Promise.all([...nodes, ...nodes].map((node) => count('n', node)));
      let total = 3000;
      for (const [node, isKept] of fc.sample(fc.tuple(fc.nat(1), fc.boolean()), { seed: 4, numRuns: 20 })) {
        const writer = nodes[node];
        async function write() {
          await writer.write('insert into notes (name) values (?)', [`o${total}`]);
          expect([await count('n', writer), await writer.detached(() => count('n', writer))]).toEqual([
            total + 1,
            total,
          ]);
        }
        // Counts that overlap the write must not leave an old total behind.
        await Promise.all([countAll(), isKept ? writer.transaction(write) : writer.rehearse(write), countAll()]);
        total += Number(isKept);
        expect([...(await countAll()), ...(await countAll())]).toEqual(Array(8).fill(total));
      }
    });
  });

  test('nodes that start together migrate once, and a newer format is refused', async () => {
    const steps = [(knex) => knex('notes').insert({ name: 'migrated' })];
    const other = await scratch.openAgain();
    await Promise.all([db.migrate('twice', steps), other.migrate('twice', steps)]);
    expect(await names()).toEqual(['migrated']);
    await expect(db.migrate('twice', [])).rejects.toThrow(/format 1.*Upgrade Mortise/);
  });

  test('a database that Strapi made is refused', async () => {
    await db.write('create table strapi_database_schema (id integer)');
    await expect(scratch.openAgain()).rejects.toThrow(/made by Strapi.*mortise import/);
    await db.write('drop table strapi_database_schema');
  });
});
