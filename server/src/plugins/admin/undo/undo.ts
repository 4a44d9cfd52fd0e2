import {
  currentActor,
  DAY_MS,
  errors,
  remember,
  runAs,
  type Actor,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import { documentName, tokenWithId, userNames } from '../names.ts';
import type { UndoReport } from '../shapes/activity.ts';
import { applyUndo, effectsOf, type Job } from './apply.ts';
import { isMedia } from './media.ts';
import { planUndo } from './plan.ts';

const BATCH = 500;
const FORGOTTEN = 'The state before this change is no longer kept.';

export interface UndoOptions {
  /** Reports what would happen, and changes nothing. */
  dryRun: boolean;
  /** Later revisions count as someone else's. */
  upTo?: number;
  before?: number;
}

interface Planned extends Job {
  summary: UndoReport['undone'][number];
  /** The type and id of each row that it removes. */
  removes: string[];
}

/** Takes changes back through the guarded document service, so an undo is checked and can itself be undone. */
class Undo {
  readonly #strapi: Core.Strapi;
  readonly #watchers = new WeakMap<Actor, (change: Content.Change) => void>();

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    strapi.content.onChange((change) => this.#watchers.get(currentActor())?.(change));
  }

  /** Each document is undone whole or skipped. A dry run does the same work, and rolls it back. */
  async run(scope: Content.RevisionScope, guard: Content.Guard, options: UndoOptions): Promise<UndoReport> {
    const { db, content } = this.#strapi;
    const { dryRun, upTo = Infinity, before = Number.MAX_SAFE_INTEGER } = options;
    const found = await content.storage.touched(scope, before, BATCH + 1);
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
      await this.#apply(await this.#plan(batch, guard, report), guard, report);
    };
    await (dryRun ? db.rehearse(undo) : db.transaction(undo));
    return report;
  }

  async #plan(batch: readonly Content.Touched[], guard: Content.Guard, report: UndoReport): Promise<Planned[]> {
    const strapi = this.#strapi;
    const { content, config } = strapi;
    const keptSince = Date.now() - config.get<number>('content.revisions.retentionDays') * DAY_MS;
    const users = await userNames(strapi);
    const who = async (by: Content.Revision | undefined): Promise<string> => {
      if (!by) return 'an import';
      const token = by.tokenId && (await tokenWithId(strapi, by.tokenId));
      return token ? `the token "${token.name}"` : (users.get(by.userId) ?? by.source ?? "the app's own code");
    };
    const jobs: Planned[] = [];
    for (const { type, documentId, revisionIds } of batch) {
      const name = await documentName(strapi, guard, type, revisionIds.at(-1)!);
      if (!name) {
        report.hidden++;
        continue;
      }
      const model = content.model(type);
      const rows = await content.storage.lock(model, documentId);
      const trail = await content.storage.trail(model, documentId, revisionIds[0]!);
      const first = trail.find(({ revisionId }) => revisionId === revisionIds[0]);
      const isKept = first && Date.parse(first.createdAt) >= keptSince;
      const plan = isKept ? planUndo(model, trail, revisionIds, rows) : ({ verdict: 'forgotten' } as const);
      if (plan.verdict === 'unchanged') report.unchanged++;
      if (plan.verdict === 'forgotten') report.skipped.push({ ...name, reason: FORGOTTEN });
      if (plan.verdict === 'overtaken')
        report.skipped.push({ ...name, reason: `Changed since by ${await who(plan.by)}.` });
      if (plan.verdict !== 'undo') continue;
      const job = { model, documentId, targets: plan.targets, since: new Date(first!.createdAt) };
      const removes = rows
        .filter((row) =>
          plan.targets.some(({ locale, isWorking, revision }) => locale === row.locale && isWorking && !revision),
        )
        .map(({ id }) => `${model.uid} ${id}`);
      jobs.push({ ...job, removes, summary: { ...name, effects: effectsOf(job, rows) } });
    }
    return jobs;
  }

  /** One document may have to wait for another, which holds its unique value, links to it or is its folder. */
  async #apply(jobs: readonly Planned[], guard: Content.Guard, report: UndoReport): Promise<void> {
    const planned = new Set(jobs.map(({ model, documentId }) => `${model.uid} ${documentId}`));
    const leaving = new Set(jobs.flatMap(({ removes }) => removes));
    const reasons = new Map<Planned, string>();
    for (let left = jobs, before = Infinity; left.length < before; left = [...reasons.keys()]) {
      before = left.length;
      reasons.clear();
      for (const job of left) {
        const reason = await this.#attempt(job, guard, planned, leaving);
        if (reason === undefined) report.undone.push(job.summary);
        else reasons.set(job, reason);
      }
    }
    for (const [{ summary }, reason] of reasons) {
      const { effects: _effects, ...name } = summary;
      report.skipped.push({ ...name, reason });
    }
  }

  /** Gives the reason if it cannot be done. */
  async #attempt(
    job: Job,
    guard: Content.Guard,
    planned: ReadonlySet<string>,
    leaving: ReadonlySet<string>,
  ): Promise<string | undefined> {
    // What an app's hooks write to other types is their own affair.
    const watch = ({ model, documentId }: Content.Change): void => {
      const isKnockOn = model === job.model || (isMedia(model) && isMedia(job.model));
      if (isKnockOn && !planned.has(`${model.uid} ${documentId}`))
        throw new errors.ConflictError(
          'Undoing it would also change another document, such as one that has taken its link.',
        );
    };
    const actor = { ...currentActor() };
    this.#watchers.set(actor, watch);
    try {
      await runAs(actor, () => this.#strapi.db.transaction(() => applyUndo(this.#strapi, guard, job, leaving)));
      return undefined;
    } catch (error) {
      if (error instanceof errors.ApplicationError) return error.message;
      throw error;
    } finally {
      this.#watchers.delete(actor);
    }
  }
}

const instances = new WeakMap<Core.Strapi, Undo>();

export const undoOf = (strapi: Core.Strapi): Undo => remember(instances, strapi, () => new Undo(strapi));
