import pg from 'pg';
import {
  resolveConnection,
  runAfterCreate,
  wholeNumber,
  type ConnectionSettings,
  type DatabaseConfig,
} from '../config.ts';
import { quoteName } from '../dialect.ts';
import type { Statement, DriverContext, Release } from '../driver.ts';
import { FORMATS_TABLE } from '../migrations.ts';
import { parserFor } from './values.ts';

const KEEP_ALIVE_AFTER_MS = 10_000;
const IDLE_CONNECTION_MS = 300_000;
const SESSION_INFO = `select pg_backend_pid() as pid, current_schema() as schema,
  exists (select from pg_tables where schemaname = current_schema() and tablename = '${FORMATS_TABLE}') as "hasTables"`;

interface SessionInfo {
  pid: number;
  schema: string | null;
  hasTables: boolean;
}

/** Builds one statement that changes settings, for the session or until the transaction ends. */
export function setConfig(settings: Record<string, string | number | undefined>, isLocal: boolean): Statement {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const calls = given.map(([name, value]) => `set_config('${name}', ${pg.escapeLiteral(String(value))}, ${isLocal})`);
  return { sql: `select ${calls.join(', ')}`, params: [], reusable: true };
}

/** Makes connections as `config/database` describes them. */
export class Connector {
  /** A pooler may run each transaction on another backend, so nothing can be set or prepared for the session. */
  isPooled = false;
  readonly #config: DatabaseConfig;
  readonly #context: DriverContext;
  readonly #schemas: string[];
  #settings: ConnectionSettings;
  #renewal: Promise<void> | undefined;

  constructor(config: DatabaseConfig, settings: ConnectionSettings, context: DriverContext) {
    this.#config = config;
    this.#settings = settings;
    this.#context = context;
    // Strapi's template names "public" by default, which must not undo a search path that the URL or the role sets.
    const { schema } = settings;
    this.#schemas = [...new Set([schema && schema !== 'public' ? schema : [], config.searchPath ?? []].flat())];
  }

