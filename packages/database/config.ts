import { resolve as resolvePath } from 'node:path';
import type { ClientConfig } from 'pg';
import type { Logger } from '../utils/index.ts';

export interface DatabaseLimits {
  /** How long a write waits for its turn before the caller is told that the server is busy. */
  acquireConnectionTimeout: number;
  /** How long a read, or any statement on PostgreSQL, may take before it is stopped. */
  statementTimeout: number;
  /** How long a query inside a write may keep the main thread on SQLite, where it can run nowhere else. */
  transactionReadTimeout: number;
  /** How long a transaction may go without a statement before it is rolled back. */
  idleTransactionTimeout: number;
  /** A query of content that takes this long is logged. */
  slowQueryThreshold: number;
  /** With this many waiting, new requests are turned away. */
  maxWaitingWrites: number;
  maxWaitingReads: number;
}

/** This is an intersection because an app may lack pg's types, and an interface would then refuse all of pg's keys. */
export type ConnectionSettings = ClientConfig & {
  filename?: string;
  schema?: string;
  /** When this gives true, the `connection` function is called again for the next connection. */
  expirationChecker?: (() => boolean) | null;
};

type Connection = string | ConnectionSettings;

export interface PoolSettings {
  min?: number;
  max?: number;
  idleTimeoutMillis?: number;
  acquireTimeoutMillis?: number;
  maxConnectionLifetimeMillis?: number;
  /** Gets each new connection: a client of pg, or a database of better-sqlite3. */
  afterCreate?(this: void, connection: unknown, done: (error?: unknown, connection?: unknown) => void): unknown;
}

/** The `connection` object of `config/database`, as Strapi spells it. */
export interface DatabaseConfig extends Partial<DatabaseLimits> {
  client: string;
  connection: Connection | (() => Connection | Promise<Connection>);
  pool?: PoolSettings;
  searchPath?: string | string[];
  /** By default statements are prepared, except behind a pooler. */
  preparedStatements?: boolean;
}

const DEFAULTS: DatabaseLimits = {
  acquireConnectionTimeout: 30_000,
  statementTimeout: 30_000,
  transactionReadTimeout: 150,
  idleTransactionTimeout: 60_000,
  slowQueryThreshold: 500,
  maxWaitingWrites: 500,
  maxWaitingReads: 2000,
};
const LARGEST = 1_000_000_000;

const KEYS = ['client', 'connection', 'pool', 'searchPath', 'preparedStatements', 'useNullAsDefault'];
const POOL_KEYS = 'min max idleTimeoutMillis acquireTimeoutMillis maxConnectionLifetimeMillis afterCreate'.split(' ');
/** Ignoring these would send an app's statements to another database, or change their results. */
const REFUSED: Record<string, string> = {
  connectionPool: 'Give the settings of that pool as "connection" and "pool".',
  wrapIdentifier: 'Remove it, and name tables and columns in your queries as the database does.',
  postProcessResponse: 'Remove it, and convert the results where you make the query.',
  schema: 'Move it into the inner "connection", beside the host or the connectionString.',
  ssl: 'Move it into the inner "connection", beside the host or the connectionString.',
};

export function wholeNumber(name: string, given: unknown): number {
  const value = Number(given);
  if (!Number.isInteger(value) || value < 1 || value > LARGEST)
    throw new Error(`config/database: ${name} must be a whole number from 1 to ${LARGEST}.`);
  return value;
}

export function limitsOf(config: DatabaseConfig): DatabaseLimits {
  const limits = { ...DEFAULTS };
  for (const name of Object.keys(limits) as (keyof DatabaseLimits)[])
    limits[name] = wholeNumber(name, config[name] ?? limits[name]);
  // As in knex, the shorter of the two holds.
  if (config.pool?.acquireTimeoutMillis) {
    const ofPool = wholeNumber('pool.acquireTimeoutMillis', config.pool.acquireTimeoutMillis);
    limits.acquireConnectionTimeout = Math.min(ofPool, config.acquireConnectionTimeout ?? ofPool);
  }
  return limits;
}

const keysInUse = (settings: object = {}): string[] =>
  Object.entries(settings).flatMap(([key, value]) => (value ? key : []));

/** Refuses the settings of knex that Mortise cannot do without, and warns of any other that has no effect. */
export function checkSettings(config: DatabaseConfig, log: Logger): void {
  const unknown = keysInUse(config).filter((key) => !KEYS.includes(key) && !(key in DEFAULTS));
  const refused = unknown.find((key) => key in REFUSED);
  if (refused) throw new Error(`config/database: "${refused}" is not supported beside "client". ${REFUSED[refused]}`);
  const unknownInPool = keysInUse(config.pool ?? {}).filter((key) => !POOL_KEYS.includes(key));
  const ignored = [...unknown, ...unknownInPool.map((key) => `pool.${key}`)];
  if (ignored.length > 0) log.warn(`config/database: these settings have no effect in Mortise: ${ignored.join(', ')}`);
}

/** Calls `connection` if it is a function. A string is PostgreSQL's URL or SQLite's file. */
export async function resolveConnection({ connection }: DatabaseConfig): Promise<ConnectionSettings> {
  const given = typeof connection === 'function' ? await connection() : connection;
  if (typeof given === 'string') return { connectionString: given, filename: given };
  if (!given || typeof given !== 'object')
    throw new Error('config/database: "connection" must be a string, an object, or a function that returns one.');
  return given;
}

/** Gives the path of SQLite's file, or undefined on PostgreSQL. It refuses any other client. */
export async function sqliteFileOf(config: DatabaseConfig, appDir: string): Promise<string | undefined> {
  if (['postgres', 'postgresql', 'pg'].includes(config.client)) return undefined;
  if (!['sqlite', 'sqlite3', 'better-sqlite3'].includes(config.client))
    throw new Error(`config/database: the client "${config.client}" is not supported. Use "sqlite" or "postgres".`);
  const { filename, options } = await resolveConnection(config);
  if (options && Object.values(options).some(Boolean))
    throw new Error('config/database: connection.options is not supported on SQLite. Remove it.');
  if (filename && filename !== ':memory:') return resolvePath(appDir, filename);
  throw new Error('config/database: SQLite needs a file. Set connection.connection.filename, such as ".tmp/data.db".');
}

/** knex waits for `done`. A hook that does not take it is waited for as a promise. */
export function runAfterCreate(config: DatabaseConfig, connection: unknown): Promise<void> {
  const afterCreate = config.pool?.afterCreate;
  if (!afterCreate) return Promise.resolve();
  const { acquireConnectionTimeout } = limitsOf(config);
  let timer: NodeJS.Timeout;
  return new Promise<void>((resolve, reject) => {
    timer = setTimeout(reject, acquireConnectionTimeout, new Error('It did not call done() in time.'));
    const result = afterCreate(connection, (error) => (error ? reject(error) : resolve()));
    Promise.resolve(result).then(() => afterCreate.length < 2 && resolve(), reject);
  })
    .catch((cause: Error) => {
      throw new Error(`config/database: pool.afterCreate failed. ${cause.message}`, { cause });
    })
    .finally(() => clearTimeout(timer));
}
