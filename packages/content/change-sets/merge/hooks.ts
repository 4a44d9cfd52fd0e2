// App code at a merge. What comes before a write may refuse it, but changes nothing, since it has shaped the stored
// values already. What comes after a write waits for the commit.
import { isUniqueViolation, type Database } from '../../../database/index.ts';
import { errors, pacer } from '../../../utils/index.ts';
import { changedFields } from '../../compare/difference.ts';
import type { DocumentMiddleware, MiddlewareContext } from '../../documents.ts';
import type { Engine } from '../../engine.ts';
import type { WrittenRow } from '../../operations/params.ts';
import type { Model, StoredRow } from '../../schema/model.ts';
import { deleteRow, insertRow, readDocument } from '../../storage/rows.ts';
import { saveRow } from '../../storage/save.ts';
import { beforeMergedWrite, beforeRemove, hasWriteHooks } from '../../strapi-compat/write-hooks.ts';
import type { Call } from '../../write/call.ts';
import { prepareReply } from '../../write/reply.ts';
import { Reader } from './reader.ts';
import type { RowChange } from './versions.ts';

/** A middleware that takes this long to call `next()` may be waiting for its own earlier call to end. */
const PATIENCE_MS = 2000;

/** This is one call of the document service, as app code sees it. Only a delete has two rows. */
type Operation = RowChange[];

type Next = (context: MiddlewareContext) => Promise<unknown>;

/** Gives the operations that made these changes. As in a direct write, rows that only follow along have none. */
export function operationsOf(model: Model, changes: readonly RowChange[]): Operation[] {
  const isSharedOnly = ({ action, before, after }: RowChange): boolean =>
    action === 'update' && changedFields(model.stored, before, after).every(({ shared }) => shared);
  const updates = changes.filter(({ action }) => action === 'update' || action === 'create');
  const leader = updates.every(isSharedOnly) ? updates[0] : undefined;
  const operations: Operation[] = [];
  for (const change of changes) {
    const { action, locale, before, after } = change;
    if (action === 'publish' ? before?.publishedAt === after?.publishedAt : isSharedOnly(change) && change !== leader)
      continue;
    const last = operations.at(-1);
    if (action === 'delete' && last?.[0]!.locale === locale) last.unshift(change);
    else operations.push([change]);
  }
  return operations;
}

const notWritten = (): Error =>
  new errors.ApplicationError('The change set is not merged, so this write was not made.');

/** Gives false if another row has taken one of their ids or unique values. */
async function putBack({ engine: { db }, model }: Call, rows: readonly StoredRow[]): Promise<boolean> {
  try {
    await db.transaction(async () => {
      for (const row of rows) await insertRow(db, model, row);
    });
    return true;
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    return false;
  }
}

/**
 * A `beforeDelete` hook reads its document to learn what else to remove. It runs after the commit, so the removed rows
 * are put back for it, inside a transaction that removes them again.
 */
async function beforeMergedRemove(
  call: Call,
  operation: Operation,
  row: StoredRow,
): Promise<Awaited<ReturnType<typeof beforeRemove>>> {
  const { engine, model } = call;
  const { db } = engine;
  if (!engine.lifecycles.hasHooks(model, 'Delete')) return beforeRemove(call, row, true);
  return db.transaction(async () => {
    const rows = operation.map(({ before }) => before!);
    const isBack = await putBack(call, rows);
    const hooks = await beforeRemove(call, row, true);
    for (const now of isBack ? await readDocument(db, model, row.documentId) : []) {
      const was = rows.find(({ id }) => id === now.id);
      if (was?._version === now._version) deleteRow(db, model, now);
      // The hook has edited the row, and its history must still end with the removal.
      else if (was) await saveRow(engine, model, operation[0]!.action, now, undefined);
    }
    return hooks;
  });
}

/** Runs app code for the operations of one merge. */
export class MergeHooks {
  readonly #engine: Engine;
  readonly #middlewares: readonly DocumentMiddleware[];
  readonly #afterCommit: (() => Promise<unknown>)[] = [];
  /** Each of these rejects a `next()` that is waiting for the commit. */
  readonly #waiting: (() => void)[] = [];
  #suspends = true;

  constructor(engine: Engine, middlewares: readonly DocumentMiddleware[]) {
    this.#engine = engine;
    this.#middlewares = [...middlewares];
  }

