import { errors, type Content, type Core } from 'mortise-cms/internal';
import { displayName } from '../../shared/content-types.ts';
import { serviceOf } from '../upload/services.ts';
import { addComment, readComments, type Comment, type NewComment } from './comments.ts';
import { announce } from './events.ts';
import { assertMayOpen, guardOf, may, mayOnOthers, owns, requireSet, type SetCaller } from './permissions.ts';
import { isUnmerged, previewChangeSet, previewKeyOf, UNMERGED } from './preview.ts';
import { cancelSchedule, readSchedules, saveSchedule, type Schedule } from './schedule.ts';
import { IMPLICIT_SETS } from './tables.ts';
import { futureInstant, type ScheduleTime } from './time.ts';

const MOST_UNMERGED = 1000;
const DEFAULT_LIMIT = 25;

export interface SetSummary extends Content.ChangeSet {
  schedule?: Pick<Schedule, 'at' | 'timeZone' | 'publish' | 'userId' | 'tokenId'>;
  /** The caller may do these to the set in the state that it has now. */
  can: { change: boolean; merge: boolean; revert: boolean };
}

export type SetOutcome = SetSummary & Omit<Content.MergeResult, 'callId' | 'documents'>;

export interface SetDetails {
  title: string;
  description?: string | null;
}

export interface SetFilter extends Pick<Content.ChangeSetFilter, 'states' | 'before' | 'limit'> {
  /** Only the sets that change this document are listed. The caller must be known to read it. */
  document?: { uid: string; documentId: string };
}

export type MergeRequest = Partial<ScheduleTime> &
  Pick<Content.MergeOptions, 'publish' | 'expectedVersion' | 'outsideChanges'>;

export interface ScheduledDocument extends ScheduleTime {
  uid: string;
  documentId: string;
  locale?: string;
  action: 'publish' | 'unpublish';
  expectedVersion?: number;
}

function shown(schedule: Schedule | undefined): SetSummary['schedule'] {
  if (!schedule) return undefined;
  const { at, timeZone, publish, userId, tokenId } = schedule;
  return { at, timeZone, publish, userId, tokenId };
}

