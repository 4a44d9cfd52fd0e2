export const JOB_STATES = ['waiting', 'running', 'done', 'failed', 'cancelled'] as const;
export type JobState = (typeof JOB_STATES)[number];

export interface JobProgress {
  done: number;
  total?: number;
  message?: string;
}

/** A list gives jobs in this form, without their data, which may be large. */
export interface JobSummary {
  id: number;
  name: string;
  group: string;
  key: string | null;
  title: string | null;
  state: JobState;
  /** This counts how often the job has been started. */
  attempts: number;
  progress: JobProgress | null;
  /** This says why the last attempt failed. */
  error: string | null;
  /** A waiting job starts at this time. */
  runAt: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface Job<Input = unknown, Output = unknown> extends JobSummary {
  input: Input;
  output: Output | null;
}

/** A definition's `run` is given this for one attempt at a job. */
export interface RunningJob<Input = unknown, Checkpoint = unknown> {
  id: number;
  group: string;
  input: Input;
  attempt: number;
  /** If this attempt throws, the job has failed for good. */
  isLastAttempt: boolean;
  /** This is what an earlier attempt saved last. */
  checkpoint: Checkpoint | undefined;
  /** This aborts when the job is cancelled, when another node has taken it over, and when the server stops. */
  signal: AbortSignal;
  progress(this: void, done: number, total?: number, message?: string): void;
  /** Joins the caller's transaction, and throws if the job must not go on, so that the transaction rolls back. */
  saveCheckpoint(this: void, value: Checkpoint): Promise<void>;
}

export interface JobDefinition<Input = unknown, Checkpoint = unknown> {
  run(job: RunningJob<Input, Checkpoint>): unknown;
  /** The panel and the log call this kind of job by its title. */
  title?: string;
  /** These are the pauses before each further attempt, in milliseconds. */
  retryAfter?: readonly number[];
  /** One node runs at most this many jobs of each group at a time. */
  concurrency?: number;
  /** If this is false, a job whose node died fails instead of starting again. */
  resumes?: boolean;
  /** A finished job is kept for this long. */
  keepDays?: number;
  /** One job of this kind always exists, and runs again this many milliseconds after it ends. */
  every?: number;
  /** While this gives true, the jobs of that group go on waiting. */
  isPaused?(group: string): boolean | Promise<boolean>;
  /** This runs when an admin stops the job in the panel, in the same transaction. */
  onStop?(job: Job<Input>): unknown;
  /** Gives the input that a job keeps when a document that it mentions is erased, or undefined to stop the job. */
  onErase?(job: Job<Input>, documentId: string): Input | undefined;
}

/** A server calls this about once a second while batched jobs are waiting. */
export type BatchRunner = (signal: AbortSignal) => Promise<void>;

export interface EnqueueOptions {
  at?: Date | string | number;
  /** If a job with this name and key is waiting, it gets the new input and time, and no job is added. */
  key?: string;
  group?: string;
  title?: string;
}

export interface JobFilter {
  name?: string;
  group?: string;
  key?: string;
  state?: JobState | readonly JobState[];
  /** This keeps only the jobs whose last attempt failed. */
  hasError?: boolean;
  createdBefore?: Date;
}

export interface JobPage extends JobFilter {
  /** The list starts after the job with this id. */
  before?: number;
  limit?: number;
}
