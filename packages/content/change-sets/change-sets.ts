import type { SqlValue } from '../../database/index.ts';
import { currentActor, errors, outsideChangeSet, withChangeSet } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { createOverlays } from '../evolution/overlays.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import {
  lockSet,
  readSet,
  requireUnmerged,
  selectSets,
  SET_COLUMNS,
  toChangeSet,
  type ChangeSet,
  type ChangeSetState,
} from './sets.ts';
import { clearOverlay, stagedKeys, stagedRows, type StagedDocument, type StagedFilter } from './staged.ts';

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
  readonly #discardListeners: DiscardListener[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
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
      if (expectedVersion !== undefined && expectedVersion !== set.version)
        throw new errors.ConflictError(
          `The change set has changed since version ${expectedVersion} and is now at version ${set.version}. Review it again.`,
          { expectedVersion, version: set.version },
        );
      return this.#save({ ...set, title, description, state });
    });
  }

  /** Drops all that a set holds. The set itself stays in the list. */
  discard(id: number): Promise<ChangeSet> {
    const { db } = this.#engine;
    return this.#transaction(async () => {
      const set = requireUnmerged(id, await lockSet(db, id));
      for (const listener of this.#discardListeners) await listener(set);
      await clearOverlay(this.#engine, id);
      db.queue('delete from mortise_change_set_documents where change_set = ?', [id]);
      return this.#save({ ...set, state: 'discarded' });
    });
  }

  onDiscard(listener: DiscardListener): void {
    this.#discardListeners.push(listener);
  }

  /** Runs `work` inside a set or, with null, on the live site. */
  async run<Result>(id: number | null, work: () => Result, options: RunOptions = {}): Promise<Awaited<Result>> {
    const { publish = false } = options;
    const readOnly = publish || options.readOnly === true;
    if (id === null && !readOnly) return await outsideChangeSet(work);
    if (id !== null) requireUnmerged(id, await this.get(id));
    return await withChangeSet({ id, readOnly, publish }, work);
  }

  /** Lists the documents that a set has written, including those that it has deleted. */
  stagedKeys(id: number, filter?: StagedFilter): Promise<Pick<StagedDocument, 'id' | 'type' | 'documentId'>[]> {
    return stagedKeys(this.#engine.db, id, filter);
  }

  /** Gives a set's rows of these documents as they are stored, by documentId. Nothing is checked. */
  stagedRows(id: number, model: Model, documentIds: readonly string[]): Promise<Map<string, StoredRow[]>> {
    return stagedRows(this.#engine.db, id, model, documentIds);
  }

  #transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    return outsideChangeSet(() => this.#engine.db.transaction(work));
  }

  async #save({ id, title, description, state }: ChangeSet): Promise<ChangeSet> {
    const [row] = await this.#engine.db.write<ChangeSet>(
      `update mortise_change_sets set title = ?, description = ?, state = ?, updated_at = ? where id = ? returning ${SET_COLUMNS}`,
      [title, description, state, Date.now(), id],
    );
    return toChangeSet(row!);
  }
}
