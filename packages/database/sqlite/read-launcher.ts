// This worker thread starts one read process and relays its messages. `fork` blocks its thread until the new process
// runs, which on a busy machine is too long for the main thread. The message null kills the process.
import { fork } from 'node:child_process';
import { parentPort, workerData } from 'node:worker_threads';
import type { Statement } from '../driver.ts';

const child = fork(new URL('./read-process.js', import.meta.url), [workerData as string, String(process.pid)], {
  serialization: 'advanced',
  stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
});
child.on('message', (message) => parentPort!.postMessage(message)).on('exit', () => parentPort!.close());
parentPort!.on('message', (statement: Statement | null) => (statement ? child.send(statement) : child.kill('SIGKILL')));
