import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import { groupOf, queueOf } from './table.ts';

export interface BatchedJob {
  id: number;
  group: string;
  /** This is the id of the row that the job is about. */
  input: number;
}

type Row = { id: number; queue: string; input: string };

const toBatched = ({ id, queue, input }: Row): BatchedJob => ({ id, group: groupOf(queue), input: Number(input) });
// Every such job is due at the time 0, so the index of due jobs has them in the order of their ids.
const INSERT = 'insert into mortise_jobs (queue, state, due_at, created_at, input)';

/**
 * Handles jobs that are too small to claim one by one, such as indexing a row. Whoever needs their work done, on any
 * node, removes them in the transaction that does it. So they need no lease, and nobody waits for a node that has died.
 */
export class Batches {
  readonly #db: Database;
  readonly #name: string;

  constructor(db: Database, name: string) {
    this.#db = db;
    this.#name = name;
  }

  /** Joins the caller's transaction, and adds no round trip to it. */
  add(group: string, input: number): void {
    this.#db.queue(`${INSERT} values (?, 'batched', 0, 0, ?)`, [queueOf(this.#name, group), String(input)]);
  }

  /** Adds a job for each `id` that a query gives. */
  addAll(group: string, query: string, params: SqlValue[] = []): void {
    this.#db.queue(`${INSERT} select ?, 'batched', 0, 0, cast(id as text) from (${query}) ids order by id`, [
      queueOf(this.#name, group),
      ...params,
    ]);
  }

  clear(group: string): void {
    this.#db.queue('delete from mortise_jobs where queue = ? and due_at = 0', [queueOf(this.#name, group)]);
  }

  /** Gives the id of the newest job in each of these groups that has any. */
  async newest(groups: readonly string[]): Promise<Map<string, number>> {
    const { dialect } = this.#db;
    const list = dialect.name === 'postgres' ? 'unnest(cast(? as text[])) as queues (value)' : 'json_each(?) as queues';
    const rows = await this.#db.select<{ queue: string; id: number | null }>(
      `select value as queue, (select j.id from mortise_jobs j where j.queue = queues.value and j.due_at is not null
         order by j.due_at desc, j.id desc limit 1) as id from ${list}`,
      [dialect.list(groups.map((group) => queueOf(this.#name, group)))],
    );
    return new Map(rows.flatMap(({ queue, id }) => (id === null ? [] : [[groupOf(queue), id]])));
  }

  /** Reads a group's oldest jobs, up to an id. */
  async peek(group: string, last: number, limit: number): Promise<BatchedJob[]> {
    const params: SqlValue[] = [queueOf(this.#name, group), last, limit];
    const sql =
      'select id, queue, input from mortise_jobs where queue = ? and due_at = 0 and id <= ? order by due_at, id limit ?';
    return (await this.#db.select<Row>(sql, params)).map(toBatched);
  }

  /** Removes these jobs in the caller's transaction, and gives those that nobody else has taken. */
  async take(jobs: readonly BatchedJob[]): Promise<BatchedJob[]> {
    const { dialect } = this.#db;
    const sql = `delete from mortise_jobs where ${dialect.inList('id')} returning id, queue, input`;
    return (await this.#db.write<Row>(sql, [dialect.list(jobs.map(({ id }) => id))])).map(toBatched);
  }
}
