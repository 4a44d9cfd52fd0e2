import { redactText } from '../utils/index.ts';

/** Lists the stack frames of an error's cause that are in the app's own code. */
function appFrames({ cause }: Error): string[] {
  const lines = cause instanceof Error ? (cause.stack?.split('\n') ?? []) : [];
  return lines.filter((line) => /^\s+at /.test(line) && line.includes(process.cwd()) && !line.includes('node_modules'));
}

function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // These are faults in code, where the stack is the useful part.
  if (error instanceof TypeError || error instanceof ReferenceError) return error.stack ?? error.message;
  const message = error instanceof AggregateError ? error.errors.map(describe).join('; ') : error.message;
  return [message, ...appFrames(error)].join('\n');
}

const flush = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((done) => stream.write('', done));

/** Runs a program to its end, then exits, even if app code has left a timer or a socket open. */
export async function runToExit(work: () => Promise<unknown>): Promise<never> {
  try {
    await work();
  } catch (error) {
    console.error(`Error: ${redactText(describe(error), Infinity)}`);
    process.exitCode = 1;
  }
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  return process.exit();
}
