import { z } from 'zod';
import type { JobSummary } from '../../database/index.ts';
import { errors, SECOND_MS } from '../../utils/index.ts';
import { callOf } from '../dispatch/call-context.ts';
import { jsonResult, textOf } from '../results.ts';
import type { McpAnyTool, McpCallContext, McpCallResult } from '../types/index.ts';
import {
  cancelJob,
  findOwnJob,
  isFinished,
  listOwnJobs,
  MAX_WAIT_SECONDS,
  STATUS_TOOL,
  type ToolJob,
} from './tool-jobs.ts';

const LISTED = 20;

const input = z.strictObject({
  jobId: z.string().optional().describe('Leave out to list your jobs'),
  wait: z.number().min(0).optional().describe(`Seconds to wait for its end, up to ${MAX_WAIT_SECONDS}`),
  cancel: z.boolean().optional().describe('Stop the job'),
});

const summaryOf = ({ key, title, state, progress, error }: JobSummary): object => ({
  jobId: key,
  tool: title,
  state,
  ...(progress && { progress }),
  ...(error !== null && state !== 'running' && state !== 'waiting' && { error }),
});

function replyFor(job: ToolJob): McpCallResult {
  const { output } = job;
  const reply = jsonResult({
    ...summaryOf(job),
    ...(output && { result: output.structuredContent ?? textOf(output) }),
  });
  reply.content.push(...(output?.content.filter(({ type }) => type !== 'text') ?? []));
  return reply as McpCallResult;
}

async function status({ jobId, wait = 0, cancel }: z.output<typeof input>, context: McpCallContext): Promise<unknown> {
  const { callerCtx } = callOf(context);
  const { jobs } = callerCtx.endpoint.host;
  if (!jobId && cancel) throw new errors.ValidationError('Give the jobId of the job to cancel.');
  if (!jobId) return { jobs: (await listOwnJobs(callerCtx, LISTED)).jobs.map(summaryOf) };
  const find = async (): Promise<ToolJob> => {
    const job = await findOwnJob(callerCtx, jobId);
    if (job) return job;
    throw new errors.NotFoundError('You have no job with this jobId. Leave jobId out to list yours.');
  };
  const job = await find();
  if (cancel && !isFinished(job)) await cancelJob(callerCtx, job);
  else if (wait > 0 && !isFinished(job))
    await jobs.waitFor(job.id, { timeout: Math.min(wait, MAX_WAIT_SECONDS) * SECOND_MS, signal: context.signal });
  else return replyFor(job);
  return replyFor(await find());
}

/** This needs no grant, since it reaches only the jobs that its caller has started. */
export const statusTool = {
  name: STATUS_TOOL,
  description: "Gives a background job's state, progress and result. Can wait for it, or cancel it.",
  domain: 'tools',
  permissions: [],
  sessionOnly: true,
  annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
  timeoutMs: 2 * MAX_WAIT_SECONDS * SECOND_MS,
  inputSchema: input,
  handler: status,
} as McpAnyTool;
