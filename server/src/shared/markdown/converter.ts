import { createWorkerPool, errors } from 'mortise-cms/internal';
import type { Job, Outcome } from './jobs.ts';

/** One call has this long to read all of its values, and as long again to write them. */
const LIMIT_MS = 5_000;
/** Short text is first tried on the main thread, for this long in one call, which saves starting a worker. */
const MAIN_THREAD_MS = 20;
const SHORT_LENGTH = 8_000;
/** With several threads, one caller's slow Markdown does not hold up another's. */
const runInWorker = createWorkerPool<Job, Outcome>('server/src/shared/markdown/worker.js', 4);

let jobs: Promise<typeof import('./jobs.ts')> | undefined;

export interface MarkdownValue {
  markdown: string;
  /** Errors name the value by this path. */
  path: string;
  /** The field's current value is given back untouched if the Markdown says the same. */
  current?: unknown;
}

/** Converts between Markdown and blocks without holding up other callers. One call has one, and shares its time. */
export class MarkdownConverter {
  readonly #keptAsText = new Set<string>();
  #readingMs: number = LIMIT_MS;
  #writingMs: number;
  #mainThreadMs: number = MAIN_THREAD_MS;

  constructor(writingMs: number = LIMIT_MS) {
    this.#writingMs = writingMs;
  }

  /** Tells the caller what in the Markdown that was read has no form in blocks. */
  get warning(): string | undefined {
    if (this.#keptAsText.size === 0) return undefined;
    return (
      `Blocks have no form for these parts of the Markdown, so readers will see their signs as plain text: ` +
      `${[...this.#keptAsText].join(', ')}. Rewrite them as paragraphs, headings, lists, quotes, code or images.`
    );
  }

  /** A block that there was no time for is written as JSON in a comment, so nothing is lost. */
  async toMarkdown(values: readonly unknown[]): Promise<string[]> {
    const write = values.map((blocks) => JSON.stringify(blocks));
    const outcome = await this.#run({ write, timeoutMs: this.#writingMs }, write);
    this.#writingMs -= outcome.elapsedMs;
    return outcome.values as string[];
  }

  /** Throws a `ValidationError` that says what to change when the Markdown is past a limit or has a script link. */
  async toBlocks(values: readonly MarkdownValue[]): Promise<unknown[][]> {
    const read = values.map(({ markdown, current }) => ({
      markdown,
      current: Array.isArray(current) ? JSON.stringify(current) : undefined,
    }));
    const texts = read.flatMap(({ markdown, current = '' }) => [markdown, current]);
    const outcome = await this.#run({ read, timeoutMs: this.#readingMs }, texts);
    this.#readingMs -= outcome.elapsedMs;
    const failed = values[outcome.values.length];
    if (failed) {
      const tooSlow =
        `The Markdown of this call takes more than ${LIMIT_MS / 1000} seconds to read. ` +
        'Look for long runs of unclosed [ ` * or _, or send it in several calls.';
      throw new errors.ValidationError(`${failed.path}: ${outcome.refusal ?? tooSlow}`);
    }
    for (const kind of outcome.keptAsText) this.#keptAsText.add(kind);
    return outcome.values.map(
      (json, index) => (json === null ? values[index]!.current : JSON.parse(json)) as unknown[],
    );
  }

  async #run(job: Job, texts: readonly string[]): Promise<Outcome> {
    if (this.#mainThreadMs > 0 && texts.reduce((sum, { length }) => sum + length, 0) <= SHORT_LENGTH) {
      const { runJob } = await (jobs ??= import('./jobs.ts'));
      const outcome = runJob({ ...job, timeoutMs: this.#mainThreadMs });
      this.#mainThreadMs -= outcome.elapsedMs;
      if (!outcome.timedOut) return outcome;
    }
    return runInWorker(job);
  }
}
