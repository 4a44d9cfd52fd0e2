import { setImmediate } from 'node:timers/promises';
import { revisionSource } from '../change-sets/sources.ts';
import type { Engine } from '../engine.ts';
import { accessOf, surelyAllows } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { hiddenNow } from './candidates.ts';
import { Sql } from '../query/sql.ts';
import { readRevision, type Revision } from './read.ts';

const BATCH = 1000;
const SNAPSHOTS_PER_TURN = 20;
/** A revision can commit after a later one, so ids follow the clock only to within about this long. */
const LATE_MS = 60_000;

export interface Period {
  types: readonly string[];
  since: number;
  until: number;
}

export type RevisionHead = Pick<
  Revision,
  | 'revisionId'
  | 'type'
  | 'documentId'
  | 'locale'
  | 'status'
  | 'action'
  | 'via'
  | 'userId'
  | 'tokenId'
  | 'changeSet'
  | 'author'
> & { at: number };

type HeadRow = RevisionHead & { mergedFrom: string | null };

/** Finds the revisions whose documents the caller may not read today, which spares reading their snapshots. */
async function hiddenAmong({ db, models }: Engine, guard: Guard | undefined, heads: HeadRow[]): Promise<Set<unknown>> {
  const hidden = new Set<unknown>();
  for (const type of new Set(heads.map((head) => head.type))) {
    const model = models.get(type)!;
    const sql = new Sql(db, model.draftAndPublish ? 'any' : 'draft');
    const ids = heads.flatMap((head) => (head.type === type ? head.revisionId : []));
    const rows = await sql.select(
      `select r.id from (select id, document_id, locale, status from ${revisionSource(db.dialect)}
       where ${sql.inList('id', ids)}) r where ${hiddenNow(sql, accessOf(guard, 'read', model))}`,
    );
    for (const { id } of rows) hidden.add(id);
  }
  return hidden;
}

/** Yields the readable revisions of a period in batches, newest first, without their snapshots. */
export async function* revisionsIn(
  engine: Engine,
  { types, since, until }: Period,
  guard: Guard | undefined,
): AsyncGenerator<RevisionHead[]> {
  const { db, models } = engine;
  const isSure = ({ type, locale }: HeadRow): boolean =>
    surelyAllows(accessOf(guard, 'read', models.get(type)!), [], locale ?? undefined);
  for (let before = Number.MAX_SAFE_INTEGER; ; await setImmediate()) {
    const rows = await db.select<HeadRow>(
      `select id as "revisionId", type, document_id as "documentId", nullif(locale, '') as locale, status, action, via,
         created_at as at, user_id as "userId", token_id as "tokenId", merged_from as "mergedFrom"
       from ${revisionSource(db.dialect)} where id < ? order by id desc limit ${BATCH}`,
      [before],
    );
    // An "import" revision only keeps the state before a document's first edit.
    const heads = rows.filter(
      ({ type, at, action }) => at >= since && at < until && action !== 'import' && types.includes(type),
    );
    const unsure = heads.filter((head) => !isSure(head));
    const hidden = await hiddenAmong(engine, guard, unsure);
    for (const [index, { revisionId }] of unsure.filter((head) => !hidden.has(head.revisionId)).entries()) {
      if (!(await readRevision(engine, guard, revisionId))) hidden.add(revisionId);
      if (index % SNAPSHOTS_PER_TURN === 0) await setImmediate();
    }
    yield heads
      .filter(({ revisionId }) => !hidden.has(revisionId))
      .map((head) => (head.mergedFrom ? Object.assign(head, JSON.parse(head.mergedFrom) as object) : head));
    if (rows.length < BATCH || rows.every(({ at }) => at < since - LATE_MS)) return;
    before = rows.at(-1)!.revisionId;
  }
}
