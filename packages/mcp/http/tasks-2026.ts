// From the revision 2026-07-28 on, tasks are an extension, and the server decides which calls become one.
import { MissingRequiredClientCapabilityError, type Server } from '@modelcontextprotocol/server';
import { declaresTasksExtension, TASKS_EXTENSION_ID } from '@modelcontextprotocol/server/ext/tasks';
import { z } from 'zod';
import { SERVER_STOPPED, type JobSummary } from '../../database/index.ts';
import { findTask, lifetimeOf, POLL_INTERVAL_MS, resultOf, taskFieldsOf } from '../background/tasks.ts';
import { cancelJob, type ToolJob } from '../background/tool-jobs.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import { withRpcErrors } from '../dispatch/methods.ts';
import { RPC, tellsOfServerFault } from '../failures.ts';

export const TASKS_CAPABILITY = { extensions: { [TASKS_EXTENSION_ID]: {} } };

export const toTask = (job: JobSummary): object => ({
  ...taskFieldsOf(job),
  ttlMs: lifetimeOf(job),
  pollIntervalMs: POLL_INTERVAL_MS,
});

/** Only a fault of the server makes a task "failed" here. A tool's own failure is a result with `isError`. */
function withResult(job: ToolJob): object {
  const { state, error: message } = job;
  if (state !== 'done' && state !== 'failed') return toTask(job);
  if (state === 'failed' && message && (message === SERVER_STOPPED || tellsOfServerFault(message)))
    return { ...toTask(job), error: { code: RPC.internal, message } };
  return { ...toTask(job), status: 'completed', result: { resultType: 'complete', ...resultOf(job) } };
}

const params = z.looseObject({ taskId: z.string() });

/** Serves the extension's methods from one caller's jobs. The SDK's own version needs its high-level server. */
export function serveTasks(server: Server, callerCtx: CallerContext): void {
  const methods: Record<string, (job: ToolJob) => object | Promise<object>> = {
    'tasks/get': withResult,
    // A job never asks for input, so there is nothing to pass on.
    'tasks/update': () => ({}),
    'tasks/cancel': (job) => cancelJob(callerCtx, job).then(() => ({})),
  };
  for (const [name, answer] of Object.entries(methods))
    server.setRequestHandler(name, { params }, ({ taskId }, context) => {
      if (!declaresTasksExtension(context))
        throw new MissingRequiredClientCapabilityError({ requiredCapabilities: TASKS_CAPABILITY });
      return withRpcErrors(callerCtx, async () => ({
        resultType: 'complete',
        ...(await answer(await findTask(callerCtx, taskId))),
      }));
    });
}
