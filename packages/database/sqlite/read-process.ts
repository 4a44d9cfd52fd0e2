// The entry point of a process that runs slow SQLite reads, one at a time. Its arguments are the file and the parent's id.
import { Worker } from 'node:worker_threads';
import type { Row, Statement } from '../driver.ts';
import { SqliteConnection } from './connection.ts';

export type ReadMessage = { rows: Row[]; isLast: boolean } | { error: { message: string; code: unknown } };

/** Rows go back in parts of about this many bytes, so that the server never spends long on reading one. */
const PART_BYTES = 256 * 1024;
const CELL_BYTES = 32;

const [filename, parentId] = process.argv.slice(2) as [string, string];
let connection: SqliteConnection | undefined;

const send = (message: ReadMessage): Promise<unknown> => new Promise((sent) => process.send!(message, sent));

async function answer(statement: Statement): Promise<void> {
  connection ??= new SqliteConnection(filename, { readonly: true });
  let [rows, bytes]: [Row[], number] = [[], 0];
  for (const row of connection.run(statement).rows) {
    rows.push(row);
    for (const value of Object.values(row)) bytes += CELL_BYTES + ((value as { length?: number } | null)?.length ?? 0);
    if (bytes < PART_BYTES) continue;
    await send({ rows, isLast: false });
    [rows, bytes] = [[], 0];
  }
  await send({ rows, isLast: true });
}

process.on('message', (statement: Statement) => {
  answer(statement).catch(({ message, code }: NodeJS.ErrnoException) => send({ error: { message, code } }));
});

// A signal to the whole process group asks the server to finish its requests, and those may need this process.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

// If the server is killed during a read, this thread is inside SQLite and cannot notice, so another one watches.
const watchParent = `setInterval(() => process.ppid === ${Number(parentId)} || process.kill(process.pid, 'SIGKILL'), 500)`;
new Worker(watchParent, { eval: true }).unref();
