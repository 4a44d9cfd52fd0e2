import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { dialects, openScratch } from '../support/databases.ts';

describe.each(dialects)('an isolated transaction on %s', (dialect) => {
  let scratch, db;
  const add = (seat) => db.write('insert into seats (seat) values (?)', [seat]);
  const count = async () => (await db.select('select count(*) as total from seats'))[0].total;
  const isolated = (work) => db.transaction(work, { isolated: true });

  beforeAll(async () => {
    ({ db } = scratch = await openScratch(dialect));
    await db.migrate('seats', [(knex) => knex.schema.createTable('seats', (table) => table.integer('seat'))]);
  });
  beforeEach(() => db.write('delete from seats'));
  afterAll(() => scratch.close());

  test('succeeds although plain writes never stop changing what it reads', async () => {
    const state = { isRunning: true };
    const others = (async () => {
      while (state.isRunning) await add(-1);
    })();
    const [before, after] = await isolated(async () => {
      const total = await count();
      await db.connection.raw(dialect === 'postgres' ? 'select pg_sleep(0.05)' : 'select 1');
      await add(total);
      return [total, await count()];
    }).finally(() => (state.isRunning = false));
    await others;
    expect(after).toBe(before + 1);
  });

  test('keeps the savepoints that it opened before its first write', async () => {
    await isolated(async () => {
      await db.transaction(count);
      await db.transaction(() => add(1).then(() => Promise.reject(new Error('on purpose')))).catch(() => {});
      await add(2);
    });
    expect(await db.select('select seat from seats')).toEqual([{ seat: 2 }]);
  });

  if (dialect === 'postgres')
    test('calls a stored function once, and rolls back what it wrote', async () => {
      await db.connection.raw(
        "create function book() returns int language sql as 'insert into seats values (1) returning 1'",
      );
      const book = async () => {
        await db.connection.raw('select * from book()');
        await db.write('select book()');
        return count();
      };
      expect([await db.rehearse(book, { isolated: true }), await count()]).toEqual([2, 0]);
    });
});
