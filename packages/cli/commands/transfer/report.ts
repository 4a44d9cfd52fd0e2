import { Report, type Progress } from '../../../transfer/index.ts';
import { errors } from '../../../utils/index.ts';
import { printable, printableLines, printTable } from '../../output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const CLEAR_LINE = '\r\u001B[K';

function describe({ step, done, total, inBytes }: Progress): string {
  const amount = (value: number): string => (inBytes ? `${(value / 1e6).toFixed(1)} MB` : value.toLocaleString('en'));
  if (done === 0) return step;
  return `${step}: ${amount(done)}${total ? ` of ${amount(total)} (${Math.floor((done / total) * 100)}%)` : ' so far'}`;
}

/** Rewrites one line in a terminal. Elsewhere it prints a line as each step begins, and then at intervals. */
function progressPrinter(verbose: boolean): (progress: Progress) => void {
  const { stderr } = process;
  const everyMs = stderr.isTTY ? 100 : verbose ? 1000 : 10_000;
  let last = { step: '', at: 0 };
  return (progress) => {
    if (progress.step === last.step && performance.now() - last.at < everyMs) return;
    last = { step: progress.step, at: performance.now() };
    stderr.write(stderr.isTTY ? CLEAR_LINE + describe(progress) : `${describe(progress)}\n`);
  };
}

/** Shows a transfer's progress, lets a signal stop it cleanly, and prints what it did. */
export async function withReport(
  { verbose = false, heading, dryRun }: { verbose?: boolean; heading: string; dryRun?: boolean },
  work: (report: Report) => Promise<void>,
): Promise<void> {
  const stopper = new AbortController();
  const stop = (signal: string): void => stopper.abort(new errors.ApplicationError(`Stopped by ${signal}.`));
  for (const signal of SIGNALS) process.once(signal, stop);
  const report = new Report(stopper.signal, progressPrinter(verbose));
  try {
    await work(report);
  } catch (error) {
    // An error may quote the archive, whose control characters must not reach the terminal.
    if (error instanceof errors.ApplicationError)
      error.message = `${printableLines(error.message)}\nNothing was ${heading.toLowerCase()}.`;
    throw error;
  } finally {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
  printTable(
    [...report.counts].map(([what, count]) => ({
      [dryRun ? `Would be ${heading.toLowerCase()}` : heading]: what,
      Count: count,
    })),
    `There was nothing to be ${heading.toLowerCase()}.`,
  );
  for (const [note, count] of report.notes) console.log(printable(`Note: ${note}${count > 1 ? ` (${count})` : ''}.`));
}