  get #searchPath(): string | undefined {
    return this.#schemas.map(quoteName).join(', ') || undefined;
  }

  /** The search path that each transaction must set for itself, if any. */
  get localSearchPath(): string | undefined {
    return this.isPooled ? this.#searchPath : undefined;
  }

  /** Finds out whether there is a pooler, and refuses to start if tables would be made in the wrong schema. */
  async inspect(): Promise<void> {
    const client = await this.#connectClient().catch((error: Error) => {
      if (!error.message.includes('unsupported startup parameter')) throw error;
      const advice =
        'Remove it from the connection and its URL. Use connection.schema for a search path, and ' +
        '"alter role … set" for other settings.';
      throw new Error(`config/database: the connection pooler refused a setting (${error.message}). ${advice}`);
    });
    try {
      const locate = async (): Promise<SessionInfo> => (await client.query<SessionInfo>(SESSION_INFO)).rows[0]!;
      const before = await locate();
      // A pooler announces a process id of its own making.
      const announced = (client as pg.Client & { processID: number }).processID;
      this.isPooled = before.pid !== announced || this.#config.preparedStatements === false;
      if (this.isPooled && this.#config.pool?.afterCreate)
        this.#context.log.warn(
          'config/database: behind a pooler in transaction mode, what pool.afterCreate sets reaches only some ' +
            'statements. Use "alter role … set" for settings.',
        );
      await this.#setUp(client);
      await client.query('begin');
      if (this.localSearchPath) await client.query(setConfig({ search_path: this.localSearchPath }, true).sql);
      const after = await locate();
      await client.query('rollback');
      this.#checkSchema(before, after);
    } finally {
      await client.end();
    }
  }

  /** Opens a connection outside the pools, which the caller must end. */
  async connect(): Promise<pg.Client> {
    const client = await this.#connectClient();
    await this.#setUp(client).catch((error: unknown) => client.end().then(() => Promise.reject(error)));
    return client;
  }

  createPool(max: number, idleMs: number = IDLE_CONNECTION_MS): pg.Pool {
    const { idleTimeoutMillis, maxConnectionLifetimeMillis: lifetime } = this.#config.pool ?? {};
    const clientConfig = (): pg.ClientConfig => this.#clientConfig();
    const { log, limits } = this.#context;
    return (
      new pg.Pool({
        max,
        connectionTimeoutMillis: this.#settings.connectionTimeoutMillis ?? limits.acquireConnectionTimeout,
        idleTimeoutMillis: wholeNumber('pool.idleTimeoutMillis', idleTimeoutMillis || idleMs),
        maxLifetimeSeconds: lifetime ? wholeNumber('pool.maxConnectionLifetimeMillis', lifetime) / 1000 : 0,
        // The pool would give every client the settings that it was created with, and those may have expired.
        Client: class extends pg.Client {
          constructor() {
            super(clientConfig());
          }
        },
        // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, though its types do not say so.
        onConnect: (client) => this.#setUp(client),
      })
        .on('connect', (client) => client.on('error', (error) => log.warn(`PostgreSQL connection: ${error.message}`)))
        // The client's own listener has logged it, and the pool has dropped the connection.
        .on('error', () => {})
    );
  }

  acquire(pool: pg.Pool): Promise<pg.PoolClient> {
    const mayConnect = pool.idleCount <= pool.waitingCount;
    return mayConnect && this.#settings.expirationChecker ? this.#renew().then(() => pool.connect()) : pool.connect();
  }

  async #renew(): Promise<void> {
    if (!this.#renewal && this.#settings.expirationChecker?.())
      this.#renewal = resolveConnection(this.#config)
        .then((settings) => void (this.#settings = settings))
        .finally(() => (this.#renewal = undefined));
    await this.#renewal;
  }

  #clientConfig(): pg.ClientConfig {
    return {
      application_name: 'mortise',
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER_MS,
      connectionTimeoutMillis: this.#context.limits.acquireConnectionTimeout,
      ...this.#settings,
      // knex hides the password of a config that it has seen from enumeration.
      password: this.#settings.password,
      types: { getTypeParser: parserFor },
    };
  }

  async #connectClient(): Promise<pg.Client> {
    await this.#renew();
    // A connection that breaks fails its next statement, which is where the caller learns of it.
    const client = new pg.Client(this.#clientConfig()).on('error', () => {});
    await client.connect();
    return client;
  }

  /** A statement sets the search path, because a start-up option would lose to one in the URL. */
  async #setUp(client: pg.ClientBase): Promise<void> {
    if (this.#searchPath && !this.isPooled) await client.query(setConfig({ search_path: this.#searchPath }, false).sql);
    await runAfterCreate(this.#config, client);
  }

  #checkSchema(before: SessionInfo, after: SessionInfo): void {
    const [wanted] = this.#schemas;
    if (!after.schema || (wanted && wanted !== '$user' && after.schema !== wanted))
      throw new Error(
        `config/database: the schema ${wanted ? `"${wanted}"` : 'in the search path'} does not exist, or this user ` +
          'may not use it, or pool.afterCreate chooses another. Run "create schema", or correct the setting.',
      );
    // Version 0.1.0 honoured only `schema`, and only beside a URL without options. Otherwise it used the default schema.
    const { schema = 'public', connectionString = '' } = this.#settings;
    const wasHonoured = schema !== 'public' && !/[?&]options=/.test(connectionString);
    if (!wasHonoured && before.hasTables && !after.hasTables)
      throw new Error(
        `config/database chooses the schema "${after.schema}", which has no Mortise tables, while "${before.schema}" ` +
          `has them. To keep that content, choose "${before.schema}". To start an empty site in "${after.schema}", ` +
          `add "-c search_path=${after.schema}" to the connection's options.`,
      );
  }
}

const HEARTBEAT_MS = 10_000;
/** Frees the lock of a machine that vanished without closing its connection. */
const SILENCE_MS = 120_000;
const TRY_LOCK = `select pg_try_advisory_xact_lock(hashtextextended(concat('mortise:start:', current_schema()), 0)) as taken`;

/**
 * The lock belongs to an empty transaction on a connection of its own. A pooler keeps a transaction on one backend,
 * and a holder that is killed loses its connection, and the lock with it.
 */
export async function tryStartLock(connector: Connector): Promise<Release | undefined> {
  const client = await connector.connect();
  const heartbeat = setInterval(() => void client.query('select 1').catch(() => {}), HEARTBEAT_MS).unref();
  const release = async (): Promise<void> => {
    clearInterval(heartbeat);
    await client.query('rollback').catch(() => {});
    await client.end();
  };
  try {
    const settings = { idle_in_transaction_session_timeout: SILENCE_MS, search_path: connector.localSearchPath };
    await client.query(`begin; ${setConfig(settings, true).sql}`);
    if ((await client.query<{ taken: boolean }>(TRY_LOCK)).rows[0]?.taken) return release;
  } catch (error) {
    clearInterval(heartbeat);
    await client.end();
    throw error;
  }
  await release();
  return undefined;
}
