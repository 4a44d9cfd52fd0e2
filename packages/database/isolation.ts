import { hash } from 'node:crypto';
import { errors } from '../utils/index.ts';
import type { Dialect } from './dialect.ts';
import { plainSql, type Driver, type QueryResult, type Statement, type Connection } from './driver.ts';
import { busyError, isDeadlock } from './errors.ts';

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
/** Matches a call of any function but the few that query builders write. */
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

const digestOf = (result: Promise<QueryResult>): Promise<string> =>
  result.then(
    ({ rows }) => hash('sha1', toJson(rows)),
    () => 'failed',
  );

const conflict = (): Error =>
  new errors.ConflictError('Others kept changing what this transaction read, so nothing was written. Try again.');

/** Earlier attempts leave this for the next, which locks what they had a conflict on before it starts. */
interface RetryState {
  attempt: number;
  locks: Statement[];
  /** Others changed the results of the reads with this SQL. */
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
class IsolatedTransaction implements Connection {
  hasConflict = false;
  readonly locks = new Map<string, Statement>();
  readonly #driver: Driver;
  readonly #dialect: Dialect;
  readonly #retry: RetryState;
  /** The digest is of what the read gave on committed data. */
  readonly #reads = new Map<string, { statement: Statement; digest: Promise<string> }>();
  readonly #savepoints: Statement[] = [];
  #connection: Connection | undefined;
  #isWriting = false;
  /** Statements wait for this, which keeps them in order. */
  #ready: Promise<unknown> = Promise.resolve();

  constructor(driver: Driver, dialect: Dialect, retry: RetryState) {
    this.#driver = driver;
    this.#dialect = dialect;
    this.#retry = retry;
  }

  async begin(): Promise<this> {
    this.#isWriting = this.#retry.attempt > 1;
    this.#connection = await (this.#isWriting ? this.#driver.begin(false) : this.#driver.beginSnapshot());
    try {
      if (this.#isWriting && this.#dialect.name === 'postgres') await this.#lockAhead();
      return this;
    } catch (error) {
      await this.rollback();
      throw error;
    }
  }

  run(statement: Statement): Promise<QueryResult> {
    const kind = kindOf(statement, this.#dialect);
    if (kind === 'lock') this.locks.set(keyOf(statement), statement);
    if (this.#isWriting)
      return kind === 'read' && this.#needsCheck(statement) ? this.#readChecked(statement) : this.#send(statement);
    if (kind === 'lock' || kind === 'write') {
      this.#isWriting = true;
      const result = this.#startWriting(statement);
      this.#ready = result.catch(() => {});
      return result;
    }
    const result = this.#send(statement);
    if (kind === 'savepoint') this.#savepoints.push(statement);
    else this.#reads.set(keyOf(statement), { statement, digest: digestOf(result) });
    return result;
  }

  async commit(): Promise<void> {
    try {
      await this.#ready;
      if (this.#isWriting && this.#dialect.name === 'postgres') {
        // Two of these transactions must not both pass their check before either has committed.
        await this.#send(advisoryLock('mortise:isolated-commit'));
        await this.#checkReads();
      }
      if (this.hasConflict || !this.#connection) throw conflict();
    } catch (error) {
      await this.rollback();
      throw error;
    }
    await this.#connection.commit();
  }

  async rollback(): Promise<void> {
    await this.#ready;
    await this.#connection?.rollback();
  }

  async #send(statement: Statement): Promise<QueryResult> {
    await this.#ready;
    return this.#sendNow(statement);
  }

  async #sendNow(statement: Statement): Promise<QueryResult> {
    if (this.hasConflict) throw conflict();
    if (!this.#connection) throw busyError();
    return this.#connection.run(statement).catch((error: unknown) => {
      if (!isDeadlock(error)) throw error;
      this.hasConflict = true;
      throw conflict();
    });
  }

  /** The check follows the first statement, which usually locks a document. A conflict is then found before any hook runs. */
  async #startWriting(first: Statement): Promise<QueryResult> {
    await Promise.all([this.#ready, ...[...this.#reads.values()].map(({ digest }) => digest)]);
    const snapshot = this.#connection!;
    this.#connection = undefined;
    await snapshot.rollback();
    const began = performance.now();
    this.#connection = await this.#driver.begin(false);
    await Promise.all(this.#savepoints.map((statement) => this.#sendNow(statement)));
    const result = await this.#sendNow(first).finally(async () => {
      if (performance.now() - began > LONGEST_WAIT_MS) this.hasConflict = true;
      else await this.#checkReads();
    });
    if (this.hasConflict) throw conflict();
    return result;
  }

  #needsCheck({ sql }: Statement): boolean {
    const { attempt, changedReads } = this.#retry;
    const hasTablesLocked = attempt >= TABLE_LOCKS_FROM_ATTEMPT && changedReads.has(sql);
    return this.#dialect.name === 'postgres' && !hasTablesLocked;
  }

