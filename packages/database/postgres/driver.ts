import type pg from 'pg';
import { remember } from '../../utils/index.ts';
import { resolveConnection, wholeNumber, type DatabaseConfig } from '../config.ts';
import {
  control,
  type Driver,
  type Outcome,
  type Release,
  type Statement,
  type Surroundings,
  type Writer,
} from '../driver.ts';
import { Connector, setConfig } from './connector.ts';
import { tryStartLock } from './start-lock.ts';
import { Session, TooSlowToShare, type SessionSettings } from './session.ts';
import { SlowReads, type RunningRead } from '../slow-reads.ts';

const DEFAULT_CONNECTIONS = 10;
const READER_SHARE = 0.3;
/** How long a read may hold up those that share its connection. */
const SHARED_READ_MS = 50;
const SLOW_READERS = 3;
const SLOW_READER_IDLE_MS = 10_000;

interface Lane {
  client: Promise<pg.PoolClient> | undefined;
  /** Set while `client` is connected. */
  session?: Session;
  inFlight: number;
}

/**
 * Transactions take a connection each. Reads share a few, in batches, so writers can never starve them. A read that
 * proves slow there is cancelled, and run again on a connection of its own.
 */
export class PostgresDriver implements Driver {
  readonly #connector: Connector;
  readonly #writers: pg.Pool;
  readonly #readers: pg.Pool;
  /** A transaction may be waiting for a slow read, so those cannot take their connections from the writers. */
  readonly #slowReaders: pg.Pool;
  readonly #lanes: Lane[];
  readonly #slowReads: SlowReads;
  readonly #sessions = new WeakMap<pg.PoolClient, Session>();
  readonly #settings: SessionSettings;
  readonly #limitIdling: Statement;
  readonly #setSearchPath: Statement[];
  #laneOfThisTurn: Lane | undefined;
  #waitingWrites = 0;

  static async open(config: DatabaseConfig, surroundings: Surroundings): Promise<PostgresDriver> {
    const connector = new Connector(config, await resolveConnection(config), surroundings);
    await connector.inspect();
    return new PostgresDriver(config, connector, surroundings);
  }

