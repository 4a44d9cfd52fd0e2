import { LRUCache } from 'lru-cache';
import pg from 'pg';
import type { QueryResult, Statement } from '../driver.ts';
import { outageKindOf, type OutageReporter } from '../errors.ts';
import { PipelinedBatch, type Pending, type Prepared, type PreparedStatements } from './pipelined-batch.ts';

/** Each costs memory in the connection's backend. */
const PREPARED_STATEMENTS = 300;
const LARGEST_BATCH = 200;
const CANCEL_WITHIN_MS = 5000;
const READ_ONLY = '25006';
const CANCELLED = '57014';
const UNKNOWN_STATEMENT = '26000';
const POOLER_ADVICE =
  'The database has lost a prepared statement, as happens behind a pooler that does not track them. ' +
  'Set preparedStatements: false beside "client" in config/database.';

/** A read took too long for a shared connection, and should be run again on one of its own. */
export class SharedReadTimeout extends Error {}

export interface SessionSettings {
  prepares: boolean;
  statementTimeout: number;
  outages: OutageReporter;
  /** The connection serves the reads of many callers, and its server cancels any that take long. */
  isShared?: boolean;
  /** This runs ahead of each batch, in the same implicit transaction. */
  prelude?: Statement;
}

/** pg leaves these members out of its types, so package.json pins its version. */
type Backend = pg.Client & { processID: number; secretKey: number };
type Canceller = pg.Connection & {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
};

/** Closing a connection does not stop its statement, which takes a request on another. */
function cancel({ host, port, processID, secretKey }: Backend): void {
  const connection = new pg.Connection() as Canceller;
  connection.on('error', () => {}).on('connect', () => connection.cancel(processID, secretKey));
  if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
  else connection.connect(port, host);
  setTimeout(() => connection.stream.destroy(), CANCEL_WITHIN_MS).unref();
}

/** Runs one connection's statements in order, and sends those that pile up together. */
export class Session {
  /** After a failover the old primary refuses writes, and only a new connection finds the new one. */
  hasRefusedWrite = false;
  readonly #client: Backend;
  readonly #settings: SessionSettings;
  readonly #statements: PreparedStatements;
  #waiting: Pending[] = [];
  #busy = false;
  #refusal: { error: unknown } | undefined;

  constructor(client: pg.ClientBase, settings: SessionSettings) {
    const stale: string[] = [];
    const dispose = ({ name }: Prepared): void => void stale.push(name);
    const known = settings.prepares ? new LRUCache<string, Prepared>({ max: PREPARED_STATEMENTS, dispose }) : undefined;
    this.#client = client as Backend;
    this.#settings = settings;
    this.#statements = { known, stale };
  }

  run(statement: Statement): Promise<QueryResult> {
    return new Promise((resolve, reject) =>
      this.#add({ statement, resolve, reject: (error) => reject(this.#explain(error)) }),
    );
  }

  /** Queues a set-up statement. If it fails, so do all later ones, which would otherwise run outside a transaction. */
  begin(statement: Statement): void {
    this.#add({ statement, resolve: () => {}, reject: (error) => this.#refuse(error) });
  }

  /** Takes back the waiting copies of a read that proved slow, since each would hold up the connection as long. */
  evict(sql: string): void {
    const copies = this.#waiting.filter(({ statement }) => statement.sql === sql);
    this.#waiting = this.#waiting.filter(({ statement }) => statement.sql !== sql);
    for (const request of copies) request.reject({ code: CANCELLED });
  }

  /** Stops the running statement and refuses all later ones. The connection is not fit for use after that. */
  abort(error: unknown): void {
    this.#refusal = { error };
    cancel(this.#client);
  }

  #explain(error: unknown): unknown {
    if (this.#refusal) return this.#refusal.error;
    const { code } = error as { code?: string };
    if (code === CANCELLED && this.#settings.isShared) return new SharedReadTimeout();
    if (code === UNKNOWN_STATEMENT) return new Error(POOLER_ADVICE, { cause: error });
    if (code === READ_ONLY) this.hasRefusedWrite = true;
    const explained = this.#settings.outages.explain(error);
    if (outageKindOf(error) === 'lost') this.#abandon(explained);
    return explained;
  }

  #refuse(cause: unknown): void {
    const error = this.#explain(cause);
    // A shared connection is replaced only once it has closed.
    if (this.#settings.isShared) this.#abandon(error);
    else this.#refusal = { error };
  }

  #abandon(error: unknown): void {
    this.#refusal = { error };
    this.#client.connection.stream.destroy();
  }

  readonly #giveUp = (): void => {
    const { outages, statementTimeout } = this.#settings;
    if (this.#refusal) return this.#abandon(this.#refusal.error);
    cancel(this.#client);
    this.#abandon(
      outages.explain(new Error(`No answer within the statementTimeout of ${statementTimeout} ms`), 'slow'),
    );
  };

  #add(request: Pending): void {
    this.#waiting.push(request);
    if (!this.#busy) this.#sendSoon();
  }

  #sendSoon(): void {
    this.#busy = this.#waiting.length > 0;
    if (this.#busy) setImmediate(() => this.#send());
  }

  #send(): void {
    if (this.#refusal) {
      for (const request of this.#waiting.splice(0)) request.reject(this.#refusal.error);
      return this.#sendSoon();
    }
    if (this.#waiting.length === 0) return this.#sendSoon();
    const { outages, statementTimeout, prelude } = this.#settings;
    const timer = outages.isServing ? setTimeout(this.#giveUp, statementTimeout) : undefined;
    const done = (skipped: Pending[]): void => {
      clearTimeout(timer);
      if (skipped.length > 0) this.#waiting = [...skipped, ...this.#waiting];
      this.#sendSoon();
    };
    let count = 0;
    while (count < LARGEST_BATCH && this.#waiting[count]?.statement.reusable) count++;
    if (count > 0) {
      const requests = this.#waiting.splice(0, count);
      if (prelude) requests.unshift({ statement: prelude, resolve: () => {}, reject: (error) => this.#refuse(error) });
      return void this.#client.query(new PipelinedBatch(requests, this.#statements, done));
    }
    // What comes through knex may be several statements, or have values that only pg knows how to send.
    const request = this.#waiting.shift()!;
    this.#client
      .query(request.statement.sql, request.statement.params as unknown[])
      .then(({ rows, rowCount, command }) => request.resolve({ rows, changes: rowCount ?? 0, command }))
      .catch((error: unknown) => request.reject(error))
      .finally(() => done([]));
  }
}
