import { fork, type ChildProcess } from 'node:child_process';
import { errors, type Logger } from '../../utils/index.ts';
import type { Outcome, Row, Statement } from '../driver.ts';
import { CHEAPER_READ_ADVICE, type RunningRead } from '../slow-reads.ts';
import type { ReadMessage } from './read-process.ts';

const IDLE_MS = 30_000;

interface Idle {
  child: ChildProcess;
  timer: NodeJS.Timeout;
}

/**
 * Child processes that run reads. They start on first need and end when idle. A worker thread would be lighter, but it
 * cannot be terminated while it is inside SQLite, whereas a process can be killed.
 */
export class ReadProcessPool {
  readonly #filename: string;
  readonly #log: Logger;
  #idle: Idle[] = [];

  constructor(filename: string, log: Logger) {
    this.#filename = filename;
    this.#log = log;
  }

  start(statement: Statement): RunningRead {
    let child: ChildProcess | undefined;
    const outcome = new Promise<Outcome>((resolve, reject) => {
      const reader = (child = this.#take());
      const rows: Row[] = [];
      const lost = (cause: unknown): void => {
        if (!reader.killed) this.#log.error('A process that runs slow SQLite reads has failed', cause);
        reject(new errors.UnavailableError(`A slow read ran out of memory or was ended. ${CHEAPER_READ_ADVICE}`));
      };
      const receive = (message: ReadMessage): void => {
        if ('rows' in message) for (const row of message.rows) rows.push(row);
        if ('rows' in message && !message.isLast) return;
        reader.off('message', receive).off('exit', lost).off('error', lost);
        this.#keep(reader);
        if ('error' in message) reject(Object.assign(new Error(message.error.message), message.error));
        else resolve({ rows, changes: rows.length });
      };
      reader.on('message', receive).on('exit', lost).on('error', lost).send(statement);
    });
    return { outcome, stop: () => child && this.#end(child) };
  }

  close(): void {
    for (const { child } of this.#idle) this.#end(child);
  }

  #take(): ChildProcess {
    const idle = this.#idle.pop();
    clearTimeout(idle?.timer);
    if (idle) return idle.child;
    const child = fork(new URL('./read-process.js', import.meta.url), [this.#filename, String(process.pid)], {
      serialization: 'advanced',
      execArgv: [],
      env: { ...process.env, NODE_OPTIONS: '' },
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    return child.on('exit', () => this.#forget(child)).on('error', () => this.#forget(child));
  }

  #keep(child: ChildProcess): void {
    if (!child.killed) this.#idle.push({ child, timer: setTimeout(() => this.#end(child), IDLE_MS) });
  }

  #end(child: ChildProcess): void {
    this.#forget(child);
    child.kill('SIGKILL');
  }

  #forget(child: ChildProcess): void {
    clearTimeout(this.#idle.find((idle) => idle.child === child)?.timer);
    this.#idle = this.#idle.filter((idle) => idle.child !== child);
  }
}
