// Both revisions of the protocol show a tool's job as a task. They spell a task, and a tool's failure, differently.
import type { JobSummary } from '../../database/index.ts';
import { DAY_MS } from '../../utils/index.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { RPC, RpcError } from '../failures.ts';
import type { McpCallResult } from '../types/index.ts';
import { findOwnJob, isFinished, type ToolJob } from './tool-jobs.ts';

export const POLL_INTERVAL_MS = 1000;
export const KEEP_DAYS = 7;

const STATUSES = {
  waiting: 'working',
  running: 'working',
  done: 'completed',
  failed: 'failed',
  cancelled: 'cancelled',
} as const;

export interface TaskFields {
  taskId: string;
  status: (typeof STATUSES)[keyof typeof STATUSES];
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
}

export async function findTask(callerCtx: CallerContext, taskId: string): Promise<ToolJob> {
  const job = await findOwnJob(callerCtx, taskId);
  if (job) return job;
  throw new RpcError(RPC.invalidParams, 'Task not found');
}

function statusMessageOf(job: JobSummary): string | undefined {
  if (isFinished(job) && job.error) return job.error;
  if (!job.progress) return undefined;
  const { done, total, message } = job.progress;
  return `${done}${total === undefined ? '' : ` of ${total}`}${message ? `: ${message}` : ''}`;
}

export const taskFieldsOf = (job: JobSummary): TaskFields => ({
  taskId: job.key!,
  status: STATUSES[job.state],
  statusMessage: statusMessageOf(job),
  createdAt: job.createdAt,
  lastUpdatedAt: job.updatedAt,
});

/** A task's lifetime counts from its creation, and a job is kept for a time after its end. */
export const lifetimeOf = (job: JobSummary): number | null =>
  isFinished(job) ? Date.parse(job.updatedAt) - Date.parse(job.createdAt) + KEEP_DAYS * DAY_MS : null;

/** Gives what the call would have answered if it had not run in the background. */
export const resultOf = ({ output, error }: ToolJob): McpCallResult =>
  output ?? { content: [{ type: 'text', text: error ?? 'The call was cancelled.' }], isError: true };
