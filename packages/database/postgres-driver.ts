import pg from 'pg';
import { remember } from '../utils/index.ts';
import type { DatabaseConfig } from './config.ts';
import { quoteName } from './dialect.ts';
import {
  control,
  type Driver,
  type Outcome,
  type Release,
  type Statement,
  type Surroundings,
  type Writer,
} from './driver.ts';
import { tryStartLock } from './postgres-lock.ts';
import { Session, type SessionSettings } from './postgres-session.ts';
import { parserFor } from './postgres-values.ts';

const DEFAULT_CONNECTIONS = 10;
const READER_SHARE = 0.3;
const KEEP_ALIVE_AFTER_MS = 10_000;

interface Lane {
  client: Promise<pg.PoolClient> | undefined;
  /** Set while `client` is connected. */
  session?: Session;
  inFlight: number;
}

/** Transactions take a connection each. Reads share a few, in batches, so writers can never starve them. */
export class PostgresDriver implements Driver {
  readonly waiting = { writes: 0, reads: 0 };
  readonly #writers: pg.Pool;
  readonly #readers: pg.Pool;
  readonly #lanes: Lane[];
  readonly #sessions = new WeakMap<pg.PoolClient, Session>();
  readonly #connection: pg.ClientConfig;
  readonly #settings: SessionSettings;
  readonly #limitIdling: Statement;
  #laneOfThisTurn: Lane | undefined;

  constructor(config: DatabaseConfig, { limits, outages, log }: Surroundings) {
    const { schema, ...connection } =
      typeof config.connection === 'string' ? { connectionString: config.connection, schema: '' } : config.connection;
    const total = config.pool?.max ?? DEFAULT_CONNECTIONS;
    const readers = Math.max(1, Math.floor(total * READER_SHARE));
    const searchPath = schema && schema !== 'public' ? `-c search_path=${quoteName(schema)}` : '';
    this.#connection = {
      application_name: 'mortise',
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER_MS,
      connectionTimeoutMillis: limits.acquireConnectionTimeout,
      ...connection,
      options: `${connection.options ?? ''} ${searchPath}`.trim() || undefined,
      types: { getTypeParser: parserFor },
    };
    const openPool = (max: number): pg.Pool =>
      new pg.Pool({ idleTimeoutMillis: 300_000, ...this.#connection, max })
        .on('connect', (client) => client.on('error', (error) => log.warn(`PostgreSQL connection: ${error.message}`)))
        // The client's own listener has logged it, and the pool has dropped the connection.
        .on('error', () => {});
    this.#settings = {
      prepares: config.preparedStatements !== false,
      statementTimeout: limits.statementTimeout,
      outages,
    };
    // A node that is frozen or cut off cannot end its own transactions, whose locks would hold up every other node.
    this.#limitIdling = control(`set local idle_in_transaction_session_timeout = ${2 * limits.idleTransactionTimeout}`);
    this.#readers = openPool(readers);
    this.#writers = openPool(Math.max(1, total - readers));
    this.#lanes = Array.from({ length: readers }, () => ({ client: undefined, inFlight: 0 }));
  }

  async read(statement: Statement): Promise<Outcome> {
    const lane = this.#pickLane();
    lane.inFlight++;
    this.waiting.reads++;
    try {
      return await (lane.session ?? this.#sessionOf(await (lane.client ??= this.#connectLane(lane)))).run(statement);
    } finally {
      lane.inFlight--;
      this.waiting.reads--;
    }
  }

  begin(): Promise<Writer> {
    return this.#open(control('begin'), ...(this.#settings.outages.isServing ? [this.#limitIdling] : []));
  }

  beginSnapshot(): Promise<Writer> {
    return this.#open(control('begin isolation level repeatable read, read only'));
  }

  tryStartLock(): Promise<Release | undefined> {
    return tryStartLock(this.#connection);
  }

  async close(): Promise<void> {
    for (const lane of this.#lanes) {
      const client = await lane.client?.catch(() => undefined);
      lane.client = lane.session = undefined;
      client?.release();
    }
    await Promise.all([this.#readers.end(), this.#writers.end()]);
  }

  async #open(...opening: Statement[]): Promise<Writer> {
    let client: pg.PoolClient;
    this.waiting.writes++;
    try {
      client = await this.#writers.connect();
    } catch (error) {
      throw this.#settings.outages.explain(error, 'unreachable');
    } finally {
      this.waiting.writes--;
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
    return {
      guardsCommit: true,
      run: (statement) => session.run(statement),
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

  #sessionOf(client: pg.PoolClient): Session {
    return remember(this.#sessions, client, () => new Session(client, this.#settings));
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
      const client = await this.#readers.connect();
      lane.session = this.#sessionOf(client);
      // Compiling a large generated query takes far longer than running it. A pooler's connections are not ours to set.
      if (this.#settings.prepares) lane.session.begin(control('set jit = off'));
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
