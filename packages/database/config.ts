import type { PoolConfig } from 'pg';

export interface DatabaseLimits {
  /** How long a write waits for its turn before the caller is told that the server is busy. */
  acquireConnectionTimeout: number;
  /** How long PostgreSQL may take to answer before its connection is given up. */
  statementTimeout: number;
  /** How long a transaction may go without a statement before it is rolled back. */
  idleTransactionTimeout: number;
  /** A query of content that takes this long is logged. */
  slowQueryThreshold: number;
  /** With this many waiting, new requests are turned away. */
  maxWaitingWrites: number;
  maxWaitingReads: number;
}

/** The `connection` object of `config/database`, as Strapi spells it. */
export interface DatabaseConfig extends Partial<DatabaseLimits> {
  client: string;
  connection: string | (PoolConfig & { filename?: string; schema?: string });
  pool?: { min?: number; max?: number };
  /** Set it to false behind a pooler that does not track prepared statements. */
  preparedStatements?: boolean;
}

const DEFAULTS: DatabaseLimits = {
  acquireConnectionTimeout: 30_000,
  statementTimeout: 30_000,
  idleTransactionTimeout: 60_000,
  slowQueryThreshold: 500,
  maxWaitingWrites: 500,
  maxWaitingReads: 2000,
};
const LARGEST = 1_000_000_000;

export function limitsOf(config: DatabaseConfig): DatabaseLimits {
  const limits = { ...DEFAULTS };
  for (const name of Object.keys(limits) as (keyof DatabaseLimits)[]) {
    const value = (limits[name] = Number(config[name] ?? limits[name]));
    if (!Number.isInteger(value) || value < 1 || value > LARGEST)
      throw new Error(`config/database: ${name} must be a whole number from 1 to ${LARGEST}.`);
  }
  return limits;
}
