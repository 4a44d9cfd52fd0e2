import { setTimeout as sleep } from 'node:timers/promises';
import { currentActor, currentChangeSet, errors, outsideChangeSet, z, type Job } from 'mortise-cms/internal';
import { changeSetsOf } from '../../change-sets/index.ts';
import { isKeyUsed, runOnce, type WriteRecord } from '../../content-manager/services/idempotency.ts';
import { setName } from '../names.ts';
import type { BulkRun } from '../shapes/content.ts';
import { BULK_JOB, type BulkInput, type BulkOutcome } from './bulk-job.ts';
import { linkFields, linkTo } from './links.ts';
import { matching, matchSchema } from './list-query.ts';
import type { TypeRequest } from './types.ts';

const MOST_DOCUMENTS = 250_000;
const IDS_PER_READ = 1000;
const FAILURES_PER_PAGE = 25;
/** A run that ends within this time is answered with its outcome. */
const WAIT_MS = 1000;
/** A stopped run that has not reported after this long had no node at work on it. */
const STOP_MS = 2000;

export const bulkSchema = z.object({
  /** Of the requests that share a key, only the first starts a run. */
  key: z.string().min(1).max(100),
  action: z.enum(['publish', 'unpublish', 'delete']),
  /** The changes go into this set. By default they go where the list is read. */
  changeSet: z.int().positive().optional(),
  /** This has the ids of rows, or else a list's address and the total that the admin agreed to. */
  of: z.union([z.array(z.int()).min(1).max(MOST_DOCUMENTS), matchSchema.extend({ total: z.int() })]),
});

type Asked = z.output<typeof bulkSchema>;

async function chosenIds(request: TypeRequest, of: Asked['of']): Promise<number[]> {
  if (Array.isArray(of)) return [...new Set(of)];
  const { params } = await matching(request, of);
  const ids: number[] = [];
  for (let isFull = true; isFull;) {
    const filters = { ...params.filters, id: { $gt: ids.at(-1) ?? 0 } };
    const found = await request.service.findMany({ ...params, filters, fields: 'id', sort: 'id', limit: IDS_PER_READ });
    if (ids.push(...found.map(({ id }) => id)) > MOST_DOCUMENTS)
      throw new errors.ValidationError(
        `One run takes at most ${MOST_DOCUMENTS.toLocaleString('en')} documents. Add a filter, and run it in parts.`,
      );
    isFull = found.length === IDS_PER_READ;
  }
  if (ids.length !== of.total)
    throw new errors.ConflictError(
      `The number of documents that match has changed to ${ids.length.toLocaleString('en')}, so nothing was done. Look at the list, and try again.`,
    );
  return ids;
}

export async function startBulk(request: TypeRequest<Asked>): Promise<BulkRun> {
  const { strapi, model, guard, caller, input } = request;
  const { uid } = model;
  const { key, action, changeSet = currentChangeSet()?.id ?? undefined } = input;
  if (action !== 'delete' && !model.draftAndPublish)
    throw new errors.ValidationError('This type has no drafts. Every change to it is live at once.');
  if (!strapi.content.access(uid, action === 'delete' ? action : 'publish', guard).allowed)
    throw new errors.ForbiddenError(`Your roles do not let you ${action} documents of this type.`);
  // This refuses a set that the admin may not change, before any job is added.
  if (changeSet) await outsideChangeSet(() => changeSetsOf(strapi).run(caller, changeSet, 'write', () => undefined));
  const owner = `user ${caller.user.id}`;
  const call = { owner, tool: BULK_JOB, key, args: [uid, action, changeSet] };
  const ids = (await isKeyUsed(strapi.db, call)) ? [] : await chosenIds(request, input.of);
  async function enqueue(): Promise<{ reply: number; record: WriteRecord }> {
    const job: BulkInput = { uid, action, ids, changeSet, userId: caller.user.id, callId: currentActor().callId! };
    const id = await strapi.jobs.enqueue(BULK_JOB, job, { group: owner });
    const record = { uid, documentId: '', locale: undefined, shows: undefined, job: id };
    return { reply: id, record };
  }
  const id = await outsideChangeSet(() =>
    runOnce(strapi.db, call, enqueue, async (record) => (record as WriteRecord & { job: number }).job),
  );
  request.addAuditDetail({ job: id, documents: ids.length });
  await strapi.jobs.waitFor(id, { timeout: WAIT_MS });
  return describeBulk(request, id, 1);
}

export async function ownRun(
  { strapi, model, caller }: TypeRequest,
  id: number | string,
): Promise<Job<BulkInput, BulkOutcome>> {
  const job = await strapi.jobs.get<BulkInput, BulkOutcome>(id);
  if (job?.name !== BULK_JOB || job.input?.userId !== caller.user.id || job.input.uid !== model.uid)
    throw new errors.NotFoundError('This run is no longer kept, or someone else started it.');
  return job;
}

/** The job keeps only ids, so a document is named as the admin may read it now. */
async function describeOutcome(
  { view, service }: TypeRequest,
  outcome: BulkOutcome,
  page: number,
): Promise<BulkRun['outcome']> {
  const all = outcome.failures.flatMap(({ reason, ids }) => ids.map((id) => ({ id, reason })));
  const shown = all.slice((page - 1) * FAILURES_PER_PAGE, page * FAILURES_PER_PAGE);
  const filters = { id: { $in: shown.map(({ id }) => id) } };
  const found = await service.findMany({ filters, locale: '*', fields: linkFields(view) });
  const links = new Map(found.map((document) => [document.id, linkTo(view, document)]));
  return {
    changed: outcome.changed,
    unchanged: outcome.handled - outcome.changed - all.length,
    failed: all.length,
    pageCount: Math.ceil(all.length / FAILURES_PER_PAGE),
    failures: shown.map((failure) => ({ ...failure, link: links.get(failure.id) })),
  };
}

/** A run that has just been stopped still finishes its document, and then saves its last outcome. */
async function lastOutcome({ strapi }: TypeRequest, job: Job): Promise<BulkOutcome | null> {
  const end = job.state === 'cancelled' && job.attempts > 0 ? Date.parse(job.updatedAt) + STOP_MS : 0;
  for (; ; await sleep(20)) {
    const outcome = await strapi.jobs.checkpointOf<BulkOutcome>(job.id);
    if (outcome?.isLast || Date.now() > end) return outcome;
  }
}

export async function describeBulk(request: TypeRequest, runId: number | string, page: number): Promise<BulkRun> {
  const job = await ownRun(request, runId);
  const { id, state, error, progress, input, output } = job;
  const isStopped = state === 'cancelled' || state === 'failed';
  const outcome = isStopped ? await lastOutcome(request, job) : output;
  return {
    id,
    action: input.action,
    changeSet: await setName(request, input.changeSet),
    state,
    error,
    total: input.ids.length,
    handled: outcome?.handled ?? progress?.done ?? 0,
    outcome: outcome ? await describeOutcome(request, outcome, page) : undefined,
  };
}
