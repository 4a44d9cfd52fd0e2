// A call of a background tool is a job. Its group names the caller, and its key is the id that the caller is given.
import { hash, randomUUID } from 'node:crypto';
import type { Caller, Limits } from '../../access/index.ts';
import type { Job, JobSummary } from '../../database/index.ts';
import { errors, outsideChangeSet, type Actor } from '../../utils/index.ts';
import type { CallerContext } from '../dispatch/caller-context.ts';
import type { Call, CallOptions } from '../dispatch/tool-call.ts';
import { CallError } from '../failures.ts';
import type { CheckedCall } from '../gate/gate.ts';
import { callerKey } from '../gate/permissions.ts';
import type { McpHost } from '../host.ts';
import { Reply } from '../results.ts';
import type { Args } from '../schemas/schema.ts';
import type { McpApprovalLevel, McpCallResult } from '../types/index.ts';

export const TOOL_JOB = 'mcp.tool';
export const STATUS_TOOL = 'job_status';
export const MAX_WAIT_SECONDS = 50;
const MAX_UNFINISHED = 50;

/** This says how a call was approved, so that its job does not ask again. */
export interface Approval {
  level: McpApprovalLevel;
  version: string | undefined;
}

/** A job holds what it takes to pass the gate again, and none of the caller's credentials. */
export interface StoredCall {
  tool: string;
  action: string | undefined;
  args: Args;
  endpoint: string;
  via: Actor['via'];
  userId: number;
  tokenId: number | undefined;
  delegatedPermissions: Limits['delegatedPermissions'];
  claims: Record<string, unknown> | undefined;
  extra: Record<string, unknown> | undefined;
  client: string | undefined;
  changeSet: number | undefined;
  approval: Approval | undefined;
  startedBy: string;
  /** The call's earlier rounds asked the client for these, which the job cannot do. */
  answers?: Pick<CallOptions, 'inputResponses' | 'requestState'>;
  /** A call that began in the foreground had come this far. */
  checkpoint?: unknown;
}

export type ToolJob = Job<StoredCall | null, McpCallResult>;

/** A client that knows tasks gets a task in place of this reply. */
export class JobStarted extends Reply {
  readonly #job: JobSummary;

  constructor(job: JobSummary, changeSet: number | undefined) {
    const next = `It runs in the background. Call ${STATUS_TOOL} with this jobId and wait: ${MAX_WAIT_SECONDS} for its result.`;
    const value = { jobId: job.key, state: job.state, ...(changeSet !== undefined && { changeSet }), next };
    const json = JSON.stringify(value);
    super(json, { value, json });
    this.#job = job;
  }

  get job(): JobSummary {
    return this.#job;
  }
}

/** An app's own sign-in may map several people to one token, and then tells them apart by their subject. */
function groupOf({ caller, endpoint, request: { claims, delegatedPermissions } }: CallerContext): string {
  const identity = JSON.stringify([endpoint.settings.path, claims?.sub, delegatedPermissions]);
  return `${callerKey(caller)} ${hash('sha256', identity, 'base64url').slice(0, 16)}`;
}

/** Gives the caller of a stored call with the permissions that they hold now, or throws if they have lost access. */
export async function currentCaller({ access }: McpHost, stored: StoredCall): Promise<Caller> {
  const { tokenId, userId, delegatedPermissions } = stored;
  const caller = await (tokenId === undefined ? access.callerForUser(userId) : access.callerForToken(tokenId));
  if (!caller) throw new errors.UnauthorizedError('The user who started this job can no longer sign in.');
  return delegatedPermissions ? access.narrowing({ delegatedPermissions })(caller) : caller;
}

function toStoredCall({ callerCtx, options, record, approval }: Call, checked: CheckedCall): StoredCall {
  const { caller, endpoint, request } = callerCtx;
  const { tool, operation, sent } = checked;
  return {
    tool: tool.name,
    action: operation.action,
    args: tool.isRouter ? { action: operation.action, ...sent } : sent,
    endpoint: endpoint.settings.path,
    via: request.via,
    userId: caller.user.id,
    tokenId: caller.token?.id,
    delegatedPermissions: request.delegatedPermissions,
    claims: request.claims,
    extra: typeof endpoint.settings.extra === 'function' ? request.extra : undefined,
    client: options.client,
    changeSet: options.changeSet,
    approval,
    startedBy: record.callId,
    answers: { inputResponses: options.inputResponses, requestState: options.requestState },
  };
}

/** Adds the job for a call that has passed the gate. */
export async function startJob(call: Call, checked: CheckedCall, checkpoint?: unknown): Promise<JobStarted> {
  const { caller, endpoint } = call.callerCtx;
  const { jobs, db } = endpoint.host;
  const stored = { ...toStoredCall(call, checked), checkpoint };
  // Code may connect with a caller that it has narrowed by itself, whose limits the job could not apply again.
  if (endpoint.narrow(await currentCaller(endpoint.host, stored)).fingerprint !== caller.fingerprint)
    throw new CallError('No job was started, since your permissions are not those that are stored now.', 'forbidden');
  const group = groupOf(call.callerCtx);
  const add = async (): Promise<JobSummary> => {
    db.lock(`job:${group}`);
    if ((await jobs.count({ name: TOOL_JOB, group, state: ['waiting', 'running'] })) >= MAX_UNFINISHED)
      throw new errors.RateLimitError(
        `${MAX_UNFINISHED} of your jobs have not finished. Wait for some, or cancel them.`,
      );
    return (await jobs.get(await jobs.enqueue(TOOL_JOB, stored, { group, key: randomUUID(), title: stored.tool })))!;
  };
  const job = await outsideChangeSet(() => db.transaction(add, { short: true }));
  call.context.recordDetail({ job: job.id });
  return new JobStarted(job, stored.changeSet);
}

/** A caller who has lost a tool loses sight of its jobs too, since their progress and results may show content. */
const maySee = (callerCtx: CallerContext, { title }: JobSummary, action?: string): boolean =>
  title === null ||
  (callerCtx.endpoint.catalog.tools.get(title)?.operations ?? []).some(
    (operation) => (action === undefined || operation.action === action) && !callerCtx.denial(operation),
  );

/** A page may be short where jobs are hidden, so `next` says where the following one starts. */
export async function listOwnJobs(
  callerCtx: CallerContext,
  limit: number,
  before?: number,
): Promise<{ jobs: JobSummary[]; next: number | undefined }> {
  const all = await callerCtx.endpoint.host.jobs.list({ name: TOOL_JOB, group: groupOf(callerCtx), before, limit });
  return { jobs: all.filter((job) => maySee(callerCtx, job)), next: all[limit - 1]?.id };
}

/** Gives undefined for another caller's job, as for one that does not exist. */
export async function findOwnJob(callerCtx: CallerContext, key: string): Promise<ToolJob | undefined> {
  if (!/^[\w-]{1,64}$/.test(key)) return undefined;
  const { jobs } = callerCtx.endpoint.host;
  const [found] = await jobs.list({ name: TOOL_JOB, group: groupOf(callerCtx), key, limit: 1 });
  const job = found && (await jobs.get<StoredCall | null, McpCallResult>(found.id));
  return job && maySee(callerCtx, job, job.input?.action) ? job : undefined;
}

export const cancelJob = ({ endpoint }: CallerContext, { id }: JobSummary): Promise<boolean> =>
  outsideChangeSet(() => endpoint.host.jobs.cancel(id));

export const isFinished = ({ state }: JobSummary): boolean => state !== 'waiting' && state !== 'running';
