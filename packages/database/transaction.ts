import { errors } from '../utils/index.ts';
import { plainSql, type QueryResult, type Statement, type Connection } from './driver.ts';

export type Callback = () => unknown;

const MAX_DEPTH = 100;
const READ = /^\s*select\b/i;
const SIBLING_ROLLED_BACK =
  'A write ran beside a nested transaction that then rolled back, which undid the write too. ' +
  'Inside one transaction, await each step before you start the next.';
const ALREADY_ROLLED_BACK =
  'The transaction that this work began in was rolled back, so it may run no more statements. ' +
  'Start work that must outlast a rollback with strapi.db.detached().';

/** Throwing this rolls a dry run back, and carries its result out. */
export class DryRunRollback extends Error {
  readonly result: unknown;

  constructor(result: unknown) {
    super('A dry run is never committed.');
    this.result = result;
  }
}

/** One level of a transaction: the outermost, or a savepoint inside it. */
export class Transaction {
  readonly parent: Transaction | undefined;
  readonly onCommit: Callback[] = [];
  readonly onRollback: Callback[] = [];
  /** The transaction has changed the sources of these shared caches. All levels share the set. */
  readonly staleCaches: Set<string>;
  /** This level, or one around it, will be rolled back however it ends. */
  isDryRun: boolean;
  /** This stays true after a rollback, so that work which outlives the rollback is refused. */
  open = true;
  /** The work is done, and the commit has not succeeded or failed yet. */
  isCommitting = false;
  /** A savepoint inside a dry run keeps its writes although its work throws. The dry run still rolls them back. */
  commitsOnError = false;

  readonly #connection: Connection;
  readonly #savepoint: string;
  #failure: { error: unknown } | undefined;
  #lastQueued: Promise<unknown> | undefined;
  #lastSavepointCommand: Promise<unknown> | undefined;
  #lastChild: Promise<unknown> = Promise.resolve();
  #settleListeners: (() => void)[] | undefined;
  #isRolledBack = false;
  #hasSavepoints = false;
  readonly #depth: number = 0;
  #openChild: Transaction | undefined;
  /** These outer levels wrote while this savepoint was open, so rolling it back undoes their writes too. */
  #outerWriters: Set<Transaction> | undefined;

  constructor(connection: Connection, parent?: Transaction) {
    this.#connection = connection;
    this.parent = parent;
    this.staleCaches = parent?.staleCaches ?? new Set();
    this.isDryRun = parent?.isDryRun ?? false;
    this.#savepoint = parent ? `${parent.#savepoint}n` : 'level';
    if (!parent) return;
    this.#depth = parent.#depth + 1;
    parent.#openChild = this;
    this.#sendCommand(`savepoint ${this.#savepoint}`);
  }

  get outermost(): Transaction {
    return this.parent?.outermost ?? this;
  }

  /** A failed statement fails its level, as it does on PostgreSQL, and the first error is the one reported. */
  run(statement: Statement): Promise<QueryResult> {
    if (this.#isRolledBack) return Promise.reject(new errors.ConflictError(ALREADY_ROLLED_BACK));
    if (this.#failure) return Promise.reject(this.#failure.error);
    if (this.#openChild && !READ.test(statement.sql))
      for (let level: Transaction | undefined = this.#openChild; level; level = level.#openChild)
        (level.#outerWriters ??= new Set()).add(this);
    return this.#connection.run(statement).catch((error: unknown) => {
      this.#failure ??= { error };
      throw this.#failure.error;
    });
  }

  queue(statement: Statement): void {
    this.#lastQueued = this.run(statement).catch(() => {});
  }

  /** Savepoints are a stack, so children that start together take turns. */
  nest<Result>(work: (child: Transaction) => Promise<Result>): Promise<Result> {
    if (this.#isRolledBack) throw new errors.ConflictError(ALREADY_ROLLED_BACK);
    if (this.#depth === MAX_DEPTH)
      throw new Error(`Transactions nest more than ${MAX_DEPTH} deep. A lifecycle hook probably sets itself off.`);
    this.#hasSavepoints = true;
    const result = this.#lastChild.then(async () => {
      await this.#awaitQueued();
      return work(new Transaction(this.#connection, this));
    });
    this.#lastChild = result.catch(() => {});
    return result;
  }

  /** Throws wherever a commit would, and otherwise throws `DryRunRollback`. */
  async dryRun(work: () => Promise<unknown>): Promise<never> {
    this.isDryRun = true;
    const result = await work();
    await this.#awaitChildren();
    await this.#awaitQueued();
    throw new DryRunRollback(result);
  }

  /** Waits for work that was started here and not awaited, and throws if a statement failed. */
  async finish(): Promise<void> {
    // Nothing may come between the last child and closing, or another could start.
    for (let awaited; awaited !== this.#lastChild;) await (awaited = this.#lastChild);
    this.open = false;
    this.isCommitting = true;
    // Rolling back to a savepoint makes the database forget a failure, so only a flat transaction can rely on it.
    if (!this.parent && this.#hasSavepoints) await this.#lastSavepointCommand;
    if (this.parent || this.#hasSavepoints || this.#failure || !this.#connection.abortsOnError)
      await this.#awaitQueued();
  }

  async commit(): Promise<void> {
    if (!this.parent)
      return this.#connection.commit().catch((error: unknown) => {
        this.#markRolledBack();
        throw this.#failure ? this.#failure.error : error;
      });
    this.parent.#openChild = undefined;
    this.parent.#sendCommand(`release savepoint ${this.#savepoint}`);
    for (const callback of this.onCommit) this.parent.onCommit.push(callback);
    for (const callback of this.onRollback) this.parent.onRollback.push(callback);
  }

  async rollback(): Promise<void> {
    await this.#awaitChildren();
    this.#markRolledBack();
    if (!this.parent) return this.#connection.rollback();
    this.parent.#openChild = undefined;
    this.parent.#sendCommand(`rollback to savepoint ${this.#savepoint}`);
    this.parent.#sendCommand(`release savepoint ${this.#savepoint}`);
    for (const outer of this.#outerWriters ?? []) outer.#failure ??= { error: new Error(SIBLING_ROLLED_BACK) };
  }

  /** Resolves once a level that is committing has committed or rolled back. */
  settled(): Promise<void> {
    return new Promise((resolve) => (this.#settleListeners ??= []).push(resolve));
  }

  markSettled(): void {
    this.isCommitting = false;
    this.#settleListeners?.forEach((resume) => resume());
  }

  /** A command on a savepoint fails only along with the whole transaction, so only the last commit waits for it. */
  #sendCommand(sql: string): void {
    this.#lastSavepointCommand = this.run(plainSql(sql)).catch(() => {});
  }

  #markRolledBack(): void {
    this.open = true;
    this.#isRolledBack = true;
    this.markSettled();
  }

  async #awaitChildren(): Promise<void> {
    for (let awaited; awaited !== this.#lastChild;) await (awaited = this.#lastChild);
  }

  async #awaitQueued(): Promise<void> {
    await this.#lastQueued;
    if (this.#failure) throw this.#failure.error;
  }
}