  constructor(config: DatabaseConfig, connector: Connector, surroundings: Surroundings) {
    const { limits, outages } = surroundings;
    const total = wholeNumber('pool.max', config.pool?.max ?? DEFAULT_CONNECTIONS);
    const readers = Math.max(1, Math.floor(total * READER_SHARE));
    this.#connector = connector;
    this.#settings = {
      prepares: config.preparedStatements ?? !connector.isPooled,
      statementTimeout: limits.statementTimeout,
      outages,
    };
    // A node that is frozen or cut off cannot end its own transactions, whose locks would hold up every other node.
    this.#limitIdling = control(`set local idle_in_transaction_session_timeout = ${2 * limits.idleTransactionTimeout}`);
    const { localSearchPath } = connector;
    this.#setSearchPath = localSearchPath ? [control(`set local search_path = ${localSearchPath}`)] : [];
    this.#readers = connector.createPool(readers);
    this.#writers = connector.createPool(Math.max(1, total - readers));
    this.#slowReaders = connector.createPool(SLOW_READERS, SLOW_READER_IDLE_MS);
    this.#lanes = Array.from({ length: readers }, () => ({ client: undefined, inFlight: 0 }));
    this.#slowReads = new SlowReads(SLOW_READERS, (statement) => this.#readAlone(statement), surroundings);
  }

  get waiting(): Driver['waiting'] {
    const reads = this.#lanes.reduce((sum, { inFlight }) => sum + inFlight, this.#slowReads.size);
    return { writes: this.#waitingWrites, reads };
  }

  async read(statement: Statement): Promise<Outcome> {
    // Behind a pooler, only a batch can carry the settings of a shared connection, and knex's statements join none.
    if (!statement.reusable && this.#connector.isPooled) return this.#slowReads.run(statement);
    const lane = this.#pickLane();
    lane.inFlight++;
    try {
      return await (lane.session ?? this.#sessionOf(await (lane.client ??= this.#connectLane(lane)))).run(statement);
    } catch (error) {
      if (!(error instanceof TooSlowToShare)) throw error;
      lane.session?.evict(statement.sql);
    } finally {
      lane.inFlight--;
    }
    return this.#slowReads.run(statement);
  }

  begin(): Promise<Writer> {
    return this.#open(
      this.#writers,
      control('begin'),
      ...(this.#settings.outages.isServing ? [this.#limitIdling] : []),
    );
  }

  beginSnapshot(): Promise<Writer> {
    return this.#open(this.#writers, control('begin isolation level repeatable read, read only'));
  }

  tryStartLock(): Promise<Release | undefined> {
    return tryStartLock(this.#connector);
  }

  async close(): Promise<void> {
    this.#slowReads.close();
    for (const lane of this.#lanes) {
      const client = await lane.client?.catch(() => undefined);
      lane.client = lane.session = undefined;
      client?.release();
    }
    await Promise.all([this.#readers.end(), this.#writers.end(), this.#slowReaders.end()]);
  }

  #readAlone(statement: Statement): RunningRead {
    const { outages, statementTimeout } = this.#settings;
    // The server's own limit stops the read even if this process dies, or its request to cancel is lost.
    const settings = { jit: 'off', statement_timeout: outages.isServing ? statementTimeout + 1000 : undefined };
    const opening = this.#open(this.#slowReaders, control('begin'), this.#limitIdling, setConfig(settings, true));
    let isOver = false;
    const outcome = opening.then(async (transaction) => {
      try {
        if (isOver) throw new Error('The read was stopped before it began.');
        const result = await transaction.run(statement).finally(() => (isOver = true));
        return transaction.commit().then(() => result);
      } catch (error) {
        await transaction.rollback();
        throw error;
      }
    });
    const stop = (): void => {
      if (!isOver) opening.then((transaction) => transaction.abort()).catch(() => {});
      isOver = true;
    };
    return { outcome, stop };
  }

  async #open(pool: pg.Pool, ...opening: Statement[]): Promise<Writer & { abort(): void }> {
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
    const end = async (sql: string): Promise<Outcome> => {
      let broken = true;
      try {
        const outcome = await session.run(control(sql));
        broken = session.hasRefusedWrite;
        return outcome;
      } finally {
        client.release(broken);
      }
    };
    for (const statement of opening) session.begin(statement);
    for (const statement of this.#setSearchPath) session.begin(statement);
    return {
      guardsCommit: true,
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

  #pickLane(): Lane {
    if (!this.#laneOfThisTurn) {
      this.#laneOfThisTurn = this.#lanes.reduce((best, lane) => (lane.inFlight < best.inFlight ? lane : best));
      setImmediate(() => (this.#laneOfThisTurn = undefined));
    }
    return this.#laneOfThisTurn;
  }

  async #connectLane(lane: Lane): Promise<pg.PoolClient> {
    try {
      const client = await this.#connector.acquire(this.#readers);
      const { isPooled, localSearchPath } = this.#connector;
      // Compiling a large generated query takes far longer than running it.
      const setUp = setConfig(
        { jit: 'off', statement_timeout: SHARED_READ_MS, search_path: localSearchPath },
        isPooled,
      );
      lane.session = this.#sessionOf(client, {
        ...this.#settings,
        isShared: true,
        prelude: isPooled ? setUp : undefined,
      });
      if (!isPooled) lane.session.begin(setUp);
      return client.once('error', (error: Error) => {
        if (!lane.client) return;
        lane.client = lane.session = undefined;
        client.release(error);
      });
    } catch (error) {
      lane.client = undefined;
      throw this.#settings.outages.explain(error, 'unreachable');
    }
  }
}
