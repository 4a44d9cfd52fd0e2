// A scheduled merge is a job. The row beside it shows the schedule, and tells the job that it is still wanted.
import { errors, newCallId, outcomeOf, runAs, type Content, type Core } from 'mortise-cms/internal';
import { emailDelivery, sendEmail } from '../../shared/email.ts';
import { addComment } from './comments.ts';
import { announce } from './events.ts';
import { guardOf, requireSet, type SetCaller } from './permissions.ts';
import { isUnmerged } from './preview.ts';
import { SCHEDULES } from './tables.ts';

const JOB = 'change-sets.merge';

export interface Schedule {
  /** This is the instant, in UTC. */
  at: string;
  timeZone: string | null;
  publish: boolean;
  /** The merge is made only at this version of the set, and as this user and token. */
  version: number;
  userId: number;
  tokenId: number | null;
  /** The merge may publish these changes from outside the set, which had been reviewed when it was scheduled. */
  outsideChanges: string[];
  /** The set exists only to unpublish this document, whichever version of it is live by then. */
  unpublishes?: { uid: string; documentId: string; locale?: string };
}

type Input = Schedule & { id: number };

export async function readSchedules({ db }: Core.Strapi, ids: readonly number[]): Promise<Map<number, Schedule>> {
  const rows = await db.select<{ id: number; schedule: string }>(
    `select change_set as id, schedule from ${SCHEDULES} where ${db.dialect.inList('change_set')}`,
    [db.dialect.list(ids)],
  );
  return new Map(rows.map(({ id, schedule }) => [id, JSON.parse(schedule) as Schedule]));
}

/** Says whether there was a schedule. Call it in a transaction that has locked the set. */
async function deleteSchedule({ db }: Core.Strapi, id: number, only?: Schedule): Promise<boolean> {
  const sql = `delete from ${SCHEDULES} where change_set = ? and schedule = coalesce(?, schedule) returning change_set`;
  return (await db.write(sql, [id, only ? JSON.stringify(only) : null])).length > 0;
}

export async function cancelSchedule(strapi: Core.Strapi, id: number): Promise<void> {
  if (await deleteSchedule(strapi, id)) await strapi.jobs.cancel({ name: JOB, key: String(id) });
}

export async function saveSchedule(strapi: Core.Strapi, set: Content.ChangeSet, schedule: Schedule): Promise<void> {
  const { id, title } = set;
  await deleteSchedule(strapi, id);
  await strapi.db.write(`insert into ${SCHEDULES} (change_set, schedule) values (?, ?)`, [
    id,
    JSON.stringify(schedule),
  ]);
  await strapi.jobs.enqueue(JOB, { id, ...schedule }, { at: schedule.at, key: String(id), title: `Merge "${title}"` });
}

async function schedulerOf({ access }: Core.Strapi, { userId, tokenId }: Schedule): Promise<SetCaller> {
  const caller = await (tokenId === null ? access.callerForUser(userId) : access.callerForToken(tokenId));
  if (caller) return caller;
  throw new errors.UnauthorizedError('Whoever scheduled it is now blocked or deleted.');
}

/** Stages an unpublish anew, since the document may have been published, or published again, after it was scheduled. */
async function restage(strapi: Core.Strapi, id: number, schedule: Schedule, guard: Content.Guard): Promise<number> {
  const { changeSets } = strapi.content;
  const { uid, documentId, locale } = schedule.unpublishes!;
  await changeSets.update(id, { expectedVersion: schedule.version });
  if ((await changeSets.stagedKeys(id)).length > 0) await changeSets.drop(id, { type: uid, documentId });
  await changeSets.run(id, () => strapi.documents.as(guard)(uid).unpublish({ documentId, locale, fields: 'id' }));
  return (await changeSets.get(id))!.version;
}

