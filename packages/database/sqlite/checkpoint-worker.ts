// This worker thread copies the write-ahead log into the database file, and ends.
import { workerData } from 'node:worker_threads';
import BetterSqlite from 'better-sqlite3';

const handle = new BetterSqlite(workerData as string, { fileMustExist: true });
try {
  handle.pragma('synchronous = full');
  handle.pragma('wal_checkpoint(passive)');
} finally {
  handle.close();
}
