import { hash } from 'node:crypto';
import { errors } from '../utils/index.ts';
import type { Dialect } from './dialect.ts';
import { control, type Driver, type Outcome, type Statement, type Writer } from './driver.ts';
import { isDeadlock } from './errors.ts';

const ATTEMPTS = 6;
/** Locking whole tables makes their other writers wait, so it is the last resort. */
const TABLE_LOCKS_FROM_ATTEMPT = 3;
/** Work that waited longer than this for its first lock starts over, since the wait counts against its time limit. */
const LONGEST_WAIT_MS = 500;
const CHECKS_AT_ONCE = 20;

const QUOTED = /'[^']*'|"[^"]*"|`[^`]*`/g;
const QUERY = /^\s*(select|with)\b/i;
const LOCKING = /\bfor (update|share|no key update|key share)\b|\bpg_advisory_xact_lock\b/gi;
const WRITING = /\b(insert|update|delete|nextval|setval)\b/i;
/** A call of any function but the few that query builders write. */
const FUNCTION_CALL =
  /\b(?!(?:count|sum|min|max|avg|coalesce|lower|upper|cast|any|exists|in|and|or|not|as|on|from|where|select)\()\w+\(/i;
const SAVEPOINT = /^(release |rollback to )?savepoint /;
const TABLE = /\b(?:from|join)\s+("[^"]+"|\w+)/gi;
const PAGE_OF_ROWS = /^select t\..*?\bfrom ("[^"]+") t\b.*\blimit\b/s;

/** Holds a named lock on PostgreSQL until the transaction ends. */
export const advisoryLock = (name: string): Statement => ({
  sql: 'select pg_advisory_xact_lock(hashtextextended(?, 0))',
  params: [name],
  reusable: true,
});

function kindOf({ sql, reusable }: Statement, dialect: Dialect): 'savepoint' | 'read' | 'lock' | 'write' {
  if (SAVEPOINT.test(sql)) return 'savepoint';
  const words = sql.replace(QUOTED, '');
  const rest = words.replace(LOCKING, '');
  if (!QUERY.test(rest) || WRITING.test(rest)) return 'write';
  // Reads and locks are run again, so a plugin's call of a stored function, which may write, must count as neither.
  const mayCallStoredFunction = dialect.name === 'postgres' && FUNCTION_CALL.test(rest);
  if (mayCallStoredFunction && !reusable) return 'write';
  if (rest !== words) return 'lock';
  return mayCallStoredFunction && !/\bfrom\b/i.test(rest) ? 'write' : 'read';
}

const toJson = (value: unknown): string =>
  JSON.stringify(value, (_key, part: unknown) => (typeof part === 'bigint' ? String(part) : part));

const keyOf = ({ sql, params }: Statement): string => toJson([sql, params]);

const digestOf = (outcome: Promise<Outcome>): Promise<string> =>
  outcome.then(
    ({ rows }) => hash('sha1', toJson(rows)),
    () => 'failed',
  );

const conflict = (): Error =>
  new errors.ConflictError('Others kept changing what this transaction read, so nothing was written. Try again.');

/** What the attempts so far have learned, which lets the next one lock ahead what they met a conflict on. */
interface History {
  attempt: number;
  /** The locking statements of the last attempt. */
  locks: Statement[];
  /** The text of the reads whose results others changed. */
  changedReads: Set<string>;
}

/**
 * One attempt at a transaction that behaves as if it ran alone.
 *
 * It reads from a snapshot until its first write, so until then it holds up nobody. At that write it checks that all
 * it has read is still true. SQLite's write lock keeps it so. On PostgreSQL it checks again before it commits.
 *
 * PostgreSQL's own serializable level would not do. It ignores transactions at lower levels, and it hides what the
 * previous holder of a lock committed, which every check that is made under a lock has to see.
 */
class IsolatedWriter implements Writer {
  hasConflict = false;
  readonly locks = new Map<string, Statement>();
  readonly #driver: Driver;
  readonly #dialect: Dialect;
  readonly #history: History;
  /** Each read, with a digest of what it gave on committed data. */
  readonly #reads = new Map<string, { statement: Statement; digest: Promise<string> }>();
  readonly #savepoints: Statement[] = [];
  #writer: Writer | undefined;
  #isWriting = false;
  /** Statements wait for this, which keeps them in order. */
  #ready: Promise<unknown> = Promise.resolve();

  constructor(driver: Driver, dialect: Dialect, history: History) {
    this.#driver = driver;
    this.#dialect = dialect;
    this.#history = history;
  }

  async begin(): Promise<this> {
    this.#isWriting = this.#history.attempt > 1;
    this.#writer = await (this.#isWriting ? this.#driver.begin(false) : this.#driver.beginSnapshot());
    try {
      if (this.#isWriting && this.#dialect.name === 'postgres') await this.#lockAhead();
      return this;
    } catch (error) {
      await this.rollback();
      throw error;
    }
  }

  run(statement: Statement): Promise<Outcome> {
    const kind = kindOf(statement, this.#dialect);
    if (kind === 'lock') this.locks.set(keyOf(statement), statement);
    if (this.#isWriting)
      return kind === 'read' && this.#needsCheck(statement) ? this.#readChecked(statement) : this.#send(statement);
    if (kind === 'lock' || kind === 'write') {
      this.#isWriting = true;
      const outcome = this.#startWriting(statement);
      this.#ready = outcome.catch(() => {});
      return outcome;
    }
    const outcome = this.#send(statement);
    if (kind === 'savepoint') this.#savepoints.push(statement);
    else this.#reads.set(keyOf(statement), { statement, digest: digestOf(outcome) });
    return outcome;
  }

  async commit(): Promise<void> {
    try {
      await this.#ready;
      if (this.#isWriting && this.#dialect.name === 'postgres') {
        // Two of these transactions must not both pass their check before either has committed.
        await this.#send(advisoryLock('mortise:isolated-commit'));
        await this.#checkReads();
      }
      if (this.hasConflict || !this.#writer) throw conflict();
    } catch (error) {
      await this.rollback();
      throw error;
    }
    await this.#writer.commit();
  }

  async rollback(): Promise<void> {
    await this.#ready;
    await this.#writer?.rollback();
  }

  async #send(statement: Statement): Promise<Outcome> {
    await this.#ready;
    return this.#sendNow(statement);
  }

  async #sendNow(statement: Statement): Promise<Outcome> {
    if (this.hasConflict) throw conflict();
    if (!this.#writer) throw new errors.UnavailableError('The database is busy with other writes. Try again shortly.');
    return this.#writer.run(statement).catch((error: unknown) => {
      if (!isDeadlock(error)) throw error;
      this.hasConflict = true;
      throw conflict();
    });
  }

  /** The check follows the first statement, which usually locks a document. A conflict is then found before any hook runs. */
  async #startWriting(first: Statement): Promise<Outcome> {
    await Promise.all([this.#ready, ...[...this.#reads.values()].map(({ digest }) => digest)]);
    const snapshot = this.#writer!;
    this.#writer = undefined;
    await snapshot.rollback();
    const began = performance.now();
    this.#writer = await this.#driver.begin(false);
    await Promise.all(this.#savepoints.map((statement) => this.#sendNow(statement)));
    const outcome = await this.#sendNow(first).finally(async () => {
      if (performance.now() - began > LONGEST_WAIT_MS) this.hasConflict = true;
      else await this.#checkReads();
    });
    if (this.hasConflict) throw conflict();
    return outcome;
  }

  #needsCheck({ sql }: Statement): boolean {
    const { attempt, changedReads } = this.#history;
    const hasTablesLocked = attempt >= TABLE_LOCKS_FROM_ATTEMPT && changedReads.has(sql);
    return this.#dialect.name === 'postgres' && !hasTablesLocked;
  }

  /** Notes what a read gives on another connection, where this transaction's own writes never change it. */
  #watch(statement: Statement): Promise<string> {
    const key = keyOf(statement);
    if (!this.#reads.has(key)) this.#reads.set(key, { statement, digest: digestOf(this.#driver.read(statement)) });
    return this.#reads.get(key)!.digest;
  }

  async #readChecked(statement: Statement): Promise<Outcome> {
    const committed = this.#watch(statement);
    this.#ready = Promise.all([this.#ready, committed]);
    const outcome = this.#send(statement);
    const table = PAGE_OF_ROWS.exec(statement.sql)?.[1];
    if (!table) return outcome;
    const digest = await digestOf(outcome);
    if (digest === (await committed)) return outcome;
    // This transaction's writes have moved other rows onto the page, so those rows need a check of their own.
    const ids = this.#dialect.list((await outcome).rows.flatMap(({ id }) => (typeof id === 'number' ? [id] : [])));
    const sql = `select id, xmin::text from ${table} where ${this.#dialect.inList('id')} order by id`;
    await this.#watch({ sql, params: [ids], reusable: true });
    if (digest !== (await digestOf(this.#send(statement)))) this.hasConflict = true;
    return outcome;
  }

  async #checkReads(): Promise<void> {
    const reads = [...this.#reads.values()];
    while (reads.length > 0)
      await Promise.all(
        reads.splice(0, CHECKS_AT_ONCE).map(async ({ statement, digest }) => {
          if ((await digestOf(this.#driver.read(statement))) === (await digest)) return;
          this.hasConflict = true;
          this.#history.changedReads.add(statement.sql);
        }),
      );
  }

  /** Repeated attempts take turns, and hold from the start what the last one locked. */
  async #lockAhead(): Promise<void> {
    const { attempt, locks, changedReads } = this.#history;
    await this.#send(advisoryLock('mortise:isolated-retry'));
    if (attempt >= TABLE_LOCKS_FROM_ATTEMPT) {
      const names = [...changedReads].flatMap((sql) => [...sql.matchAll(TABLE)].map(([, name]) => name!));
      const { rows } = await this.#send({
        sql: `select distinct oid::regclass::text as name from unnest(?::text[]) given
              join pg_class on oid = to_regclass(given) where relkind = 'r' order by 1`,
        params: [this.#dialect.list(names)],
        reusable: true,
      });
      for (const { name } of rows) await this.#send(control(`lock table ${name as string} in exclusive mode`));
    }
    await Promise.all(locks.map((statement) => this.#send(statement)));
  }
}

/** Runs a transaction as if it were alone, and runs it again if another write came between. */
export async function runIsolated<Result>(
  driver: Driver,
  dialect: Dialect,
  complete: (writer: Writer) => Promise<Result>,
): Promise<Result> {
  for (const history: History = { attempt: 1, locks: [], changedReads: new Set() }; ; history.attempt++) {
    const writer = new IsolatedWriter(driver, dialect, history);
    try {
      return await complete(await writer.begin());
    } catch (error) {
      if (!writer.hasConflict) throw error;
      if (history.attempt === ATTEMPTS) throw conflict();
      if (writer.locks.size > 0) history.locks = [...writer.locks.values()];
    }
  }
}
