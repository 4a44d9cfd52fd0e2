// SQLite's commit waits for the disk, and then copies a long log into the database file. After hundreds of megabytes,
// that would hold the main thread for seconds. So for a large transaction, both happen on other threads.
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Logger } from '../../utils/index.ts';
import type { SqliteConnection } from './connection.ts';

/** Fewer changed rows than this are not worth a thread, and are left to the next commit's checkpoint. */
const MANY_ROWS = 10_000;
const CHECKPOINT_WORKER = new URL('./checkpoint-worker.js', import.meta.url);
const [READER_WAIT_MS, RETRY_MS] = [5000, 20];

/** Copies the whole log into the database file and empties it, which readers can hold up. It says whether it did. */
export async function emptyLog({ handle }: SqliteConnection, log: Logger): Promise<boolean> {
  try {
    for (const end = performance.now() + READER_WAIT_MS; performance.now() < end; await sleep(RETRY_MS))
      if (handle.pragma('wal_checkpoint(truncate)', { simple: true }) === 0) return true;
  } catch (error) {
    log.error("SQLite's log could not be copied into the database file", error);
  }
  return false;
}

/**
 * `work` runs one transaction, which is on disk only once it has awaited `sync`. It gets no `sync` if its commit waits
 * for the disk as usual. The writer must have no other transaction until this resolves.
 */
export async function withLargeCommit(
  { handle }: SqliteConnection,
  log: Logger,
  work: (sync?: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const valueOf = (sql: string): unknown => handle.prepare(sql).pluck().get();
  const filename = (handle.pragma('database_list') as { file: string }[])[0]!.file;
  const settings = ['synchronous', 'wal_autocheckpoint'].map(
    (name) => `${name} = ${valueOf(`pragma ${name}`) as number}`,
  );
  const restoreSettings = (): void => settings.forEach((setting) => handle.pragma(setting));
  const changesBefore = valueOf('select total_changes()') as number;
  // Closing a file drops the process's locks on it, but SQLite takes none on the log.
  const logFile = await open(`${filename}-wal`, 'r+').catch(() => undefined);
  if (!logFile) return work();
  try {
    handle.exec('pragma synchronous = normal; pragma wal_autocheckpoint = 0');
    await work(() => logFile.datasync().finally(restoreSettings));
  } finally {
    await logFile.close().catch(() => {});
    restoreSettings();
  }
  if ((valueOf('select total_changes()') as number) - changesBefore < MANY_ROWS) return;
  try {
    await once(new Worker(CHECKPOINT_WORKER, { workerData: filename, execArgv: [] }), 'exit');
  } catch (error) {
    log.debug('A checkpoint failed, and is left to the next commit', error);
  }
}