  appliesTo(model: Model): boolean {
    return this.#middlewares.length > 0 || hasWriteHooks({ engine: this.#engine, model, guard: undefined });
  }

  /** Throws if app code refuses the operation. A new row may get its id later, in place. */
  async before(model: Model, operation: Operation): Promise<void> {
    const { db } = this.#engine;
    const call: Call = { engine: this.#engine, model, guard: undefined };
    const { action, locale, before, after } = operation[0]!;
    const { documentId } = (after ?? before)!;
    const place = { model, locale, mask: true } as const;
    const fields = changedFields(model.declared, before, after);
    const isEdit = action === 'create' || action === 'update';
    const data = isEdit ? await new Reader(this.#engine, undefined).values(place, fields, after!) : undefined;
    const params = { ...(action !== 'create' && { documentId }), ...(locale && { locale }), ...(data && { data }) };
    const context = (): MiddlewareContext => ({
      uid: model.uid,
      contentType: model.schema,
      action,
      params: structuredClone(params),
    });

    let hooks: Awaited<ReturnType<typeof beforeMergedWrite>>;
    const check = async (): Promise<void> =>
      void (hooks = after && (await beforeMergedWrite(call, before, after, data)));
    const finish: Next = async ({ params: { fields: wanted, populate } }) => {
      const written: WrittenRow[] = [];
      for (const change of operation) {
        const row: StoredRow = (change.after ?? change.before)!;
        const rowHooks = change.after ? hooks : await beforeMergedRemove(call, operation, row);
        written.push({ row, hookResult: await rowHooks?.after(row) });
      }
      if (this.#middlewares.length === 0) return undefined;
      const entries = await prepareReply(call, { fields: wanted, populate })(written);
      return isEdit ? entries[0] : { documentId, entries };
    };
    // What app code writes here was staged with the set already, so it is rolled back.
    this.#afterCommit.push(await db.rehearse(() => this.#upToNext(db, context, check, finish)));
  }

  /** Runs the rest of each operation in turn. The merge stands whatever they do. */
  async finish(): Promise<void> {
    this.#waiting.length = 0;
    const { log } = this.#engine.db;
    const pause = pacer();
    for (const step of this.#afterCommit.splice(0)) {
      await step().catch((error: unknown) => log.error('App code failed after a change set was applied', error));
      await pause();
    }
  }

  /** Ends the middlewares that wait in `next()`, as a failed write would. */
  abandon(): void {
    for (const reject of this.#waiting.splice(0)) reject();
  }

  #through(context: MiddlewareContext, last: Next): Promise<unknown> {
    let result: Promise<unknown> | undefined;
    const from = async (index: number): Promise<unknown> => {
      const middleware = this.#middlewares[index];
      return middleware ? middleware(context, () => from(index + 1)) : (result ??= last(context));
    };
    return from(0);
  }

  /**
   * Lets the middlewares run until they wait in `next()`, and gives the step that lets them go on. One that holds a
   * transaction or a lock around `next()` cannot wait there. It is ended as in a dry run, and runs again after the commit.
   */
  #upToNext(
    db: Database,
    context: () => MiddlewareContext,
    check: () => Promise<void>,
    finish: Next,
  ): Promise<() => Promise<unknown>> {
    const level = db.current!;
    const replay = (): Promise<unknown> => this.#through(context(), finish);
    const impatience = setTimeout(() => {
      this.#suspends = false;
      this.abandon();
    }, PATIENCE_MS);
    return new Promise<() => Promise<unknown>>((resolve, reject) => {
      let isChecked = false;
      const ended = this.#through(context(), async (shaped) => {
        await check();
        isChecked = true;
        if (!this.#suspends || db.current !== level) throw notWritten();
        return new Promise((resume, fail) => {
          this.#waiting.push(() => fail(notWritten()));
          resolve(() => {
            if (!this.#suspends) return replay();
            // The middlewares still run in the dry run's context, which must now lead to no transaction.
            level.open = false;
            resume(finish(shaped));
            return ended;
          });
        });
      });
      const stopped = (): Error => new errors.ApplicationError('A middleware did not let the write through.');
      ended.then(
        () => (isChecked ? resolve(replay) : reject(stopped())),
        (error: unknown) => (isChecked ? resolve(replay) : reject(error)),
      );
    }).finally(() => clearTimeout(impatience));
  }
}
