import { Worker } from 'node:worker_threads';
import { errors, type Logger } from '../../utils/index.ts';
import type { QueryResult, Row, Statement } from '../driver.ts';
import { CHEAPER_READ_ADVICE, type RunningRead } from '../slow-reads.ts';
import type { ReadMessage } from './read-process.ts';

const IDLE_MS = 30_000;
const LAUNCHER = new URL('./read-launcher.js', import.meta.url);

/** A message between threads turns a Buffer into a Uint8Array. */
function withBuffers(row: Row): Row {
  for (const name in row) if (row[name] instanceof Uint8Array) row[name] = Buffer.from(row[name]);
  return row;
}

interface Idle {
  child: Worker;
  timer: NodeJS.Timeout;
}

/**
 * Runs reads in child processes, which start on first need and end when idle. A worker thread alone would not do: it
 * cannot be terminated while it is inside SQLite, whereas a process can be killed.
 */
export class ReadProcessPool {
  readonly #filename: string;
  readonly #log: Logger;
  readonly #exits = new Set<Promise<unknown>>();
  #idle: Idle[] = [];

  constructor(filename: string, log: Logger) {
    this.#filename = filename;
    this.#log = log;
  }

  start(statement: Statement): RunningRead {
    const child = this.#take();
    let isStopped = false;
    const result = new Promise<QueryResult>((resolve, reject) => {
      const rows: Row[] = [];
      const lost = (cause: unknown): void => {
        if (!isStopped) this.#log.error('A process that runs slow SQLite reads has failed', cause);
        reject(new errors.UnavailableError(`A slow read ran out of memory or was ended. ${CHEAPER_READ_ADVICE}`));
      };
      const receive = (message: ReadMessage): void => {
        if ('rows' in message) for (const row of message.rows) rows.push(withBuffers(row));
        if ('rows' in message && !message.isLast) return;
        child.off('message', receive).off('exit', lost).off('error', lost);
        if (!isStopped) this.#idle.push({ child, timer: setTimeout(() => this.#end(child), IDLE_MS) });
        if ('error' in message) reject(Object.assign(new Error(message.error.message), message.error));
        else resolve({ rows, changes: rows.length });
      };
      child.on('message', receive).on('exit', lost).on('error', lost).postMessage(statement);
    });
    const stop = (): void => {
      isStopped = true;
      this.#end(child);
    };
    return { result, stop };
  }

  /** Resolves once every process has ended, so stop the running reads first. */
  async close(): Promise<void> {
    for (const { child } of this.#idle) this.#end(child);
    await Promise.all(this.#exits);
  }

  #take(): Worker {
    const idle = this.#idle.pop();
    clearTimeout(idle?.timer);
    if (idle) return idle.child;
    // Loading extra certificates would double the time that the process takes to start.
    const env = { ...process.env, NODE_OPTIONS: '', NODE_EXTRA_CA_CERTS: '' };
    const child = new Worker(LAUNCHER, { workerData: this.#filename, execArgv: [], env });
    const exit = new Promise((resolve) => child.once('exit', resolve)).then((): boolean => this.#exits.delete(exit));
    this.#exits.add(exit);
    return child.on('exit', () => this.#forget(child)).on('error', () => this.#forget(child));
  }

  #end(child: Worker): void {
    this.#forget(child);
    child.postMessage(null);
  }

  #forget(child: Worker): void {
    clearTimeout(this.#idle.find((idle) => idle.child === child)?.timer);
    this.#idle = this.#idle.filter((idle) => idle.child !== child);
  }
}
