import { setImmediate as nextTurn } from 'node:timers/promises';
import { errors, runAs, type Content, type Core, type RunningJob } from 'mortise-cms/internal';
import { changeSetsOf } from '../../change-sets/index.ts';
import type { BulkAction } from '../shapes/content.ts';

export const BULK_JOB = 'content.bulk';

/** The admin's permissions are read again, and a checkpoint is saved, after this many documents. */
const STEP = 50;
/** A step also ends after this long, since its checkpoint is how a run learns that another node has stopped it. */
const STEP_MS = 250;
/** These keep the outcome small, since it is saved after every step. */
const [MOST_REASONS, LONGEST_REASON] = [300, 400];
const OTHER_REASON = 'It was refused. Open it and try there to see why.';
const GONE = 'It has been deleted, or you may no longer read it.';

export interface BulkInput {
  uid: string;
  action: BulkAction;
  /** These are the rows that the admin chose, each of which is one locale of a document. */
  ids: number[];
  changeSet: number | undefined;
  userId: number;
  /** The changes carry the id of the request, so that Activity lists them under its entry. */
  callId: string;
}

export interface BulkOutcome {
  handled: number;
  changed: number;
  failures: { reason: string; ids: number[] }[];
  /** The run has been stopped, and does nothing after this. */
  isLast?: boolean;
}

function noteFailure({ failures }: BulkOutcome, id: number, message: string): void {
  const text = message.slice(0, LONGEST_REASON);
  const reason = failures.length < MOST_REASONS || failures.some((one) => one.reason === text) ? text : OTHER_REASON;
  const known = failures.find((one) => one.reason === reason);
  if (known) known.ids.push(id);
  else failures.push({ reason, ids: [id] });
}

/** Says whether it changed anything. What is already as asked is left alone, so a step can run again after a crash. */
async function apply(
  service: Content.DocumentService,
  action: BulkAction,
  document: Content.Document | undefined,
): Promise<boolean> {
  if (!document) throw new errors.NotFoundError(GONE);
  const { documentId, locale, _state } = document;
  if (_state!.status === { publish: 'published', unpublish: 'draft', delete: undefined }[action]) return false;
  const { entries } = await service[action]({ documentId, locale, fields: 'id' });
  if (entries.length === 0) throw new errors.NotFoundError(GONE);
  return true;
}

async function runStep(
  strapi: Core.Strapi,
  job: RunningJob<BulkInput, BulkOutcome>,
  outcome: BulkOutcome,
): Promise<void> {
  const { uid, action, ids, changeSet, userId } = job.input;
  const caller = await strapi.access.callerForUser(userId);
  if (!caller) throw new errors.ForbiddenError('The admin who started this has been blocked or deleted.');
  const service = strapi.documents.as(strapi.content.guardFor(caller.ability, userId))(uid);
  const step = ids.slice(outcome.handled, outcome.handled + STEP);
  const fields = strapi.content.model(uid).localized ? 'locale' : 'id';
  async function work(): Promise<void> {
    const found = await service.findMany({ filters: { id: { $in: step } }, locale: '*', fields, withState: true });
    const end = Date.now() + STEP_MS;
    for (const id of step) {
      if (job.signal.aborted) return;
      try {
        if (
          await apply(
            service,
            action,
            found.find((document) => document.id === id),
          )
        )
          outcome.changed++;
      } catch (error) {
        const isRefusal = error instanceof errors.ApplicationError;
        if (!isRefusal) strapi.log.error(error);
        noteFailure(outcome, id, isRefusal ? error.message : 'The server failed. Its log has the error.');
      }
      job.progress(++outcome.handled, ids.length);
      await nextTurn();
      if (Date.now() > end) return;
    }
  }
  await (changeSet ? changeSetsOf(strapi).run(caller, changeSet, 'write', work) : work());
}

/** Acts on each document in a transaction of its own, with the permissions that the admin has at that time. */
export async function runBulk(strapi: Core.Strapi, job: RunningJob<BulkInput, BulkOutcome>): Promise<BulkOutcome> {
  const { action, ids, userId, callId } = job.input;
  const outcome = { handled: 0, changed: 0, failures: [], ...job.checkpoint, isLast: undefined };
  while (outcome.handled < ids.length) {
    await runAs({ via: 'admin', userId, name: `content.${action}`, callId }, () => runStep(strapi, job, outcome));
    await job.saveCheckpoint(outcome).catch(async (error: unknown) => {
      await strapi.jobs.saveLastCheckpoint(job, { ...outcome, isLast: true });
      throw error;
    });
  }
  return outcome;
}
