import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';

/** These spare a server the work that only one that must survive a crash, or run for long, has to do. */
const WITHOUT_RECOVERY = [
  'fsync=off',
  'full_page_writes=off',
  'wal_level=minimal',
  'max_wal_senders=0',
  'wal_init_zero=off',
  'autovacuum=off',
];

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
function findPrograms() {
  const debian = '/usr/lib/postgresql';
  const versions = fs.existsSync(debian) ? fs.readdirSync(debian).sort((a, b) => b - a) : [];
  const folders = [...process.env.PATH.split(path.delimiter), ...versions.map((version) => `${debian}/${version}/bin`)];
  return folders.find((folder) => ['initdb', 'pg_ctl'].every((name) => fs.existsSync(path.join(folder, name))));
}

async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  probe.close();
  return port;
}

/** Starts a throw-away server for the run, unless TEST_POSTGRES_URL names one. */
export default async function startPostgres(_jest, project) {
  if (process.env.TEST_POSTGRES_URL) return;
  const programs = findPrograms();
  if (!programs) {
    if (process.env.CI) throw new Error('PostgreSQL (initdb, pg_ctl) is not installed, and CI must test on it.');
    console.log('\nPostgreSQL (initdb, pg_ctl) is not installed, so the tests run on SQLite only.');
    return;
  }
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-postgres-'));
  // PostgreSQL refuses to run as root.
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
  if (user.uid) fs.chownSync(folder, user.uid, user.gid);
  const run = (name, ...args) =>
    execFileSync(path.join(programs, name), ['-D', 'data', ...args], { cwd: folder, ...user });
  const port = await freePort();
  const upkeep = project?.globals.mayLoseData ? WITHOUT_RECOVERY.map((setting) => `-c ${setting}`).join(' ') : '';
  // The odd time zone shows up any code that depends on the server's.
  const settings = `-p ${port} -h 127.0.0.1 -k ${folder} -N 300 -c timezone=Asia/Kathmandu ${upkeep}`;
  run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  run('pg_ctl', '--wait', '--log=log', '-o', settings, 'start');
  process.env.TEST_POSTGRES_URL = `postgres://postgres@127.0.0.1:${port}/postgres`;
  globalThis.stopPostgres = () => {
    run('pg_ctl', '--mode=immediate', 'stop');
    fs.rmSync(folder, { recursive: true });
  };
}