async function merge(strapi: Core.Strapi, { id, ...schedule }: Input): Promise<void> {
  const caller = await schedulerOf(strapi, schedule);
  const set = await requireSet(strapi, caller, id, 'merge');
  const guard = guardOf(strapi, caller);
  const mergeAt = (version: number): Promise<unknown> =>
    strapi.content.changeSets.merge(id, {
      guard,
      publish: schedule.publish,
      expectedVersion: version,
      outsideChanges: schedule.outsideChanges,
      async beforeCommit(result) {
        if (!(await deleteSchedule(strapi, id, schedule))) throw new errors.ConflictError('Its schedule was changed.');
        await announce(strapi, 'merge', { ...set, version, state: 'merged' }, result);
      },
    });
  if (schedule.unpublishes)
    await strapi.db.transaction(async () => mergeAt(await restage(strapi, id, schedule, guard)), { large: true });
  else await mergeAt(schedule.version);
}

/** The message quotes no content, since its readers may not be allowed to see it. */
async function emailFailure(strapi: Core.Strapi, set: Content.ChangeSet, { userId }: Schedule): Promise<void> {
  if (emailDelivery(strapi) !== 'sent') return;
  for (const id of new Set([userId, set.userId ?? userId])) {
    const to = (await strapi.access.callerForUser(id))?.user.email;
    const text = `The change set ${set.id}, "${set.title}", was not merged at its time. Its comments in the admin panel say why.`;
    if (to) await sendEmail(strapi, { to, subject: 'A scheduled change set was not merged', text });
  }
}

/** Leaves the set for review again, unless its schedule has been cancelled, changed or carried out meanwhile. */
function reportFailure(strapi: Core.Strapi, { id, ...schedule }: Input, error: string): Promise<void> {
  const { db, content, log } = strapi;
  return db.transaction(async () => {
    const found = await content.changeSets.get(id);
    let set = found && isUnmerged(found) && (await content.changeSets.update(id, {}));
    if (!set || !(await deleteSchedule(strapi, id, schedule))) return;
    if (set.state === 'scheduled') set = await content.changeSets.update(id, { state: 'submitted' });
    await addComment(db, id, { text: `The merge that was scheduled for ${schedule.at} was not made.`, error });
    await announce(strapi, 'merge-failed', set, { at: schedule.at });
    log.warn(`The scheduled merge of the change set ${id} was not made. Its comments say why.`);
    db.afterCommit(() => emailFailure(strapi, set, schedule));
  });
}

export function defineMergeJob(strapi: Core.Strapi): void {
  strapi.jobs.define<Input>(JOB, {
    title: 'Merge a change set',
    onStop: ({ input }) => reportFailure(strapi, input, 'An admin stopped its job.'),
    // The set's title may resemble an erased document, which is no reason to call off the merge.
    onErase: ({ input }) => input,
    async run({ input, isLastAttempt }) {
      const { id, userId, tokenId } = input;
      if (!(await readSchedules(strapi, [id])).has(id)) return;
      const actor = { via: 'code', userId, tokenId: tokenId ?? undefined, name: JOB, callId: newCallId() } as const;
      const startedAt = Date.now();
      const entry = { ...actor, kind: 'job', startedAt, detail: { changeSet: id } };
      try {
        await runAs(actor, () => merge(strapi, input));
        strapi.audit.record({ ...entry, outcome: 'ok', durationMs: Date.now() - startedAt });
      } catch (error) {
        // A refusal would only be repeated, but a database that is busy or out of reach may come back.
        const isRefusal = error instanceof errors.ApplicationError && error.status < 500;
        const outcome = (isRefusal && outcomeOf(error)) || 'error';
        strapi.audit.record({ ...entry, outcome, durationMs: Date.now() - startedAt, error });
        if (!isRefusal && !isLastAttempt) throw error;
        await reportFailure(strapi, input, isRefusal ? error.message : 'The server failed. Its log has the error.');
        if (!isRefusal) throw error;
      }
    },
  });
}
