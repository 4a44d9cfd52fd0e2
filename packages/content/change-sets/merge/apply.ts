// Merges or reverts a set, in one transaction.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeadlock, isUniqueViolation, quoteName } from '../../../database/index.ts';
import { currentActor, errors, pacer, type Actor } from '../../../utils/index.ts';
import type { DocumentMiddleware } from '../../documents.ts';
import type { Engine } from '../../engine.ts';
import { refreshStoredFields } from '../../evolution/stored-fields.ts';
import { groupBy } from '../../read/linked-rows.ts';
import { latestVersion } from '../../revisions/read.ts';
import type { StoredRow } from '../../schema/model.ts';
import { violatedField } from '../../storage/indexes.ts';
import { isIdTaken } from '../../storage/rows.ts';
import { storeRow, withCallId } from '../../storage/save.ts';
import { checkUniqueItems } from '../../write/unique-items.ts';
import { lockSet, requireUnexpired, requireUnmerged, requireVersion, type ChangeSet } from '../sets.ts';
import { clearOverlay } from '../staged.ts';
import { checkMerge, type MergeRequest, type PlannedDocument } from './check.ts';
import { oneOwnerFields } from './claims.ts';
import { MergeHooks, operationsOf } from './hooks.ts';
import { LinkMarks } from './link-marks.ts';
import { authorOf } from './load.ts';
import { Spool } from './spool.ts';
import type { DocumentKey, MergeResult } from './types.ts';
import { rowChanges, withoutRepeatedDeletes, type RowChange } from './versions.ts';

const DEADLOCK_ATTEMPTS = 5;

/** App code gets the documents in the order in which they came to exist or were last written, and a revert backwards. */
function keysInOrder({ db }: Engine, setId: number, isRevert: boolean | undefined): Promise<DocumentKey[]> {
  const writtenAt = `select case when d.base = '[]' then min(r.id + 0) else max(r.id + 0) end
    from mortise_change_set_revisions r where r.change_set = d.change_set and r.document_id = d.document_id`;
  return db.select(
    `select type, document_id as "documentId" from mortise_change_set_documents d where change_set = ?
     order by ${isRevert ? 'id desc' : `(${writtenAt}), id`}`,
    [setId],
  );
}

/** Takes a few named locks for each type, and then the rows in a fixed order. Row locks use no room in PostgreSQL's lock table. */
async function lockDocuments({ db, models }: Engine, setId: number, keys: readonly DocumentKey[]): Promise<void> {
  const types = [...new Set(keys.map(({ type }) => type))].sort().flatMap((type) => models.get(type) ?? []);
  for (const model of types) if (model.kind === 'singleType') db.lock(`single:${model.uid}`);
  for (const model of types) if (oneOwnerFields(model).length > 0) db.lock(`links:${model.uid}`);
  for (const model of types) {
    if (db.dialect.forUpdate)
      await db.select(
        `select count(*) from (select 1 from ${quoteName(model.table)} where document_id = any(array(
           select document_id from mortise_change_set_documents where change_set = ? and type = ?))
         order by document_id, id for update) locked`,
        [setId, model.uid],
      );
    await refreshStoredFields(db, model);
  }
}

class Application {
  readonly #engine: Engine;
  readonly #hooks: MergeHooks;
  readonly #setId: number;
  readonly #request: MergeRequest;
  readonly #pause = pacer();

  constructor(engine: Engine, hooks: MergeHooks, setId: number, request: MergeRequest) {
    this.#engine = engine;
    this.#hooks = hooks;
    this.#setId = setId;
    this.#request = request;
  }

