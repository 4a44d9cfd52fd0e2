import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { openDatabase } from '../../packages/database/index.ts';

const POSTGRES = process.env.TEST_POSTGRES_URL;

/** For `describe.each`: every database that this machine can test on. */
export const dialects = POSTGRES ? ['sqlite', 'postgres'] : ['sqlite'];

/** An app gets this database unless its test names one. The browser tests run once for each. */
export const defaultDialect = process.env.TEST_DIALECT ?? 'sqlite';

/** A logger that keeps what it is given, as `[level, ...arguments]`. */
export function memoryLog() {
  const lines = [];
  const at =
    (level) =>
    (...parts) =>
      void lines.push([level, ...parts]);
  return { lines, error: at('error'), warn: at('warn'), info: at('info'), http: at('http'), debug: at('debug') };
}

async function administer(sql) {
  const client = new pg.Client(POSTGRES);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** An empty database. `config` is the `connection` object of `config/database`. */
export async function scratchDatabase(dialect) {
  if (dialect === 'sqlite') {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-db-'));
    const config = { client: 'sqlite', connection: { filename: path.join(folder, 'data.db') } };
    return { config, drop: async () => fs.rmSync(folder, { recursive: true, force: true }) };
  }
  const name = `test_${randomBytes(8).toString('hex')}`;
  await administer(`create database ${name}`);
  const config = { client: 'postgres', connection: { connectionString: new URL(`/${name}`, POSTGRES).href } };
  return { config, drop: () => administer(`drop database ${name} with (force)`) };
}

/** An open, empty database. `openAgain` gives a second handle on it, as another node would have. */
export async function openScratch(dialect) {
  const { config, drop } = await scratchDatabase(dialect);
  const log = memoryLog();
  const opened = [];
  const openAgain = async () => {
    opened.push(await openDatabase(config, { appDir: os.tmpdir(), log }));
    return opened.at(-1);
  };
  const close = async () => {
    for (const db of opened) await db.close();
    await drop();
  };
  return { db: await openAgain(), config, log, openAgain, close };
}
