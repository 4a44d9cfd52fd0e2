// Loading Mortise costs a second, and the tests run about a thousand commands. So each jest worker keeps a few
// processes that have loaded it already, and lends them to its test files through the global `runInWarmProcess`.
import { fork } from 'node:child_process';

/** Tests run much code a few times each, so optimising it eagerly, or compiling it again, costs more than it saves. */
export const V8_FLAGS = [
  '--min-semi-space-size=16',
  '--no-flush-bytecode',
  '--no-turbo-inlining',
  ...(process.version.startsWith('v20.') ? ['--interrupt-budget=270000'] : []),
];

const idle = new Set();

function startProcess() {
  const child = fork(new URL('warm-process.js', import.meta.url), {
    execArgv: V8_FLAGS,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8');
  return child.on('exit', () => idle.delete(child));
}

const handlesOf = (child) => [child, child.channel, child.stdout, child.stderr];

/** Runs one `mortise` command. `ended` gives its exit code, or the signal that ended it. */
export function runInWarmProcess(args, { cwd, env }, onOutput) {
  const child = [...idle].pop() ?? startProcess();
  idle.delete(child);
  for (const handle of handlesOf(child)) handle.ref();
  let isOver = false;
  const ended = new Promise((resolve) => {
    const onClose = (code, signal) => finish(code ?? signal);
    let openStreams = 2;

    function finish(code) {
      isOver = true;
      child.off('close', onClose);
      for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners('data');
      resolve(code);
    }

    child.on('close', onClose);
    for (const name of ['stdout', 'stderr'])
      child[name].on('data', (chunk) => {
        // A process that can be used again ends each stream with this mark, and one that cannot exits.
        const [text, code] = chunk.split('\0exit ');
        onOutput(name, text);
        if (code === undefined || --openStreams > 0) return;
        for (const handle of handlesOf(child)) handle?.unref();
        idle.add(child);
        finish(Number.parseInt(code));
      });
  });
  child.send({ args, cwd, env });
  const kill = (signal) => isOver || (signal === 'SIGKILL' ? child.kill(signal) : child.send({ signal }, () => {}));
  return { ended, kill };
}