  async run(): Promise<MergeResult> {
    const [engine, id] = [this.#engine, this.#setId];
    const { db } = engine;
    const { isRevert } = this.#request;

    // 1. Lock the set and its documents.
    const set = requireState(await lockSet(db, id), this.#request);
    const keys = await keysInOrder(engine, id, isRevert);
    await lockDocuments(engine, id, keys);

    // 2. Work out every row, and check permissions, conflicts and the schema's rules.
    const { planned, claims, remarks } = await checkMerge(engine, set, keys, this.#request);

    // 3. Write the rows, each after the app's code has had its say.
    claims.freeMovedValues();
    const written = new Spool<PlannedDocument>();
    for await (const batch of planned.drain()) await written.add(await this.#writeBatch(batch));

    // 4. Tell the listeners, which now find the site as the merge leaves it.
    let documents = 0;
    for await (const batch of written.drain()) {
      for (const document of batch) documents += Number(await this.#notify(document));
      // This waits for the queued statements, so that they do not pile up.
      await db.select('select 1');
    }

    // 5. Close the set.
    if (!isRevert) await clearOverlay(engine, id);
    const state = isRevert ? 'reverted' : 'merged';
    db.queue('update mortise_change_sets set state = ?, updated_at = ? where id = ?', [state, Date.now(), id]);
    const result = { callId: currentActor().callId!, documents, ...remarks };
    await this.#request.beforeCommit?.(result);
    return result;
  }

  async #writeBatch(batch: PlannedDocument[]): Promise<PlannedDocument[]> {
    const { db, models } = this.#engine;
    const { isRevert } = this.#request;
    const marks = new Map<string, LinkMarks>();
    for (const [type, documents] of groupBy(batch, (document) => document.type))
      marks.set(type, await new LinkMarks(db, models.get(type)!).read(documents, isRevert ? undefined : this.#setId));
    for (const document of batch) {
      await this.#write(document);
      const before = marks.get(document.type)!.apply(document);
      const { '': last, ...ofRows } = document.authors;
      if (!isRevert)
        db.queue(
          `update mortise_change_set_documents set base = '[]', author = ?, before_merge = ?, after_merge = ? where id = ?`,
          [JSON.stringify({ ...last, ofRows }), JSON.stringify(before), JSON.stringify(document.after), document.id],
        );
      await this.#pause();
    }
    await db.select('select 1');
    return batch;
  }

  async #write(document: PlannedDocument): Promise<void> {
    const engine = this.#engine;
    const model = engine.models.get(document.type)!;
    const changes = rowChanges(model, document.before, document.after);
    for (const { before, after, status } of this.#request.isRevert ? changes : []) {
      if (before || !after) continue;
      // An import may have given a deleted row's id to another, and a restore may have used its next versions.
      if (await isIdTaken(engine.db, model, after.id)) after.id = 0;
      if (status === 'draft')
        after._version = Math.max(after._version, (await latestVersion(engine.db, model, after)) + 1);
    }
    const operations = this.#hooks.appliesTo(model) ? operationsOf(model, changes) : [];
    for (const change of changes) {
      const operation = operations.find((rows) => rows.at(-1) === change);
      if (operation) await this.#hooks.before(model, operation).catch((error: unknown) => this.#named(document, error));
      const { before, after } = change;
      const saved = await storeRow(
        engine.db,
        model,
        this.#actionOf(change),
        before,
        after,
        this.#actorFor(document, change),
      );
      if (after) after.id = saved.id;
    }
  }

  /** Says whether the merge changed the document. */
  async #notify(document: PlannedDocument): Promise<boolean> {
    const engine = this.#engine;
    const model = engine.models.get(document.type)!;
    const changes = rowChanges(model, document.before, document.after);
    for (const change of changes) {
      const { before, after, locale } = change;
      const { merge } = this.#actorFor(document, change);
      const [action, { documentId }] = [this.#actionOf(change), document];
      const told = { model, action, documentId, locale: locale || null, before, after, isIndirect: false, merge };
      try {
        if (after?._draft === false) await checkUniqueItems(engine.db, model, before, after);
        for (const listener of engine.changeListeners) await listener(told);
      } catch (error) {
        this.#named(document, error);
      }
    }
    await this.#pause();
    return withoutRepeatedDeletes(changes).length > 0;
  }

  /** History calls a deleted row that comes back restored. */
  #actionOf({ action }: RowChange): RowChange['action'] | 'restore' {
    return this.#request.isRevert && action === 'create' ? 'restore' : action;
  }

  #actorFor(document: PlannedDocument, { before, after }: RowChange): Actor {
    const { isRevert = false } = this.#request;
    const author = isRevert ? undefined : authorOf(document, (after ?? before) as StoredRow);
    return { merge: { changeSet: this.#setId, isRevert, author }, ...currentActor() };
  }

  /** App code refuses one document, and cannot know that the caller needs to be told which. */
  #named({ type, documentId, isReadable }: PlannedDocument, error: unknown): never {
    if (!(error instanceof errors.ApplicationError)) throw error;
    if (isReadable)
      throw Object.assign(error, { message: `${type} ${documentId}: ${error.message} Nothing was changed.` });
    throw new errors.ForbiddenError('A change that you may not read was refused. Nothing was changed.');
  }
}

function requireState(set: ChangeSet, { isRevert, expectedVersion }: MergeRequest): ChangeSet {
  if (!isRevert) requireUnmerged(set.id, set);
  else if (set.state !== 'merged')
    throw new errors.ConflictError(`The change set ${set.id} is ${set.state}, and only a merged one can be reverted.`);
  else requireUnexpired(set);
  requireVersion(set, expectedVersion);
  return set;
}

export async function checkSet(engine: Engine, set: ChangeSet, request: MergeRequest): Promise<string[]> {
  const keys = await keysInOrder(engine, set.id, request.isRevert);
  return (await checkMerge(engine, requireState(set, request), keys, request)).outsideChanges;
}

async function attempt(engine: Engine, hooks: MergeHooks, setId: number, request: MergeRequest): Promise<MergeResult> {
  const { db } = engine;
  const isNested = db.inTransaction();
  const result = await db.transaction(
    (tools) => {
      tools.onRollback(() => hooks.abandon());
      if (isNested) db.afterCommit(() => hooks.finish());
      return new Application(engine, hooks, setId, request).run();
    },
    { large: true },
  );
  if (!isNested) await hooks.finish();
  return result;
}

export function applySet(
  engine: Engine,
  middlewares: readonly DocumentMiddleware[],
  setId: number,
  request: MergeRequest,
): Promise<MergeResult> {
  return withCallId(async () => {
    for (let attempts = 1; ; attempts++) {
      const hooks = new MergeHooks(engine, middlewares);
      try {
        return await attempt(engine, hooks, setId, request);
      } catch (error) {
        hooks.abandon();
        // Another write has taken a value or an id since the check, which the next attempt finds and names.
        const isRace = isDeadlock(error) || isUniqueViolation(error);
        if (isRace && attempts < DEADLOCK_ATTEMPTS && !engine.db.inTransaction())
          await sleep(Math.random() * 50 * attempts);
        else if (!isUniqueViolation(error)) throw error;
        else {
          const name = violatedField(error, engine.models.values())?.name ?? 'A value';
          throw new errors.ValidationError(`${name} must be unique, and another document has it. Nothing was changed.`);
        }
      }
    }
  });
}
