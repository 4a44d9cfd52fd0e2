import { pacer } from '../../utils/index.ts';
import { changedFields } from '../compare/difference.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { intersect, maskOf } from '../guard/mask.ts';
import type { Document, SelectParams } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import { View } from '../query/view.ts';
import { presentMasked } from '../read/present.ts';
import { pruneFormerLinks } from '../storage/link-order.ts';
import { selectCandidates, type RevisionFilter } from './candidates.ts';
import { revisionsIn, type Period, type RevisionHead } from './period.ts';
import {
  readableRevision,
  readRevision,
  SAME_VERSION,
  selectRevisions,
  versionKey,
  type ReadRevision,
  type Revision,
} from './read.ts';
import { deleteRevisions } from './snapshots.ts';

export interface ListedRevision extends Revision {
  /** This is the previous revision of the same locale and status, if it is still kept. */
  previousId: number | null;
  /** These readable fields differ from the previous revision. The list is empty when there is none. */
  changedFields: string[];
}

export interface RevisionPage {
  revisions: ListedRevision[];
  /** Pass this as `before` to get the next page. */
  nextBefore?: number;
}

const DEFAULT_LIMIT = 25;
/** One page skips at most this many revisions that the caller may not read. */
const MAX_SKIPPED = 20_000;
/** A skipped revision whose snapshot had to be read, as when its document is deleted, counts as this many. */
const SNAPSHOT_COST = 20;
const LARGEST_BATCH = 2000;
const PRUNE_BATCH = 250;

/** `strapi.content.revisions`. To bring one back, use the document service's `restore`. */
export class Revisions {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The newest revision comes first. */
  async list(filter: RevisionFilter, guard?: Guard): Promise<ListedRevision[]> {
    return (await this.#scan(filter, guard, Infinity)).revisions;
  }

  /** Lists at a bounded cost, so a page can be short or empty if the caller may read little of the history. */
  async page({ limit = DEFAULT_LIMIT, ...filter }: RevisionFilter, guard?: Guard): Promise<RevisionPage> {
    // Stopping short in one document's history would tell that it exists.
    const budget = filter.documentId == null ? MAX_SKIPPED : Infinity;
    const found = await this.#scan({ ...filter, limit: limit + 1 }, guard, budget);
    const revisions = found.revisions.slice(0, limit);
    return found.revisions.length > limit ? { revisions, nextBefore: revisions.at(-1)?.revisionId } : found;
  }

  /** Yields who changed what in a period, across types, in batches and newest first. */
  during(period: Period, guard?: Guard): AsyncGenerator<RevisionHead[]> {
    return revisionsIn(this.#engine, period, guard);
  }

  /** Gives the document as it was, with its links followed to today's documents. */
  async get(
    revisionId: number,
    params: SelectParams = {},
    guard?: Guard,
  ): Promise<(ListedRevision & { document: Document }) | undefined> {
    const found = await readRevision(this.#engine, guard, revisionId);
    if (!found) return undefined;
    const query = parseQuery(accessOf(guard, 'read', found.model), params);
    const presentation = { query, visibility: 'draft' } as const;
    const [document] = await presentMasked(this.#engine, presentation, [found.snapshot], [found.mask]);
    return { ...(await this.#compare(found, guard)), document: document! };
  }

  /**
   * Forgets each state that was replaced or removed before `cutoff`. A state is kept for as long as it is current, so
   * the first change in years can still be undone.
   */
  async prune(cutoff: Date): Promise<void> {
    const { db } = this.#engine;
    await pruneFormerLinks(db, cutoff);
    for (let from = 0; ;) {
      const batch = await db.select<{ id: number; at: number }>(
        `select id, created_at as at from mortise_revisions where id > ? order by id limit ${PRUNE_BATCH}`,
        [from],
      );
      const last = batch.findLast(({ at }) => at < cutoff.getTime());
      if (!last) return;
      await deleteRevisions(
        db,
        `id > ? and id <= ? and created_at < ? and (action in ('delete', 'unpublish') or exists (
           select 1 from mortise_revisions later
           where later.document_id = mortise_revisions.document_id and later.id > mortise_revisions.id
             and later.type = mortise_revisions.type and later.locale = mortise_revisions.locale
             and later.status = mortise_revisions.status and later.created_at < ?))`,
        [from, last.id, cutoff.getTime(), cutoff.getTime()],
      );
      from = last.id;
    }
  }

  async #scan(filter: RevisionFilter, guard: Guard | undefined, budget: number): Promise<RevisionPage> {
    const { limit = DEFAULT_LIMIT } = filter;
    const revisions: ListedRevision[] = [];
    let before = filter.before ?? Number.MAX_SAFE_INTEGER;
    const pause = pacer();
    for (let size = limit; revisions.length < limit; size = Math.min(size * 4, LARGEST_BATCH)) {
      const batch = await selectCandidates(this.#engine, guard, { ...filter, before, limit: size });
      for (const { id, isHidden } of batch) {
        if (revisions.length === limit) break;
        if (budget <= 0) return { revisions, nextBefore: before };
        const found = !isHidden && (await readRevision(this.#engine, guard, id));
        if (found) revisions.push(await this.#compare(found, guard));
        else budget -= isHidden ? 1 : SNAPSHOT_COST;
        before = id;
        await pause();
      }
      if (batch.length < size) break;
    }
    return { revisions };
  }

  async #compare({ revision, model, snapshot, mask }: ReadRevision, guard: Guard | undefined): Promise<ListedRevision> {
    const params = [...versionKey(revision), revision.revisionId];
    const [row] = await selectRevisions(this.#engine.db, `${SAME_VERSION} and id < ?`, params, 1);
    const previous = row && (await readableRevision(this.#engine, guard, row));
    if (!previous) return { ...revision, previousId: null, changedFields: [] };
    const both = intersect(mask, previous.mask);
    const view = new View(accessOf(guard, 'read', model));
    const comparable = model.declared.filter((field) => maskOf(both, field) === true && view.sees(field));
    const changed = changedFields(comparable, previous.snapshot, snapshot).map(({ name }) => name);
    return { ...revision, previousId: previous.revision.revisionId, changedFields: changed };
  }
}
