// A set copies all of a document at its first write, since shared fields and publishing tie its rows together.

import { quoteName } from '../../database/index.ts';
import { currentActor, currentChangeSet, errors } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { decodeRows, selectList, storedColumnsOf, type Column } from '../storage/columns.ts';
import { keepsOrder, relationsIn } from '../storage/links.ts';
import { isLeftToPublish, versionsIn } from './merge/versions.ts';
import { keyInSet, overlayOf } from './overlay.ts';
import { touchSet } from './sets.ts';
import { stagedDocuments, stagedRows } from './staged.ts';

/** Throws if the current change set, if any, cannot take a write to this type. */
export function checkStageable({ unstagedTypes }: Engine, { uid }: Model): void {
  const scope = currentChangeSet();
  if (scope?.readOnly)
    throw new errors.ForbiddenError(`This call only reads a change set, so it cannot write a ${uid}.`);
  if (scope && unstagedTypes.has(uid))
    throw new errors.ValidationError(`A ${uid} cannot be changed in a change set. Change it outside the set.`);
}

const FORMER_COLUMNS = 'locale, is_draft, version, removed_at, relation, target, target_locale, linked_at';

function copyRows({ db, images }: Engine, setId: number, model: Model, rows: readonly StoredRow[]): void {
  const { dialect } = db;
  const { documentId } = rows[0]!;
  const ids = dialect.list(rows.map(({ id }) => id));
  const names = storedColumnsOf(model)
    .flatMap(({ name, sql }) => (name === 'id' ? [] : sql))
    .join(', ');
  db.queue(
    `insert into ${overlayOf(model)} (_set, _row, _changed, ${names})
     select ?, id, false, ${names} from ${quoteName(model.table)} where document_id = ?`,
    [setId, documentId],
  );
  for (const relation of new Set(rows.flatMap((row) => relationsIn(model, row))))
    db.queue(
      `insert into mortise_change_set_links (change_set, relation, row_id, item, target, target_locale, linked_at, pending)
       select ?, relation, row_id, item, target, target_locale, linked_at, pending from mortise_links
       where relation = ? and ${dialect.inList('row_id')}`,
      [setId, relation, ids],
    );
  if (model.stored.some(keepsOrder))
    db.queue(
      `insert into mortise_former_links (document_id, ${FORMER_COLUMNS})
       select ?, ${FORMER_COLUMNS} from mortise_former_links where document_id = ? order by id`,
      [keyInSet(documentId, setId), documentId],
    );
  for (const after of rows) images.index({ model, before: undefined, after });
}

/**
 * Gets a set ready for a write to one of a document's rows, in one round trip. The document must be locked, and `locked`
 * may have all its rows. At the set's first write to the document, it gives the rows that it has copied.
 */
export async function stageDocument(
  engine: Engine,
  setId: number,
  model: Model,
  documentId: string,
  locked: readonly StoredRow[] = [],
): Promise<StoredRow[] | undefined> {
  const { db } = engine;
  const [key, author] = [[setId, model.uid, documentId], JSON.stringify(currentActor())];
  const isStaged = 'change_set = ? and type = ? and document_id = ?';
  const readLive = async (columns: Column[]): Promise<StoredRow[]> => {
    const sql = `select ${selectList(columns, 't')} from ${quoteName(model.table)} t
      where t.document_id = ? and not exists (select 1 from mortise_change_set_documents where ${isStaged})`;
    return decodeRows(columns, await db.select(sql, [documentId, ...key]));
  };
  const [, staged, live] = await Promise.all([
    touchSet(db, setId),
    db.write(`update mortise_change_set_documents set author = ? where ${isStaged} returning id`, [author, ...key]),
    locked.length > 0 ? locked : readLive(storedColumnsOf(model)),
  ]);
  if (staged.length > 0) return undefined;
  const base = live.toSorted((a, b) => a.id - b.id);
  // The sum keeps PostgreSQL from looking for the highest id in the primary key.
  db.queue(
    `insert into mortise_change_set_documents (change_set, type, document_id, author, base, last_revision)
     values (?, ?, ?, ?, ?, (select coalesce(max(id + 0), 0) from mortise_revisions where document_id = ?))`,
    [...key, author, JSON.stringify(base), documentId],
  );
  if (base.length > 0) copyRows(engine, setId, model, base);
  return base;
}

type StagedSides = readonly [base: readonly StoredRow[], rows: readonly StoredRow[]];

async function readSides({ db }: Engine, setId: number, model: Model, documentId: string): Promise<StagedSides> {
  const [[document], staged] = await Promise.all([
    stagedDocuments(db, setId, { type: model.uid, documentIds: [documentId] }),
    stagedRows(db, setId, model, [documentId]),
  ]);
  return [document!.base, staged.get(documentId) ?? []];
}

/** Marks the drafts that a merge with `publish` would publish, for its preview. Call it after each write to a document. */
export async function markDrafts(
  engine: Engine,
  setId: number,
  model: Model,
  documentId: string,
  known?: StagedSides,
): Promise<void> {
  if (!model.draftAndPublish) return;
  const [base, rows] = known ?? (await readSides(engine, setId, model, documentId));
  for (const { id, locale } of rows.filter((row) => row._draft)) {
    const mark = isLeftToPublish(model, versionsIn(model, base, locale), versionsIn(model, rows, locale));
    const sql = `update ${overlayOf(model)} set _changed = ${mark} where _row = ? and _set = ? and _changed <> ${mark}`;
    engine.db.queue(sql, [id, setId]);
  }
}
