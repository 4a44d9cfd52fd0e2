import { errors } from '../utils/index.ts';
import { control, type Outcome, type Statement, type Writer } from './driver.ts';

export type Callback = () => unknown;

const DEEPEST = 100;
const READ = /^\s*select\b/i;
const UNDONE =
  'A write ran beside a nested transaction that then rolled back, which undid the write too. ' +
  'Inside one transaction, await each step before you start the next.';
const OUTLIVED =
  'The transaction that this work began in was rolled back, so it may run no more statements. ' +
  'Start work that must outlast a rollback with strapi.db.detached().';

/** Rolls a rehearsal back, and carries its result out. */
export class Rehearsed extends Error {
  readonly result: unknown;

  constructor(result: unknown) {
    super('A rehearsal is never committed.');
    this.result = result;
  }
}

/** One level of a transaction: the outermost, or a savepoint inside it. */
export class Transaction {
  readonly parent: Transaction | undefined;
  readonly onCommit: Callback[] = [];
  readonly onRollback: Callback[] = [];
  /** Names of the shared caches whose source this transaction has changed. One set serves every level. */
  readonly staleCaches: Set<string>;
  /** This level, or one around it, will be rolled back however it ends. */
  isRehearsal: boolean;
  /** Work that began here belongs here until the level commits. After a rollback it still does, and is refused. */
  open = true;
  /** Its work is done, and whether it commits is not known yet. */
  isDeciding = false;
  hasNested = false;
  /** A savepoint inside a dry run keeps its writes although its work throws. The dry run still rolls them back. */
  commitsOnError = false;

  readonly #writer: Writer;
  readonly #savepoint: string;
  #failure: { error: unknown } | undefined;
  #lastQueued: Promise<unknown> | undefined;
  #lastChild: Promise<unknown> = Promise.resolve();
  #awaitingOutcome: (() => void)[] | undefined;
  #isUndone = false;
  readonly #depth: number = 0;
  #openChild: Transaction | undefined;
  /** Outer levels that wrote while this savepoint was open, and so into it. */
  #guests: Set<Transaction> | undefined;

  constructor(writer: Writer, parent?: Transaction) {
    this.#writer = writer;
    this.parent = parent;
    this.staleCaches = parent?.staleCaches ?? new Set();
    this.isRehearsal = parent?.isRehearsal ?? false;
    this.#savepoint = parent ? `${parent.#savepoint}n` : 'level';
    if (!parent) return;
    this.#depth = parent.#depth + 1;
    parent.#openChild = this;
    this.queue(control(`savepoint ${this.#savepoint}`));
  }

  /** A failed statement fails its level, as it does on PostgreSQL, and the first error is the one reported. */
  run(statement: Statement): Promise<Outcome> {
    if (this.#isUndone) return Promise.reject(new errors.ConflictError(OUTLIVED));
    if (this.#failure) return Promise.reject(this.#failure.error);
    if (this.#openChild && !READ.test(statement.sql))
      for (let level: Transaction | undefined = this.#openChild; level; level = level.#openChild)
        (level.#guests ??= new Set()).add(this);
    return this.#writer.run(statement).catch((error: unknown) => {
      this.#failure ??= { error };
      throw this.#failure.error;
    });
  }

  queue(statement: Statement): void {
    this.#lastQueued = this.run(statement).catch(() => {});
  }

  /** Savepoints are a stack, so children that start together take turns. */
  nest<Result>(work: (child: Transaction) => Promise<Result>): Promise<Result> {
    if (this.#isUndone) throw new errors.ConflictError(OUTLIVED);
    if (this.#depth === DEEPEST)
      throw new Error(`Transactions nest more than ${DEEPEST} deep. A lifecycle hook probably sets itself off.`);
    this.hasNested = true;
    const result = this.#lastChild.then(async () => {
      await this.#settle();
      return work(new Transaction(this.#writer, this));
    });
    this.#lastChild = result.catch(() => {});
    return result;
  }

  /** It fails wherever a commit would, and otherwise with `Rehearsed`. */
  async rehearse(work: () => Promise<unknown>): Promise<never> {
    this.isRehearsal = true;
    const result = await work();
    await this.#children();
    await this.#settle();
    throw new Rehearsed(result);
  }

  /** Waits for work that was started here and not awaited, and throws if a statement failed. */
  async finish(): Promise<void> {
    // Nothing may come between the last child and closing, or another could start.
    for (let awaited; awaited !== this.#lastChild;) await (awaited = this.#lastChild);
    this.open = false;
    this.isDeciding = true;
    // Rolling back to a savepoint makes the database forget a failure, so only a flat transaction can rely on it.
    if (this.parent || this.hasNested || this.#failure || !this.#writer.guardsCommit) await this.#settle();
  }

  async commit(): Promise<void> {
    if (!this.parent)
      return this.#writer.commit().catch((error: unknown) => {
        this.#undo();
        throw this.#failure ? this.#failure.error : error;
      });
    this.parent.#openChild = undefined;
    this.parent.queue(control(`release savepoint ${this.#savepoint}`));
    for (const callback of this.onCommit) this.parent.onCommit.push(callback);
    for (const callback of this.onRollback) this.parent.onRollback.push(callback);
  }

  async rollback(): Promise<void> {
    await this.#children();
    this.#undo();
    if (!this.parent) return this.#writer.rollback();
    this.parent.#openChild = undefined;
    this.parent.queue(control(`rollback to savepoint ${this.#savepoint}`));
    this.parent.queue(control(`release savepoint ${this.#savepoint}`));
    for (const guest of this.#guests ?? []) guest.#failure ??= { error: new Error(UNDONE) };
  }

  /** For a level that is deciding. Resolves once it has committed or rolled back. */
  outcome(): Promise<void> {
    return new Promise((resolve) => (this.#awaitingOutcome ??= []).push(resolve));
  }

  decided(): void {
    this.isDeciding = false;
    this.#awaitingOutcome?.forEach((resume) => resume());
  }

  #undo(): void {
    this.open = true;
    this.#isUndone = true;
    this.decided();
  }

  async #children(): Promise<void> {
    for (let awaited; awaited !== this.#lastChild;) await (awaited = this.#lastChild);
  }

  async #settle(): Promise<void> {
    await this.#lastQueued;
    if (this.#failure) throw this.#failure.error;
  }
}
