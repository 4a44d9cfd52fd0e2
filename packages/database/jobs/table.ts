import type { Migration } from '../migrations.ts';
import { errors, MEGABYTE } from '../../utils/index.ts';
import type { Job, JobProgress, JobState, JobSummary } from './types.ts';

const MAX_VALUE_LENGTH = 128 * MEGABYTE;
const MAX_TEXT_LENGTH = 2000;

export const migrations: Migration[] = [
  async (_knex, db) => {
    // `queue` is a job's name and its group, with a space between them. Any node may claim a job from `due_at` on, so
    // that is also the end of a running job's lease. A finished job has no `due_at`, and is removed at `expires_at`.
    const statements = [
      `create table mortise_jobs (
        id ${db.dialect.serialKey}, queue text not null, key text, title text, state text not null default 'waiting',
        due_at bigint, expires_at bigint, created_at bigint not null, updated_at bigint, claim text,
        attempts integer not null default 0, failures integer not null default 0, stalls integer not null default 0,
        progress text, error text, input text not null, checkpoint text, output text)`,
      'create index mortise_jobs_due on mortise_jobs (queue, due_at, id) where due_at is not null',
      'create index mortise_jobs_finished on mortise_jobs (queue, id) where due_at is null',
      'create index mortise_jobs_key on mortise_jobs (key) where key is not null',
    ];
    for (const sql of statements) await db.write(sql);
  },
];

export interface JobRow {
  id: number;
  queue: string;
  key: string | null;
  title: string | null;
  state: JobState;
  due_at: number | null;
  created_at: number;
  updated_at: number | null;
  claim: string;
  attempts: number;
  failures: number;
  /** This counts how often the job's node has died since the last checkpoint. */
  stalls: number;
  progress: string | null;
  error: string | null;
  input: string;
  checkpoint: string | null;
  output: string | null;
}

export const SUMMARY_COLUMNS =
  'id, queue, key, title, state, due_at, created_at, updated_at, attempts, progress, error';

export const queueOf = (name: string, group: string = ''): string => `${name} ${group}`;
export const nameOf = (queue: string): string => queue.slice(0, queue.indexOf(' '));
export const groupOf = (queue: string): string => queue.slice(queue.indexOf(' ') + 1);

/** Gives a common table `queues`, which takes one step in an index for each queue, however many jobs it has. */
export const distinctQueues = (which: 'due_at is null' | 'due_at is not null'): string =>
  `with recursive queues (queue) as (
     select min(queue) from mortise_jobs where ${which}
     union all select (select min(j.queue) from mortise_jobs j where ${which} and j.queue > queues.queue)
     from queues where queue is not null)`;

export function toJson(value: unknown, what: string): string {
  const json = JSON.stringify(value) ?? 'null';
  if (json.length <= MAX_VALUE_LENGTH) return json;
  throw new errors.PayloadTooLargeError(`A job's ${what} is over 128 MB. Store the data elsewhere, and pass its id.`);
}

/** PostgreSQL cannot store a NUL character. */
export const toShortText = (text: string): string => text.slice(0, MAX_TEXT_LENGTH).replaceAll('\0', '');

const isoOf = (time: number): string => new Date(time).toISOString();

export const toSummary = (row: JobRow): JobSummary => ({
  id: row.id,
  name: nameOf(row.queue),
  group: groupOf(row.queue),
  key: row.key,
  title: row.title,
  state: row.state,
  attempts: row.attempts,
  progress: JSON.parse(row.progress ?? 'null') as JobProgress | null,
  error: row.error,
  runAt: row.state === 'waiting' ? isoOf(row.due_at!) : null,
  createdAt: isoOf(row.created_at),
  updatedAt: isoOf(row.updated_at ?? row.created_at),
});

export const toJob = (row: JobRow): Job => ({
  input: JSON.parse(row.input),
  output: JSON.parse(row.output ?? 'null'),
  ...toSummary(row),
});
