import os from 'node:os';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { openDatabase } from '../../packages/database/index.ts';
import { dialects, memoryLog, scratchDatabase } from '../support/databases.ts';

describe.each(dialects)('config/database on %s', (dialect) => {
  let scratch, log, opened;
  const open = async (settings = {}) => {
    opened.push(await openDatabase({ ...scratch.config, ...settings }, { appDir: os.tmpdir(), log }));
    return opened.at(-1);
  };
  /** Gives one value as a read sees it outside a transaction, inside one, and beside one. */
  const seenEverywhere = async (db, sql) => {
    const read = async () => Object.values((await db.select(sql))[0])[0];
    return [await read(), ...(await db.transaction(() => Promise.all([read(), db.detached(read)])))];
  };

  beforeEach(async () => ([scratch, log, opened] = [await scratchDatabase(dialect), memoryLog(), []]));
  afterEach(async () => {
    for (const db of opened) await db.close();
    await scratch.drop();
  });

  test('connection may be a function', async () => {
    const { connection } = scratch.config;
    await (await open({ connection: () => connection })).write('create table notes (name text)');
    expect(await (await open({ connection: async () => connection })).hasTable('notes')).toBe(true);
    expect(await (await open()).hasTable('notes')).toBe(true);
    await expect(open({ connection: () => {} })).rejects.toThrow('a function that returns one');
  });

  test('pool.afterCreate prepares every connection, and its failure stops the start', async () => {
    const afterCreate = (connection, done) => {
      if (dialect === 'postgres') return void connection.query("set app.mark = 'set'", done);
      connection.function('current_setting', (_name) => 'set');
      setImmediate(() => done(null, connection));
    };
    const db = await open({ pool: { afterCreate } });
    expect(await seenEverywhere(db, "select current_setting('app.mark')")).toEqual(['set', 'set', 'set']);
    const failing = (_, done) => done(new Error('On purpose'));
    await expect(open({ pool: { afterCreate: failing } })).rejects.toThrow('pool.afterCreate failed. On purpose');
  });

  test('a setting that has no effect is refused or reported', async () => {
    await open({ pool: { min: 2, max: 10 }, debug: false, useNullAsDefault: true });
    expect(log.lines).toEqual([]);
    await open({ debug: true, pool: { reapIntervalMillis: 5 } });
    expect(log.lines).toEqual([['warn', expect.stringContaining('debug, pool.reapIntervalMillis')]]);
    await expect(open({ postProcessResponse: (rows) => rows })).rejects.toThrow('"postProcessResponse" is not');
    await expect(open({ schema: 'site' })).rejects.toThrow('Move it into the inner "connection"');
  });

  if (dialect !== 'postgres') return;

  const withOptions = (options) =>
    `${scratch.config.connection.connectionString}?options=${encodeURIComponent(options)}`;
  const createSchema = async () => {
    const db = await open();
    await db.write('create schema "My site"');
  };

  test.each([
    ['schema beside a URL with options', (url) => ({ connection: { connectionString: url, schema: 'My site' } })],
    ['schema from a function', (url) => ({ connection: async () => ({ connectionString: url, schema: 'My site' }) })],
    ['searchPath', (url) => ({ connection: url, searchPath: ['My site', 'public'] })],
  ])('%s chooses where the tables go, and never leaves stored content behind', async (_, settingsFor) => {
    const settings = settingsFor(withOptions('-c work_mem=5MB'));
    await expect(open(settings)).rejects.toThrow('"My site" does not exist');
    await createSchema();
    await expect(open(settings)).rejects.toThrow('To keep that content, choose "public"');
    await opened[0].write('drop table mortise_formats, mortise_generations');
    const db = await open(settings);
    const where = "select schemaname from pg_tables where tablename = 'mortise_formats'";
    expect(await db.select(where)).toEqual([{ schemaname: 'My site' }]);
    const setting = "select current_schema() || ' ' || current_setting('work_mem')";
    expect(new Set(await seenEverywhere(db, setting))).toEqual(new Set(['My site 5MB']));
  });

  test('a second site may start in a schema beside the first', async () => {
    await createSchema();
    const db = await open({ connection: { ...scratch.config.connection, schema: 'My site' } });
    expect(await db.select('select current_schema()')).toEqual([{ current_schema: 'My site' }]);
  });

  test('settings that have expired are asked for again before the next connection', async () => {
    let [calls, current] = [0, 'first'];
    const connection = async () => {
      const given = current;
      calls++;
      return { ...scratch.config.connection, application_name: given, expirationChecker: () => given !== current };
    };
    const db = await open({ connection });
    const name = () => db.transaction(() => db.select("select current_setting('application_name') as name"));
    expect([await name(), calls]).toEqual([[{ name: 'first' }], 1]);
    current = 'second';
    const names = (await Promise.all([name(), name(), name()])).map(([row]) => row.name);
    expect([names.toSorted((a, b) => a.localeCompare(b)), calls]).toEqual([['first', 'second', 'second'], 2]);
  });
});
