import type { Caller } from '../../access/index.ts';
import type { JobDefinition, RunningJob } from '../../database/index.ts';
import { errors, newCallId, repeat, SECOND_MS } from '../../utils/index.ts';
import { CallerContext } from '../dispatch/caller-context.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { callToolInProcess } from '../dispatch/tool-call.ts';
import { toFailure } from '../failures.ts';
import type { McpHost } from '../host.ts';
import { textOf } from '../results.ts';
import type { McpCallResult } from '../types/index.ts';
import { KEEP_DAYS } from './tasks.ts';
import { currentCaller, type StoredCall } from './tool-jobs.ts';

const JOBS_AT_A_TIME = 4;

async function signIn(endpoint: Endpoint, stored: StoredCall): Promise<Caller> {
  const caller = await currentCaller(endpoint.host, stored);
  const lacking = stored.via === 'mcp' && endpoint.missingConnectPermission(caller);
  if (lacking) throw new errors.ForbiddenError(`The caller no longer holds the permission ${lacking}.`);
  await endpoint.refresh();
  return caller;
}

/** A job may run for hours, and must not outlast the permissions that it passed the gate with. */
async function checkUnchanged(host: McpHost, stored: StoredCall, caller: Caller, stop: AbortController): Promise<void> {
  const now = await currentCaller(host, stored).catch((error: unknown) => {
    if (error instanceof errors.UnauthorizedError || error instanceof errors.NotFoundError) return undefined;
    throw error;
  });
  if (now?.fingerprint !== caller.fingerprint)
    stop.abort(new errors.ForbiddenError("The job was stopped, because its caller's permissions changed."));
}

async function runJob(endpoint: Endpoint, caller: Caller, job: RunningJob<StoredCall>): Promise<McpCallResult> {
  const { host, settings } = endpoint;
  const stored = job.input;
  const { tool, args, via, claims, delegatedPermissions, client, changeSet, answers } = stored;
  const extra = typeof settings.extra === 'object' ? settings.extra : (stored.extra ?? {});
  const callerCtx = new CallerContext(endpoint, caller, { via, claims, extra, delegatedPermissions });
  const stop = new AbortController();
  const signal = AbortSignal.any([job.signal, stop.signal]);
  const check = (): Promise<void> => checkUnchanged(host, stored, caller, stop);
  const watching = repeat(host.log, "Checking a job's caller", SECOND_MS, check);
  job.checkpoint ??= stored.checkpoint;
  const result = await callToolInProcess(callerCtx, tool, args, { client, changeSet, signal, job, ...answers }).finally(
    () => watching.stop(),
  );
  if (result.isError) throw new errors.ApplicationError(textOf(result));
  return result;
}

/** Takes a stored call through the whole gate again. A tool is not written to be repeated, so a failure is final. */
export const toolJobDefinition = (
  host: McpHost,
  endpointAt: (path: string) => Endpoint,
): JobDefinition<StoredCall> => ({
  title: 'Tool',
  retryAfter: [],
  keepDays: KEEP_DAYS,
  concurrency: JOBS_AT_A_TIME,
  async run(job) {
    const { tool: name, via, userId, tokenId, endpoint: path, args } = job.input;
    let endpoint: Endpoint, caller: Caller;
    try {
      endpoint = endpointAt(path);
      caller = await signIn(endpoint, job.input);
    } catch (error) {
      const failure = toFailure(error, host.log, 'The job');
      const call = { kind: 'tool', callId: newCallId(), startedAt: Date.now(), durationMs: 0, endpoint: path };
      host.audit({ ...call, name, via, userId, tokenId, args, detail: { job: job.id }, ...failure });
      throw new errors.ApplicationError(failure.message);
    }
    return runJob(endpoint, caller, job);
  },
});
