import { currentActor, DAY_MS, errors, pacer, type Content, type Core } from 'mortise-cms/internal';
import { changedDocumentName, findToken, userNames } from '../names.ts';
import type { UndoReport } from '../shapes/activity.ts';
import { applyUndo, effectsOf, type UndoJob } from './apply.ts';
import { isMedia } from './media.ts';
import { planUndo } from './plan.ts';

const BATCH = 500;
const EXPIRED = 'The state before this change is no longer kept.';

export interface UndoOptions {
  /** Reports what would happen, and changes nothing. */
  dryRun: boolean;
  /** Later revisions count as someone else's. */
  upTo?: number;
  before?: number;
}

interface PlannedJob extends UndoJob {
  summary: UndoReport['undone'][number];
  /** These are the type and id of each row that the undo removes. */
  removes: string[];
}

/**
 * Undoes changes through the guarded document service, so an undo is checked and can itself be undone. Each document is
 * undone whole or skipped. A dry run does the same work, and rolls it back.
 */
export async function undoChanges(
  strapi: Core.Strapi,
  scope: Content.RevisionScope,
  guard: Content.Guard,
  options: UndoOptions,
): Promise<UndoReport> {
  const { db, content } = strapi;
  const { dryRun, upTo = Infinity, before = Number.MAX_SAFE_INTEGER } = options;
  const found = await content.storage.changedDocuments(scope, before, BATCH + 1);
  const batch = found
    .slice(0, BATCH)
    .map((touched) => ({ ...touched, revisionIds: touched.revisionIds.filter((id) => id <= upTo) }))
    .filter(({ revisionIds }) => revisionIds.length > 0);
  const report: UndoReport = {
    undone: [],
    skipped: [],
    unchanged: 0,
    hidden: 0,
    upTo: Math.max(0, ...batch.map(({ revisionIds }) => revisionIds.at(-1)!)),
    next: found.length > BATCH ? found[BATCH - 1]!.revisionIds[0] : undefined,
  };
  const undo = async (): Promise<void> => {
    db.lock('mortise:undo');
    await applyJobs(strapi, await planJobs(strapi, batch, guard, report), guard, report);
  };
  await (dryRun ? db.rehearse(undo) : db.transaction(undo));
  return report;
}

async function planJobs(
  strapi: Core.Strapi,
  batch: readonly Content.ChangedDocument[],
  guard: Content.Guard,
  report: UndoReport,
): Promise<PlannedJob[]> {
  const { content, config } = strapi;
  const keptSince = Date.now() - config.get<number>('content.revisions.retentionDays') * DAY_MS;
  const users = await userNames(strapi);
  const who = async (by: Content.Revision | undefined): Promise<string> => {
    if (!by) return 'an import';
    const token = by.tokenId && (await findToken(strapi, by.tokenId));
    return token ? `the token "${token.name}"` : (users.get(by.userId) ?? by.source ?? "the app's own code");
  };
  const jobs: PlannedJob[] = [];
  const pace = pacer();
  for (const document of batch) {
    await pace();
    const { type, documentId, revisionIds } = document;
    const name = await changedDocumentName(strapi, guard, document);
    if (!name) {
      report.hidden++;
      continue;
    }
    const model = content.model(type);
    const rows = await content.storage.lock(model, documentId);
    const trail = await content.storage.revisionsSince(model, documentId, revisionIds[0]!);
    const first = trail.find(({ revisionId }) => revisionId === revisionIds[0]);
    const isKept = first && Date.parse(first.createdAt) >= keptSince;
    const plan = isKept ? planUndo(model, trail, revisionIds, rows) : ({ verdict: 'expired' } as const);
    if (plan.verdict === 'unchanged') report.unchanged++;
    if (plan.verdict === 'expired') report.skipped.push({ ...name, reason: EXPIRED });
    if (plan.verdict === 'conflict')
      report.skipped.push({ ...name, reason: `Changed since by ${await who(plan.by)}.` });
    if (plan.verdict !== 'undo') continue;
    const job = { model, documentId, targets: plan.targets, since: new Date(first!.createdAt) };
    const removes = rows
      .filter((row) =>
        plan.targets.some(({ locale, isEditable, revision }) => locale === row.locale && isEditable && !revision),
      )
      .map(({ id }) => `${model.uid} ${id}`);
    jobs.push({ ...job, removes, summary: { ...name, effects: effectsOf(job, rows) } });
  }
  return jobs;
}

/**
 * Retries until nothing more succeeds, since a document may need another's unique value, link or folder to be undone
 * first.
 */
async function applyJobs(
  strapi: Core.Strapi,
  jobs: readonly PlannedJob[],
  guard: Content.Guard,
  report: UndoReport,
): Promise<void> {
  const planned = new Set(jobs.map(({ model, documentId }) => `${model.uid} ${documentId}`));
  const removedRows = new Set(jobs.flatMap(({ removes }) => removes));
  const reasons = new Map<PlannedJob, string>();
  const pace = pacer();
  for (let left = jobs, before = Infinity; left.length < before; left = [...reasons.keys()]) {
    before = left.length;
    reasons.clear();
    for (const job of left) {
      await pace();
      const reason = await attempt(strapi, job, guard, planned, removedRows);
      if (reason === undefined) report.undone.push(job.summary);
      else reasons.set(job, reason);
    }
  }
  for (const [{ summary }, reason] of reasons) {
    const { effects: _effects, ...name } = summary;
    report.skipped.push({ ...name, reason });
  }
}

/** Undoes one document, or gives the reason why it cannot be undone. */
async function attempt(
  strapi: Core.Strapi,
  job: UndoJob,
  guard: Content.Guard,
  planned: ReadonlySet<string>,
  removedRows: ReadonlySet<string>,
): Promise<string | undefined> {
  const { callId } = currentActor();
  const stopWatching = strapi.content.onChange(({ model, documentId }) => {
    // Changes to other types come from the app's own hooks, and are allowed.
    const isSideEffect = model === job.model || (isMedia(model) && isMedia(job.model));
    if (currentActor().callId === callId && isSideEffect && !planned.has(`${model.uid} ${documentId}`))
      throw new errors.ConflictError(
        'Undoing it would also change another document, such as one that has taken its link.',
      );
  });
  try {
    await strapi.db.transaction(() => applyUndo(strapi, guard, job, removedRows));
    return undefined;
  } catch (error) {
    if (error instanceof errors.ApplicationError) return error.message;
    throw error;
  } finally {
    stopWatching();
  }
}
