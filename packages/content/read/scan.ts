// Reads all of a type for one caller, in steps that are short enough to keep other requests moving.
import { setImmediate } from 'node:timers/promises';
import type { Database } from '../../database/index.ts';
import type { Access } from '../guard/access.ts';
import { buildMask, intersect, type Mask } from '../guard/mask.ts';
import { compileCondition } from '../query/compile.ts';
import { Sql } from '../query/sql.ts';
import type { Visibility } from '../query/tree.ts';
import type { Model, StoredField, StoredRow } from '../schema/model.ts';
import { columnsOf, decodeRows, selectList } from '../storage/columns.ts';
import { maskOfSelected } from './select.ts';

const ALWAYS_READ = ['id', 'documentId', 'locale', '_draft'];
const STEP_MS = 15;
const [SHORTEST_STEP, LONGEST_STEP] = [50, 2000];

/** A row that the caller may read. It also holds the values that `mask` does not allow. */
export interface ReadableRow {
  row: StoredRow;
  mask: Mask;
}

export interface RowQuery {
  access: Access;
  visibility: Visibility;
  fields?: readonly StoredField[];
  /** Gives a further condition on the table `t`. */
  where?: (sql: Sql) => string;
}

const privatePaths = ({ declared }: Model): string[] =>
  declared.flatMap((field) => {
    if (field.private) return field.name;
    return field.kind === 'component'
      ? field.components.flatMap(privatePaths).map((path) => `${field.name}.${path}`)
      : [];
  });

/** The rows come in the order of their documentIds, and those of one document in the order in which they were made. */
export async function readableRows(db: Database, query: RowQuery): Promise<ReadableRow[]> {
  const { access, visibility, fields = [], where } = query;
  const { model, grants, varies } = access;
  if (!access.allowed) return [];
  const [sql, scope] = [new Sql(db, visibility), { root: model, row: 't' }];
  const names = [...ALWAYS_READ, ...fields.map(({ name }) => name)];
  const columns = columnsOf(model).filter(({ name }) => names.includes(name));
  const flags = (varies ? grants : []).map(
    (grant, index) => `, (${compileCondition(sql, scope, grant.where)}) as _grant${index}`,
  );
  const rows = await sql.select(
    `select ${selectList(columns, 't')}${flags.join('')} from ${sql.rows(model)} t
     where ${where?.(sql) ?? 'true'} and ${sql.versionOf(model, 't')} and ${compileCondition(sql, scope, access.where)}`,
  );
  const shown = access.hidesPrivate ? buildMask([model], undefined, privatePaths(model)) : true;
  return decodeRows(columns, rows)
    .sort((a, b) => (a.documentId === b.documentId ? a.id - b.id : a.documentId < b.documentId ? -1 : 1))
    .map((row) => ({ row, mask: intersect(shown, maskOfSelected(access, row)) }));
}

export interface ScanOptions {
  /** The scan starts behind this documentId. */
  after?: string;
  signal?: AbortSignal;
  /** This is asked when the work on a range is done, and can end the scan behind that readable document. */
  stopsAt?: (documentId: string) => boolean;
}

/** Yields `readableRows` for one range of documents after another. A document is never split between two. */
export async function* scanReadable(
  db: Database,
  query: RowQuery,
  { after = '', signal, stopsAt }: ScanOptions,
): AsyncGenerator<ReadableRow[]> {
  for (let size = SHORTEST_STEP; query.access.allowed;) {
    signal?.throwIfAborted();
    const began = performance.now();
    const probe = new Sql(db, 'any');
    const [end] = await probe.select(
      `select t.document_id from ${probe.rows(query.access.model)} t where t.document_id > ${probe.bind(after)}
       order by t.document_id ${probe.window({ offset: size, limit: 1 })}`,
    );
    const last = end?.document_id as string | undefined;
    const where = (sql: Sql): string =>
      `t.document_id > ${sql.bind(after)} and t.document_id <= ${sql.bind(last ?? '\x7f')} and ${query.where?.(sql) ?? 'true'}`;
    const rows = await readableRows(db, { ...query, where });
    if (rows.length > 0) yield rows;
    // A further condition may have matched a hidden value, so its rows are no place to name.
    if (last === undefined || (!query.where && rows.length > 0 && stopsAt?.(rows.at(-1)!.row.documentId))) return;
    after = last;
    // The time includes the consumer's work, so steps stay short whatever is done with the rows.
    const isQuick = performance.now() - began < STEP_MS;
    size = isQuick ? Math.min(size * 2, LONGEST_STEP) : Math.max(Math.floor(size * 0.75), SHORTEST_STEP);
    await setImmediate();
  }
}
