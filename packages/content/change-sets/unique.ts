// No index spans a type's table and its overlay, so a staged write looks for taken values itself. The lock on the set
// keeps two such writes apart.

import { quoteName, type Database } from '../../database/index.ts';
import { changedFields } from '../compare/difference.ts';
import { compileCondition } from '../query/compile.ts';
import { Sql } from '../query/sql.ts';
import { fieldIs } from '../query/tree.ts';
import type { Field, Model, StoredRow } from '../schema/model.ts';
import { isUnique, uniqueSets } from '../storage/indexes.ts';
import { refuseTaken } from '../write/problems.ts';

async function isTaken(db: Database, model: Model, row: StoredRow, fields: Field[]): Promise<boolean> {
  const sql = new Sql(db, 'any');
  const tests = fields.map(({ name, kind, column }) =>
    kind === 'scalar' && name !== 'locale'
      ? compileCondition(sql, { root: model, row: 't' }, fieldIs(model, name, row[name]))
      : `t.${quoteName(column)} = ${sql.bind(row[name] as string)}`,
  );
  const found = await sql.select(
    `select 1 from ${sql.rows(model)} t where t._draft = ${row._draft} and t.locale = ${sql.bind(row.locale)}
     and ${tests.join(' and ')} and t.document_id <> ${sql.bind(row.documentId)} limit 1`,
  );
  return found.length > 0;
}

/** Refuses what the unique indexes of the type's table would. */
export async function checkUniqueInSet(
  db: Database,
  model: Model,
  before: StoredRow | undefined,
  after: StoredRow,
): Promise<void> {
  const single = after._draft ? [] : model.declared.filter((field) => isUnique(field) && after[field.name] !== '');
  const checked = [...uniqueSets(model), ...single.map((field) => [field])].filter(
    (fields) =>
      fields.every(({ name }) => after[name] != null) && (!before || changedFields(fields, before, after).length > 0),
  );
  const taken = await Promise.all(checked.map((fields) => isTaken(db, model, after, fields)));
  if (taken.includes(true)) refuseTaken(checked[taken.indexOf(true)]!);
}
