import { LRUCache } from 'lru-cache';
import type { SqlValue, TransactionOptions } from '../../database/index.ts';
import { currentActor, currentChangeSet, errors, outsideChangeSet, withChangeSet } from '../../utils/index.ts';
import type { DocumentMiddleware } from '../documents.ts';
import type { Engine } from '../engine.ts';
import { createOverlays } from '../evolution/overlays.ts';
import type { Guard } from '../guard/guard.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import type * as Merge from './merge/types.ts';
import {
  readMerger,
  type SetMerger,
  lockSet,
  readSet,
  requireSet,
  requireUnexpired,
  requireUnmerged,
  requireVersion,
  selectSets,
  SET_COLUMNS,
  toChangeSet,
  type ChangeSet,
  type ChangeSetState,
} from './sets.ts';
import {
  clearOverlay,
  deleteAll,
  stagedKeys,
  stagedRows,
  stagedTypes,
  type StagedDocument,
  type StagedFilter,
} from './staged.ts';
import { pruneSets } from './upkeep.ts';

export interface NewChangeSet {
  title: string;
  description?: string | null;
  /** The owner is the current actor unless these are given. */
  userId?: number | null;
  tokenId?: number | null;
}

export interface ChangeSetFilter {
  states?: readonly ChangeSetState[];
  userId?: number;
  /** With null, only the sets that no token opened are listed. */
  tokenId?: number | null;
  /** Only sets with a lower id are listed, which allows paging. */
  before?: number;
  limit?: number;
}

export interface ChangeSetUpdate {
  title?: string;
  description?: string | null;
  state?: 'open' | 'submitted' | 'scheduled';
  /** Refuses the update unless the set is still at this version. */
  expectedVersion?: number;
}

export interface RunOptions {
  /** Refuses every write. */
  readOnly?: boolean;
  /** Previews a merge with `publish`: reads of published content give the drafts that the set changed. It implies `readOnly`. */
  publish?: boolean;
}

/** A listener runs in the transaction that discards a set, while the set still has its documents. */
export type DiscardListener = (set: ChangeSet) => void | Promise<void>;

const DEFAULT_LIMIT = 25;
const REMEMBERED_SETS = 200;
const LONGEST_TITLE = 200;
const LONGEST_DESCRIPTION = 10_000;

function checkText({ title, description }: { title: unknown; description?: unknown }): void {
  if (typeof title !== 'string' || title.trim() === '' || title.length > LONGEST_TITLE)
    throw new errors.ValidationError(`title must be text of 1 to ${LONGEST_TITLE} characters.`);
  if (description != null && (typeof description !== 'string' || description.length > LONGEST_DESCRIPTION))
    throw new errors.ValidationError(`description must be text of at most ${LONGEST_DESCRIPTION} characters.`);
}

/** `strapi.content.changeSets`: branches of all content. It checks no permission on a set, which is up to its callers. */
export class ChangeSets {
  readonly #engine: Engine;
  readonly #middlewares: () => readonly DocumentMiddleware[];
  readonly #discardListeners: DiscardListener[] = [];
  readonly #types = new LRUCache<number, { version: number; types: Set<string> }>({ max: REMEMBERED_SETS });

  constructor(engine: Engine, middlewares: () => readonly DocumentMiddleware[]) {
    this.#engine = engine;
    this.#middlewares = middlewares;
  }

