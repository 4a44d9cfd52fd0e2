import { setImmediate as nextTurn } from 'node:timers/promises';
import type pg from 'pg';
import { remember } from '../../utils/index.ts';
import { resolveConnection, wholeNumber, type DatabaseConfig } from '../config.ts';
import {
  plainSql,
  type Driver,
  type QueryResult,
  type Release,
  type Statement,
  type DriverContext,
  type Connection,
} from '../driver.ts';
import { Connector, setConfig, tryStartLock } from './connector.ts';
import { Session, SharedReadTimeout, type SessionSettings } from './session.ts';
import { SlowReads, type RunningRead } from '../slow-reads.ts';

const DEFAULT_CONNECTIONS = 10;
const READER_SHARE = 0.3;
/** How long a read may hold up those that share its connection. */
const SHARED_READ_MS = 50;
const SLOW_READERS = 3;
const SLOW_READER_IDLE_MS = 10_000;

interface SharedReader {
  client: Promise<pg.PoolClient> | undefined;
  session?: Session;
  inFlight: number;
}

/**
 * Transactions take a connection each. Reads share a few, in batches, so writers can never starve them. A read that
 * proves slow there is cancelled, and run again on a connection of its own.
 */
export class PostgresDriver implements Driver {
  readonly #connector: Connector;
  readonly #writerPool: pg.Pool;
  readonly #readerPool: pg.Pool;
  /** A transaction may be waiting for a slow read, so those cannot take their connections from the writers. */
  readonly #slowReaderPool: pg.Pool;
  readonly #sharedReaders: SharedReader[];
  readonly #slowReads: SlowReads;
  readonly #sessions = new WeakMap<pg.PoolClient, Session>();
  readonly #settings: SessionSettings;
  readonly #limitIdling: Statement;
  readonly #setSearchPath: Statement[];
  #readerOfThisTurn: SharedReader | undefined;
  #nextMark: Promise<string> | undefined;
  #waitingWrites = 0;

  static async open(config: DatabaseConfig, context: DriverContext): Promise<PostgresDriver> {
    const connector = new Connector(config, await resolveConnection(config), context);
    await connector.inspect();
    return new PostgresDriver(config, connector, context);
  }

