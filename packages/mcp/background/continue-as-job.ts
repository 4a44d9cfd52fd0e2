import { outsideChangeSet } from '../../utils/index.ts';
import { callOf } from '../dispatch/call-context.ts';
import { runGate } from '../gate/gate.ts';
import type { McpCallContext } from '../types/index.ts';
import { startJob } from './tool-jobs.ts';

/**
 * Hands the rest of a call to a job, whose handler gets `checkpoint`, and gives the value to answer with. This is for a
 * tool that is usually quick. It declares `meta: { startsJobs: true }`, so that its callers get the status tool.
 */
export async function continueAsJob(context: McpCallContext, checkpoint: unknown): Promise<object> {
  const call = callOf(context);
  const checked = await outsideChangeSet(() => runGate(call.callerCtx, call.record.name, call.record.args));
  return (await startJob(call, checked, checkpoint)).structuredContent!;
}
