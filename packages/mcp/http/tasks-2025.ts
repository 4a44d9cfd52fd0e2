// In the revision 2025-11-25, tasks are part of the protocol itself, and a client asks for one with each call.
import { RELATED_TASK_META_KEY } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { JobSummary } from '../../database/index.ts';
import { LONGEST_TIMEOUT_MS } from '../../utils/index.ts';
import { findTask, lifetimeOf, POLL_INTERVAL_MS, resultOf, taskFieldsOf } from '../background/tasks.ts';
import { cancelJob, isFinished, JobStarted, listOwnJobs } from '../background/tool-jobs.ts';
import { METHODS, withParams, type Method } from '../dispatch/methods.ts';
import { runGate } from '../gate/gate.ts';
import { RPC, RpcError } from '../failures.ts';
import { textOf } from '../results.ts';
import type { McpCallResult } from '../types/index.ts';

const PAGE = 50;

export const TASKS_CAPABILITY = { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };

const toTask = (job: JobSummary): object => ({
  ...taskFieldsOf(job),
  ttl: lifetimeOf(job),
  pollInterval: POLL_INTERVAL_MS,
});

/** The answer must be a task, so a call that the gate refuses gets a protocol error. */
export const callAsTask: Method = withParams(
  z.object({ name: z.string(), arguments: z.unknown().optional() }),
  async (callerCtx, params, options) => {
    // A call that fails here fails again below, where it is audited.
    const checked = await runGate(callerCtx, params.name, params.arguments).catch(() => undefined);
    if (checked && !checked.operation.background)
      throw new RpcError(RPC.methodNotFound, 'This tool does not run as a task. Call it without "task".');
    const result = await METHODS['tools/call'](callerCtx, params, { ...options, isTask: true });
    if (result instanceof JobStarted) return { task: toTask(result.job) };
    throw new RpcError(RPC.invalidParams, textOf(result as McpCallResult));
  },
);

const ofTask = z.object({ taskId: z.string() });
const ofPage = z.object({
  cursor: z
    .string()
    .regex(/^\d{1,15}$/)
    .optional(),
});

export const TASK_METHODS: Record<string, Method> = {
  'tasks/get': withParams(ofTask, async (callerCtx, { taskId }) => toTask(await findTask(callerCtx, taskId))),
  'tasks/result': withParams(ofTask, async (callerCtx, { taskId }, { signal }) => {
    const { id } = await findTask(callerCtx, taskId);
    await callerCtx.endpoint.host.jobs.waitFor(id, { timeout: LONGEST_TIMEOUT_MS, signal });
    const job = await findTask(callerCtx, taskId);
    if (!isFinished(job)) throw new RpcError(RPC.refused, 'The task has not finished. Ask again.');
    const result = resultOf(job);
    return { ...result, _meta: { ...result._meta, [RELATED_TASK_META_KEY]: { taskId } } };
  }),
  'tasks/cancel': withParams(ofTask, async (callerCtx, { taskId }) => {
    if (await cancelJob(callerCtx, await findTask(callerCtx, taskId))) return toTask(await findTask(callerCtx, taskId));
    throw new RpcError(RPC.invalidParams, 'The task has already ended, so it cannot be cancelled.');
  }),
  'tasks/list': withParams(ofPage, async (callerCtx, { cursor }) => {
    const { jobs, next } = await listOwnJobs(callerCtx, PAGE, cursor === undefined ? undefined : Number(cursor));
    return { tasks: jobs.map(toTask), nextCursor: next?.toString() };
  }),
};
