import { setPriority } from 'node:os';
import { parentPort, type MessagePort } from 'node:worker_threads';
import { compile } from './compile.ts';
import { Execution } from './execution.ts';
import { createInterpreter, type Interpreter } from './interpreter.ts';
import { DEFAULT_LIMITS } from './limits.ts';
import type { Completion, FromWorker, Job, ToWorker } from './types.ts';

const port = parentPort as MessagePort;
const post = (message: FromWorker): void => port.postMessage(message);

/** The next interpreter is made between runs, so that a run does not wait for it. */
let next: Promise<Interpreter> = createInterpreter(DEFAULT_LIMITS.memoryBytes);
let execution: Execution | undefined;
let memoryBytes = DEFAULT_LIMITS.memoryBytes;

function complete(completion: Completion | undefined): void {
  if (!completion) return;
  execution = undefined;
  post({ type: 'end', completion });
  next = createInterpreter(memoryBytes);
}

async function run(job: Job): Promise<void> {
  if (job.limits.memoryBytes !== memoryBytes) next = createInterpreter((memoryBytes = job.limits.memoryBytes));
  execution = new Execution(await next, job.limits, post);
  complete(execution.start(job));
}

port.on('message', (message: ToWorker) => {
  if (message.type === 'run') return void run(message);
  complete(execution?.answer(message));
  if (execution && message.acknowledge) post({ type: 'acknowledged' });
});

// A busy script then gives way to the server's requests. Only on Linux does this apply to one thread alone.
try {
  if (process.platform === 'linux') setPriority(5);
} catch {
  // The process already runs at a lower priority.
}

// WebAssembly is compiled on first use, which must not count against the first script.
compile('const warm: number = await tools.up({ a: [1] }); return warm;');
await next;
post({ type: 'ready' });