  constructor(config: DatabaseConfig, connector: Connector, context: DriverContext) {
    const { limits, outages } = context;
    const total = wholeNumber('pool.max', config.pool?.max ?? DEFAULT_CONNECTIONS);
    const readers = Math.max(1, Math.floor(total * READER_SHARE));
    this.#connector = connector;
    this.#settings = {
      prepares: config.preparedStatements ?? !connector.isPooled,
      statementTimeout: limits.statementTimeout,
      outages,
    };
    // A node that is frozen or cut off cannot end its own transactions, whose locks would hold up every other node.
    this.#limitIdling = plainSql(
      `set local idle_in_transaction_session_timeout = ${2 * limits.idleTransactionTimeout}`,
    );
    const { localSearchPath } = connector;
    this.#setSearchPath = localSearchPath ? [plainSql(`set local search_path = ${localSearchPath}`)] : [];
    this.#readerPool = connector.createPool(readers);
    this.#writerPool = connector.createPool(Math.max(1, total - readers));
    this.#slowReaderPool = connector.createPool(SLOW_READERS, SLOW_READER_IDLE_MS);
    this.#sharedReaders = Array.from({ length: readers }, () => ({ client: undefined, inFlight: 0 }));
    this.#slowReads = new SlowReads(SLOW_READERS, (statement) => this.#readAlone(statement), context);
  }

  get waiting(): Driver['waiting'] {
    const reads = this.#sharedReaders.reduce((sum, { inFlight }) => sum + inFlight, this.#slowReads.size);
    return { writes: this.#waitingWrites, reads };
  }

  async read(statement: Statement): Promise<QueryResult> {
    // Behind a pooler, only a batch can carry the settings of a shared connection, and knex's statements join none.
    if (!statement.reusable && this.#connector.isPooled) return this.#slowReads.run(statement);
    const reader = this.#pickReader();
    reader.inFlight++;
    try {
      return await (reader.session ?? this.#sessionOf(await (reader.client ??= this.#connectReader(reader)))).run(
        statement,
      );
    } catch (error) {
      if (!(error instanceof SharedReadTimeout)) throw error;
      reader.session?.evict(statement.sql);
    } finally {
      reader.inFlight--;
    }
    return this.#slowReads.run(statement);
  }

  /** A snapshot says which transactions have ended. The callers of one turn share a statement, sent after they asked. */
  commitMark(): Promise<string> {
    return (this.#nextMark ??= nextTurn().then(async () => {
      this.#nextMark = undefined;
      return (await this.read(plainSql('select pg_current_snapshot()::text as mark'))).rows[0]!.mark as string;
    }));
  }

  begin(): Promise<Connection> {
    return this.#open(
      this.#writerPool,
      plainSql('begin'),
      ...(this.#settings.outages.isServing ? [this.#limitIdling] : []),
    );
  }

  beginSnapshot(): Promise<Connection> {
    return this.#open(this.#writerPool, plainSql('begin isolation level repeatable read, read only'));
  }

  tryStartLock(): Promise<Release | undefined> {
    return tryStartLock(this.#connector);
  }

  async close(): Promise<void> {
    this.#slowReads.close();
    for (const reader of this.#sharedReaders) {
      const client = await reader.client?.catch(() => undefined);
      reader.client = reader.session = undefined;
      client?.release();
    }
    await Promise.all([this.#readerPool.end(), this.#writerPool.end(), this.#slowReaderPool.end()]);
  }

  #readAlone(statement: Statement): RunningRead {
    const { outages, statementTimeout } = this.#settings;
    // The server's own limit stops the read even if this process dies, or its request to cancel is lost.
    const settings = { jit: 'off', statement_timeout: outages.isServing ? statementTimeout + 1000 : undefined };
    const opening = this.#open(this.#slowReaderPool, plainSql('begin'), this.#limitIdling, setConfig(settings, true));
    let isOver = false;
    const result = opening.then(async (transaction) => {
      try {
        if (isOver) throw new Error('The read was stopped before it began.');
        const answer = await transaction.run(statement).finally(() => (isOver = true));
        return transaction.commit().then(() => answer);
      } catch (error) {
        await transaction.rollback();
        throw error;
      }
    });
    const stop = (): void => {
      if (!isOver) opening.then((transaction) => transaction.abort()).catch(() => {});
      isOver = true;
    };
    return { result, stop };
  }

  async #open(pool: pg.Pool, ...opening: Statement[]): Promise<Connection & { abort(): void }> {
    let client: pg.PoolClient;
    this.#waitingWrites++;
    try {
      client = await this.#connector.acquire(pool);
    } catch (error) {
      throw this.#settings.outages.explain(error, 'unreachable');
    } finally {
      this.#waitingWrites--;
    }
    const session = this.#sessionOf(client);
    const end = async (sql: string): Promise<QueryResult> => {
      let broken = true;
      try {
        const result = await session.run(plainSql(sql));
        broken = session.hasRefusedWrite;
        return result;
      } finally {
        client.release(broken);
      }
    };
    for (const statement of opening) session.begin(statement);
    for (const statement of this.#setSearchPath) session.begin(statement);
    return {
      abortsOnError: true,
      run: (statement) => session.run(statement),
      abort: () => session.abort(new Error('The statement was stopped.')),
      async commit() {
        const { command } = await end('commit');
        if (command !== 'COMMIT') throw new Error('The transaction was rolled back because a statement in it failed.');
      },
      async rollback() {
        // Closing the connection, which a failure here does, rolls back as well.
        await end('rollback').catch(() => {});
      },
    };
  }

  #sessionOf(client: pg.PoolClient, settings: SessionSettings = this.#settings): Session {
    return remember(this.#sessions, client, () => new Session(client, settings));
  }

  #pickReader(): SharedReader {
    if (!this.#readerOfThisTurn) {
      this.#readerOfThisTurn = this.#sharedReaders.reduce((best, reader) =>
        reader.inFlight < best.inFlight ? reader : best,
      );
      setImmediate(() => (this.#readerOfThisTurn = undefined));
    }
    return this.#readerOfThisTurn;
  }

  async #connectReader(reader: SharedReader): Promise<pg.PoolClient> {
    try {
      const client = await this.#connector.acquire(this.#readerPool);
      const { isPooled, localSearchPath } = this.#connector;
      // Compiling a large generated query takes far longer than running it.
      const setUp = setConfig(
        { jit: 'off', statement_timeout: SHARED_READ_MS, search_path: localSearchPath },
        isPooled,
      );
      reader.session = this.#sessionOf(client, {
        ...this.#settings,
        isShared: true,
        prelude: isPooled ? setUp : undefined,
      });
      if (!isPooled) reader.session.begin(setUp);
      return client.once('error', (error: Error) => {
        if (!reader.client) return;
        reader.client = reader.session = undefined;
        client.release(error);
      });
    } catch (error) {
      reader.client = undefined;
      throw this.#settings.outages.explain(error, 'unreachable');
    }
  }
}