  /** Notes what a read gives on another connection, where this transaction's own writes never change it. */
  #watch(statement: Statement): Promise<string> {
    const key = keyOf(statement);
    if (!this.#reads.has(key)) this.#reads.set(key, { statement, digest: digestOf(this.#driver.read(statement)) });
    return this.#reads.get(key)!.digest;
  }

  async #readChecked(statement: Statement): Promise<QueryResult> {
    const committed = this.#watch(statement);
    this.#ready = Promise.all([this.#ready, committed]);
    const result = this.#send(statement);
    const table = PAGE_OF_ROWS.exec(statement.sql)?.[1];
    if (!table) return result;
    const digest = await digestOf(result);
    if (digest === (await committed)) return result;
    // This transaction's writes have moved other rows onto the page, so those rows need a check of their own.
    const ids = this.#dialect.list((await result).rows.flatMap(({ id }) => (typeof id === 'number' ? [id] : [])));
    const sql = `select id, xmin::text from ${table} where ${this.#dialect.inList('id')} order by id`;
    await this.#watch({ sql, params: [ids], reusable: true });
    if (digest !== (await digestOf(this.#send(statement)))) this.hasConflict = true;
    return result;
  }

  async #checkReads(): Promise<void> {
    const reads = [...this.#reads.values()];
    while (reads.length > 0)
      await Promise.all(
        reads.splice(0, CHECKS_AT_ONCE).map(async ({ statement, digest }) => {
          if ((await digestOf(this.#driver.read(statement))) === (await digest)) return;
          this.hasConflict = true;
          this.#retry.changedReads.add(statement.sql);
        }),
      );
  }

  /** Repeated attempts take turns, and hold from the start what the last one locked. */
  async #lockAhead(): Promise<void> {
    const { attempt, locks, changedReads } = this.#retry;
    await this.#send(advisoryLock('mortise:isolated-retry'));
    if (attempt >= TABLE_LOCKS_FROM_ATTEMPT) {
      const names = [...changedReads].flatMap((sql) => [...sql.matchAll(TABLE)].map(([, name]) => name!));
      const { rows } = await this.#send({
        sql: `select distinct oid::regclass::text as name from unnest(?::text[]) given
              join pg_class on oid = to_regclass(given) where relkind = 'r' order by 1`,
        params: [this.#dialect.list(names)],
        reusable: true,
      });
      for (const { name } of rows) await this.#send(plainSql(`lock table ${name as string} in exclusive mode`));
    }
    await Promise.all(locks.map((statement) => this.#send(statement)));
  }
}

/** Runs a transaction as if it were alone, and runs it again if another write came between. */
export async function runIsolated<Result>(
  driver: Driver,
  dialect: Dialect,
  complete: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  for (const retry: RetryState = { attempt: 1, locks: [], changedReads: new Set() }; ; retry.attempt++) {
    const connection = new IsolatedTransaction(driver, dialect, retry);
    try {
      return await complete(await connection.begin());
    } catch (error) {
      if (!connection.hasConflict) throw error;
      if (retry.attempt === ATTEMPTS) throw conflict();
      if (connection.locks.size > 0) retry.locks = [...connection.locks.values()];
    }
  }
}
