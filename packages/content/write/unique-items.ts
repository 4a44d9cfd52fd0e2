// A component lives in its row's JSON, where no index can keep a field unique, so each save checks it under a lock.
import { quoteName, type Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { rowSource } from '../change-sets/sources.ts';
import type { Model, StoredRow, Values } from '../schema/model.ts';
import { holdersAt, pathsTo, type FieldPath } from '../schema/paths.ts';
import { isUnique } from '../storage/indexes.ts';
import { refuse } from './problems.ts';

const BATCH = 200;
/** With more new values than this, it is quicker to read every row than to search each for all of them. */
const MOST_SEARCHED = 20;

const pathsByModel = new WeakMap<Model, FieldPath[]>();

export const uniqueItemPaths = (model: Model): FieldPath[] =>
  remember(pathsByModel, model, () => pathsTo(model, isUnique).filter(({ length }) => length > 1));

function valuesAt(row: Values | undefined, path: FieldPath): unknown[] {
  const values = (row ? holdersAt(row, path) : []).map((holder) => holder[path.at(-1)!.name]);
  return values.filter((value) => value != null && value !== '');
}

async function isTaken(
  db: Database,
  model: Model,
  row: StoredRow,
  path: FieldPath,
  values: Set<unknown>,
): Promise<boolean> {
  const [top, name] = [path[0]!, path.at(-1)!.name];
  const json = `cast(${quoteName(top.column)} as text)`;
  const needles = (values.size > MOST_SEARCHED ? [''] : [...values].map((value) => JSON.stringify(value))).map(
    (value) => `"${name}":${value}`,
  );
  const sql = `select id, ${json} as json from ${rowSource(db.dialect, model)} t where id > ? and not _draft and locale = ?
    and document_id <> ? and (${needles.map(() => `${db.dialect.position(json, '?')} > 0`).join(' or ')})
    order by id limit ${BATCH}`;
  for (let last: number | undefined = 0; last !== undefined;) {
    const rows: { id: number; json: string }[] = await db.select(sql, [last, row.locale, row.documentId, ...needles]);
    for (const other of rows)
      if (valuesAt({ [top.name]: JSON.parse(other.json) }, path).some((value) => values.has(value))) return true;
    last = rows[BATCH - 1]?.id;
  }
  return false;
}

/** As with other unique fields, drafts may collide. Only new values are checked, so older duplicates block no edit. */
export async function checkUniqueItems(
  db: Database,
  model: Model,
  before: StoredRow | undefined,
  after: StoredRow,
): Promise<void> {
  for (const path of uniqueItemPaths(model)) {
    const names = path.map(({ name }) => name);
    const [had, has] = [valuesAt(before, path), valuesAt(after, path)];
    const [old, now] = [new Set(had), new Set(has)];
    if (has.length - now.size > had.length - old.size)
      refuse(names, 'must be unique, and two items have the same value');
    const added = new Set(has.filter((value) => !old.has(value)));
    if (added.size === 0) continue;
    db.lock(`unique:${model.uid}`);
    if (await isTaken(db, model, after, path, added))
      refuse(names, `must be unique, and another ${model.uid} has this value`);
  }
}