  async create(given: NewChangeSet): Promise<ChangeSet> {
    checkText(given);
    const { db } = this.#engine;
    const actor = currentActor();
    const { title, description = null, userId = actor.userId ?? null, tokenId = actor.tokenId ?? null } = given;
    return this.#transaction(async () => {
      await createOverlays(db);
      const [row] = await db.write<ChangeSet>(
        `insert into mortise_change_sets (title, description, state, version, user_id, token_id, created_at, updated_at)
         values (?, ?, 'open', 1, ?, ?, ?, ?) returning ${SET_COLUMNS}`,
        [title, description, userId, tokenId, Date.now(), Date.now()],
      );
      return toChangeSet(row!);
    });
  }

  get(id: number): Promise<ChangeSet | undefined> {
    return readSet(this.#engine.db, id);
  }

  /** The newest set comes first. */
  list({ states, userId, tokenId, before, limit = DEFAULT_LIMIT }: ChangeSetFilter = {}): Promise<ChangeSet[]> {
    const { db } = this.#engine;
    const given: [string, SqlValue | undefined][] = [
      ['id < ?', before ?? Number.MAX_SAFE_INTEGER],
      [db.dialect.inList('state'), states && db.dialect.list(states)],
      ['user_id = ?', userId],
      ['coalesce(token_id, 0) = ?', tokenId === null ? 0 : tokenId],
    ];
    const tests = given.filter((test): test is [string, SqlValue] => test[1] !== undefined);
    const where = tests.map(([test]) => test).join(' and ');
    return selectSets(db, `where ${where} order by id desc limit ?`, [...tests.map(([, value]) => value), limit]);
  }

  /** Changes a set that is not merged or discarded. Its version stays, since its content does. */
  update(id: number, changes: ChangeSetUpdate): Promise<ChangeSet> {
    const { db } = this.#engine;
    return this.#transaction(async () => {
      const set = requireUnmerged(id, await lockSet(db, id));
      const { title = set.title, description = set.description, state = set.state, expectedVersion } = changes;
      checkText({ title, description });
      requireVersion(set, expectedVersion);
      return this.#save({ ...set, title, description, state });
    });
  }

  /** Drops all that a set holds. The set itself stays in the list. */
  discard(id: number): Promise<ChangeSet> {
    const { db } = this.#engine;
    return this.#transaction(
      async () => {
        const set = requireUnmerged(id, await lockSet(db, id));
        for (const listener of this.#discardListeners) await listener(set);
        await clearOverlay(this.#engine, id);
        await deleteAll(db, 'mortise_change_set_documents where change_set = ?', [id]);
        return this.#save({ ...set, state: 'discarded' });
      },
      { large: true },
    );
  }

  onDiscard(listener: DiscardListener): void {
    this.#discardListeners.push(listener);
  }

  /** Runs `work` inside a set or, with null, on the live site. A caller that has just read the set may pass it. */
  async run<Result>(
    given: ChangeSet | number | null,
    work: () => Result,
    options: RunOptions = {},
  ): Promise<Awaited<Result>> {
    const { publish = false } = options;
    const readOnly = publish || options.readOnly === true;
    // A knex query starts only when it is awaited, which must happen in the right place.
    const finish = async (): Promise<Awaited<Result>> => await work();
    if (given === null && !readOnly) return outsideChangeSet(finish);
    if (given === null) return withChangeSet({ id: null, readOnly, publish }, finish);
    const set =
      typeof given === 'object' ? requireUnmerged(given.id, given) : requireUnmerged(given, await this.get(given));
    return withChangeSet(
      { id: set.id, readOnly, publish, types: readOnly ? await this.#typesOf(set) : undefined },
      finish,
    );
  }

  /** Lists the documents that a set has written, including those that it has deleted. */
  stagedKeys(id: number, filter?: StagedFilter): Promise<Pick<StagedDocument, 'id' | 'type' | 'documentId'>[]> {
    return stagedKeys(this.#engine.db, id, filter);
  }

  /** Gives a set's rows of these documents as they are stored, by documentId. Nothing is checked. */
  stagedRows(id: number, model: Model, documentIds: readonly string[]): Promise<Map<string, StoredRow[]>> {
    return stagedRows(this.#engine.db, id, model, documentIds);
  }

  /** Gives a page of a set's changes, with its counts, conflicts and problems. It works after the merge too. */
  async review(id: number, options: Merge.ReviewOptions = {}): Promise<Merge.Review> {
    return this.#inspect(id, (await import('./merge/review.ts')).reviewSet, options);
  }

  /** Gives the edits outside a set that the current actor's reviews have shown, as a merge's `outsideChanges`. */
  async reviewedOutsideChanges(id: number): Promise<string[]> {
    return [...(await (await import('./merge/seen.ts')).seenChanges(this.#engine.db, id))];
  }

  async readsAll(id: number, guard?: Guard): Promise<boolean> {
    return this.#inspect(id, (await import('./merge/review.ts')).readsEveryChange, guard);
  }

  /** Lists what a merge or a revert would do to which types, whoever may read them. */
  async actions(id: number, options: { publish?: boolean; revert?: boolean } = {}): Promise<Merge.TypeAction[]> {
    return this.#inspect(id, (await import('./merge/review.ts')).actionsOf, options);
  }

  /** Throws what a merge would throw before it writes. App code does not run. It gives the merge's `outsideChanges`. */
  async check(id: number, options: Omit<Merge.MergeOptions, 'beforeCommit'> = {}): Promise<string[]> {
    return this.#inspect(id, (await import('./merge/apply.ts')).checkSet, options);
  }

  merge(id: number, options: Merge.MergeOptions = {}): Promise<Merge.MergeResult> {
    return this.#apply(id, { ...options, isRevert: false });
  }

  /** Takes a merge back, and keeps what others have changed since. */
  revert(id: number, options: Merge.RevertOptions = {}): Promise<Merge.MergeResult> {
    return this.#apply(id, { ...options, isRevert: true });
  }

  async drop(id: number, options: Merge.DropOptions): Promise<void> {
    const { dropChange } = await import('./merge/edit.ts');
    return this.#transaction(() => dropChange(this.#engine, id, options));
  }

  async resolve(id: number, options: Merge.ResolveOptions): Promise<void> {
    const { resolveConflict } = await import('./merge/edit.ts');
    return this.#transaction(() => resolveConflict(this.#engine, id, options));
  }

  /** Yields what a set changes, or has changed, for an export. */
  async *documents(id: number): AsyncGenerator<Merge.CarriedDocument> {
    const set = requireUnexpired(requireSet(id, await this.get(id)));
    yield* (await import('./merge/carry.ts')).carriedDocuments(this.#engine, set);
  }

  /** Stages a change that was made on another site, unchecked. It gives false if this site has that change already. */
  async stage(id: number, document: Merge.CarriedDocument): Promise<boolean> {
    const { stageCarried } = await import('./merge/carry.ts');
    return this.#transaction(() => stageCarried(this.#engine, id, document));
  }

  /** Forgets the changes of the sets that were merged or reverted before this time. The sets stay in the list. */
  prune(cutoff: Date): Promise<void> {
    return pruneSets(this.#engine.db, cutoff);
  }

  /** Says who merged a set, or who reverted it, and when. */
  merger(id: number, { isRevert = false }: { isRevert?: boolean } = {}): Promise<SetMerger | undefined> {
    return readMerger(this.#engine.db, id, isRevert);
  }

  /** Every write raises a set's version. One that a transaction sees may still be rolled back, and be used again. */
  async #typesOf({ id, version }: ChangeSet): Promise<Set<string>> {
    const { db } = this.#engine;
    if (db.inTransaction()) return stagedTypes(db, id);
    const known = this.#types.get(id);
    if (known?.version === version) return known.types;
    const types = await stagedTypes(db, id);
    this.#types.set(id, { version, types });
    return types;
  }

  async #apply(id: number, options: Merge.MergeOptions & { isRevert: boolean }): Promise<Merge.MergeResult> {
    // Otherwise code that is confined to a set could change the live site.
    if (currentChangeSet())
      throw new errors.ForbiddenError('A change set cannot be merged or reverted from inside one.');
    return (await import('./merge/apply.ts')).applySet(this.#engine, this.#middlewares(), id, options);
  }

  #inspect<Options, Result>(
    id: number,
    inspect: (engine: Engine, set: ChangeSet, options: Options) => Promise<Result>,
    options: Options,
  ): Promise<Result> {
    return outsideChangeSet(async () => inspect(this.#engine, requireSet(id, await this.get(id)), options));
  }

  #transaction<Result>(work: () => Promise<Result>, options?: TransactionOptions): Promise<Result> {
    return outsideChangeSet(() => this.#engine.db.transaction(work, options));
  }

  async #save({ id, title, description, state }: ChangeSet): Promise<ChangeSet> {
    const [row] = await this.#engine.db.write<ChangeSet>(
      `update mortise_change_sets set title = ?, description = ?, state = ?, updated_at = ? where id = ? returning ${SET_COLUMNS}`,
      [title, description, state, Date.now(), id],
    );
    return toChangeSet(row!);
  }
}