/** The service `plugin::change-sets.sets` has the rules for who may do what to a set. Tools and the panel both use it. */
export class SetService {
  readonly #strapi: Core.Strapi;
  readonly #sets: Core.Strapi['content']['changeSets'];

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#sets = strapi.content.changeSets;
  }

  async create(caller: SetCaller, { title, description }: SetDetails): Promise<SetSummary> {
    assertMayOpen(this.#strapi, caller);
    const owner = { userId: caller.user.id, tokenId: caller.token?.id ?? null };
    if ((await this.#sets.list({ ...owner, states: UNMERGED, limit: MOST_UNMERGED })).length === MOST_UNMERGED)
      throw new errors.ValidationError(
        `You have ${MOST_UNMERGED} change sets that are not merged. Discard some first.`,
      );
    return this.#summary(caller, await this.#sets.create({ title, description, ...owner }));
  }

  async get(caller: SetCaller, id: number): Promise<SetSummary> {
    return this.#summary(caller, await requireSet(this.#strapi, caller, id, 'read'));
  }

  /** The newest set comes first. `nextBefore` is the `before` of the next page. */
  async list(caller: SetCaller, filter: SetFilter = {}): Promise<{ results: SetSummary[]; nextBefore?: number }> {
    const { states, document, limit = DEFAULT_LIMIT } = filter;
    const owner = mayOnOthers(caller, 'read') ? {} : { userId: caller.user.id, tokenId: caller.token?.id };
    const found: Content.ChangeSet[] = [];
    for (let { before } = filter; found.length <= limit;) {
      const page = await this.#sets.list({ ...owner, states, before, limit: limit + 1 });
      for (const set of page) if (await this.#isListed(set, document)) found.push(set);
      if (page.length <= limit) break;
      before = page.at(-1)!.id;
    }
    const results = await this.#summaries(caller, found.slice(0, limit));
    return { results, nextBefore: found.length > limit ? results.at(-1)!.id : undefined };
  }

  /** Runs `work` inside a set. The set checks nothing about content, so `work` must use the caller's guard. */
  async run<Result>(
    caller: SetCaller,
    id: number,
    level: 'read' | 'write',
    work: () => Result,
  ): Promise<Awaited<Result>> {
    const set = await requireSet(this.#strapi, caller, id, level === 'read' ? 'read' : 'update');
    return this.#sets.run(set, work, { readOnly: level === 'read' });
  }

  async review(
    caller: SetCaller,
    id: number,
    options: Omit<Content.ReviewOptions, 'guard'> = {},
  ): Promise<Content.Review> {
    await requireSet(this.#strapi, caller, id, 'read');
    return this.#sets.review(id, { ...options, guard: guardOf(this.#strapi, caller) });
  }

  /** A preview shows every change, so a caller from whom any is hidden gets no key. */
  async previewKeys(caller: SetCaller, id: number): Promise<{ previewKey?: string; previewKeyWithPublish?: string }> {
    const set = await requireSet(this.#strapi, caller, id, 'read');
    if (!isUnmerged(set) || !(await this.#readsAll(caller, id))) return {};
    return {
      previewKey: await previewKeyOf(this.#strapi, { id, publish: false }),
      previewKeyWithPublish: await previewKeyOf(this.#strapi, { id, publish: true }),
    };
  }

  /** Runs `work` in the set whose preview key a request has, if any. Routes of the Content API get this by themselves. */
  preview(ctx: Core.Context, work: () => Promise<unknown>): Promise<unknown> {
    return previewChangeSet(this.#strapi, ctx, work);
  }

  async comments(caller: SetCaller, id: number): Promise<Comment[]> {
    const set = await requireSet(this.#strapi, caller, id, 'read');
    const comments = await readComments(this.#strapi, id);
    if (comments.every(({ documentId, error }) => !documentId && !error) || (await this.#readsAll(caller, id)))
      return comments;
    // A comment on a document is meant for the set's owner. Others might learn from it what they may not read.
    return comments
      .filter(
        ({ documentId, userId }) => !documentId || owns(caller, set) || (!caller.token && userId === caller.user.id),
      )
      .map((comment) => ({ ...comment, error: null }));
  }

  async comment(caller: SetCaller, id: number, { text, documentId }: NewComment): Promise<Comment> {
    await requireSet(this.#strapi, caller, id, 'read');
    return addComment(this.#strapi.db, id, { text, documentId, userId: caller.user.id, tokenId: caller.token?.id });
  }

  /** Asks for review. Submitting a submitted set again tells nobody twice. */
  async submit(caller: SetCaller, id: number, { title, description }: Partial<SetDetails> = {}): Promise<SetSummary> {
    await requireSet(this.#strapi, caller, id, 'update');
    return this.#change(caller, id, async ({ state }) => {
      if (state === 'scheduled') throw new errors.ConflictError(`The change set ${id} is already scheduled to merge.`);
      if ((await this.#sets.stagedKeys(id, { limit: 1 })).length === 0)
        throw new errors.ValidationError(`The change set ${id} has no changes. Write into it with "changeSet": ${id}.`);
      const set = await this.#sets.update(id, { state: 'submitted', title, description });
      if (state === 'open') await announce(this.#strapi, 'submit', set);
      return set;
    });
  }

  /** Makes a submitted or scheduled set open again, with a comment that says why. */
  async sendBack(caller: SetCaller, id: number, text?: string, documentId?: string): Promise<SetSummary> {
    await requireSet(this.#strapi, caller, id, 'update', 'merge');
    return this.#change(caller, id, async ({ state }) => {
      if (text) await this.comment(caller, id, { text, documentId });
      await cancelSchedule(this.#strapi, id);
      const set = await this.#sets.update(id, { state: 'open' });
      if (state !== 'open') await announce(this.#strapi, 'send-back', set);
      return set;
    });
  }

  async drop(caller: SetCaller, id: number, target: Omit<Content.DropOptions, 'guard'>): Promise<SetSummary> {
    await requireSet(this.#strapi, caller, id, 'update');
    await this.#sets.drop(id, { ...target, guard: guardOf(this.#strapi, caller) });
    return this.#settled(caller, id);
  }

  async resolve(caller: SetCaller, id: number, choice: Omit<Content.ResolveOptions, 'guard'>): Promise<SetSummary> {
    await requireSet(this.#strapi, caller, id, 'update');
    await this.#sets.resolve(id, { ...choice, guard: guardOf(this.#strapi, caller) });
    return this.#settled(caller, id);
  }

  async discard(caller: SetCaller, id: number): Promise<SetSummary> {
    await requireSet(this.#strapi, caller, id, 'update');
    const discard = async (): Promise<void> => {
      const { state } = await this.#sets.update(id, {});
      await cancelSchedule(this.#strapi, id);
      const set = await this.#sets.discard(id);
      // Nobody outside has heard of a set that is still open.
      if (state !== 'open') await announce(this.#strapi, 'discard', set);
    };
    await this.#strapi.db.transaction(discard, { large: true });
    return this.#settled(caller, id);
  }

  /** Merges a set now or, with `at`, schedules it. A schedule that could not merge today is refused at once. */
  async merge(caller: SetCaller, id: number, request: MergeRequest = {}): Promise<SetOutcome> {
    const strapi = this.#strapi;
    const { publish = false, at, timeZone, expectedVersion, outsideChanges } = request;
    const { version } = await requireSet(strapi, caller, id, 'merge');
    if (at === undefined) {
      if (timeZone !== undefined)
        throw new errors.ValidationError('"timeZone" needs "at". Leave out both to merge now.');
      const { editedAfterPublish } = await this.#sets.merge(id, {
        guard: guardOf(strapi, caller),
        publish,
        expectedVersion,
        outsideChanges,
        beforeCommit: (result) => this.#conclude(id, 'merge', result),
      });
      return { ...(await this.#settled(caller, id)), editedAfterPublish };
    }
    return this.#schedule(
      caller,
      id,
      { at, timeZone },
      { publish, version: expectedVersion ?? version },
      outsideChanges,
    );
  }

  /** Merges a set for a command, which has no caller and may do anything. */
  async mergeUnchecked(id: number, publish?: boolean): Promise<void> {
    await this.#sets.merge(id, { publish, beforeCommit: (result) => this.#conclude(id, 'merge', result) });
    await serviceOf(this.#strapi, 'retention').settle([]);
  }

  /** Throws what would stop a set's scheduled merge if it ran now, as this caller. */
  async checkSchedule(caller: SetCaller, id: number): Promise<void> {
    await requireSet(this.#strapi, caller, id, 'read');
    const { publish, outsideChanges } = (await readSchedules(this.#strapi, [id])).get(id) ?? {};
    await this.#sets.check(id, { guard: guardOf(this.#strapi, caller), publish, outsideChanges });
  }

  /** Cancels a schedule, and leaves the set for review. */
  async unschedule(caller: SetCaller, id: number): Promise<SetSummary> {
    await requireSet(this.#strapi, caller, id, 'merge', 'update');
    return this.#change(caller, id, async (set) => {
      await cancelSchedule(this.#strapi, id);
      return set.state === 'scheduled' ? this.#sets.update(id, { state: 'submitted' }) : set;
    });
  }

  async revert(caller: SetCaller, id: number, skipConflicts: boolean = false): Promise<SetOutcome> {
    await requireSet(this.#strapi, caller, id, 'merge');
    const guard = guardOf(this.#strapi, caller);
    const { skipped, skippedMore } = await this.#sets.revert(id, {
      guard,
      skipConflicts,
      beforeCommit: (result) => this.#conclude(id, 'revert', result),
    });
    return { ...(await this.#settled(caller, id)), skipped, skippedMore };
  }

  /** Waits until the URLs of files answer as the set has left them. If the storage fails, the server keeps trying. */
  async #settled(caller: SetCaller, id: number): Promise<SetSummary> {
    await serviceOf(this.#strapi, 'retention').settle([]);
    return this.get(caller, id);
  }

  /** Stages `work`, which publishes or unpublishes a document, in a set of its own and schedules that. If any step fails, no set is left. */
  scheduleWork<Result>(
    caller: SetCaller,
    { uid, documentId, locale, action, at, timeZone }: ScheduledDocument,
    work: () => Promise<Result>,
  ): Promise<{ set: SetSummary; result: Result }> {
    const strapi = this.#strapi;
    const title = scheduleTitle(action, strapi.content.model(uid));
    const unpublishes = action === 'unpublish' ? { uid, documentId, locale } : undefined;
    return strapi.db.transaction(async () => {
      const { id } = await this.create(caller, { title });
      const result = await this.#sets.run(id, work);
      const { version } = await requireSet(strapi, caller, id, 'merge');
      return {
        set: await this.#schedule(caller, id, { at, timeZone }, { publish: false, version, unpublishes }),
        result,
      };
    });
  }

  /** Schedules one document to be published, as its draft is now, or unpublished. Discarding the set cancels that. */
  async scheduleDocument(caller: SetCaller, request: ScheduledDocument): Promise<SetSummary> {
    const { uid, action, documentId, locale, expectedVersion } = request;
    const documents = this.#strapi.documents.as(guardOf(this.#strapi, caller))(uid);
    const { set } = await this.scheduleWork(caller, request, async () => {
      if (!(await documents.findOne({ documentId, locale, fields: 'id' })))
        throw new errors.NotFoundError(`There is no such document to ${action}.`);
      await documents[action]({ documentId, locale, expectedVersion, fields: 'id' });
    });
    return set;
  }

  async #schedule(
    caller: SetCaller,
    id: number,
    when: ScheduleTime,
    merge: Pick<Schedule, 'publish' | 'version' | 'unpublishes'>,
    agreedChanges?: readonly string[],
  ): Promise<SetSummary> {
    const strapi = this.#strapi;
    const { publish, version: expectedVersion } = merge;
    const time = { at: futureInstant(when).toISOString(), timeZone: when.timeZone ?? null };
    const outsideChanges = await this.#sets.check(id, {
      guard: guardOf(strapi, caller),
      publish,
      expectedVersion,
      outsideChanges: agreedChanges,
    });
    const scheduler = { userId: caller.user.id, tokenId: caller.token?.id ?? null };
    return this.#change(caller, id, async () => {
      const set = await this.#sets.update(id, { state: 'scheduled', expectedVersion });
      await saveSchedule(strapi, set, { ...time, ...merge, ...scheduler, outsideChanges });
      await announce(strapi, 'schedule', set, time);
      return set;
    });
  }

  /** Runs last in the transaction of a merge or a revert. */
  async #conclude(id: number, verb: 'merge' | 'revert', { callId, documents }: Content.MergeResult): Promise<void> {
    await cancelSchedule(this.#strapi, id);
    const set = (await this.#sets.get(id))!;
    await announce(
      this.#strapi,
      verb,
      { ...set, state: verb === 'merge' ? 'merged' : 'reverted' },
      { callId, documents },
    );
  }

  /** Runs `work` in a transaction, on a set that is locked and not merged. */
  async #change(
    caller: SetCaller,
    id: number,
    work: (set: Content.ChangeSet) => Promise<Content.ChangeSet>,
  ): Promise<SetSummary> {
    const changed = await this.#strapi.db.transaction(async () => work(await this.#sets.update(id, {})));
    return this.#summary(caller, changed);
  }

  #readsAll(caller: SetCaller, id: number): Promise<boolean> {
    return this.#sets.readsAll(id, guardOf(this.#strapi, caller));
  }

  async #isListed({ id, state, version }: Content.ChangeSet, document: SetFilter['document']): Promise<boolean> {
    if (document) {
      const { uid: type, documentId } = document;
      if ((await this.#sets.stagedKeys(id, { type, documentIds: [documentId] })).length > 0) return true;
      // There is nothing to stage for the unpublishing of a document that is not live yet.
      const schedule = state === 'scheduled' ? (await readSchedules(this.#strapi, [id])).get(id) : undefined;
      return schedule?.unpublishes?.uid === type && schedule.unpublishes.documentId === documentId;
    }
    // A proposer's first write opens a set before it runs, and may then be refused or be only a dry run.
    const sql = `select 1 from ${IMPLICIT_SETS} where change_set = ?`;
    return version > 1 || (await this.#strapi.db.select(sql, [id])).length === 0;
  }

  async #summary(caller: SetCaller, set: Content.ChangeSet): Promise<SetSummary> {
    return (await this.#summaries(caller, [set]))[0]!;
  }

  async #summaries(caller: SetCaller, sets: readonly Content.ChangeSet[]): Promise<SetSummary[]> {
    const scheduled = sets.flatMap(({ id, state }) => (state === 'scheduled' ? id : []));
    const schedules = scheduled.length > 0 ? await readSchedules(this.#strapi, scheduled) : undefined;
    return sets.map((set) => ({
      ...set,
      schedule: shown(schedules?.get(set.id)),
      can: {
        change: isUnmerged(set) && may(caller, 'update', set),
        merge: isUnmerged(set) && may(caller, 'merge', set),
        revert: set.state === 'merged' && !set.isExpired && may(caller, 'merge', set),
      },
    }));
  }
}

/** The title names no document, since people who see the set may not be allowed to read it. */
export const scheduleTitle = (action: 'publish' | 'unpublish', model: Content.Model): string =>
  `Scheduled ${action}: ${displayName(model)}`;

export const changeSetsOf = (strapi: Core.Strapi): SetService => strapi.service<SetService>('plugin::change-sets.sets');
