// The rows that link to a holder. The holder stores no links, only the order that it was given for them, if any.
import type { Database } from '../../database/index.ts';
import { LIMITS } from '../query/limits.ts';
import type { Query, Visibility } from '../query/tree.ts';
import { linkSource } from '../schema/external.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import { referencesIn, referenceTo, relationName } from '../storage/links.ts';
import { distinct, enforcePopulated, groupBy, type Holder } from './holders.ts';
import { Select } from './select.ts';

const TARGET_KEY = `l.target || ':' || l.target_locale`;
const ONE_TOO_MANY = `limit ${LIMITS.populatedRows + 1}`;

const keyOf = ({ row }: Holder): string => `${row.documentId}:${row.locale}`;
const documentIdsOf = (holders: Holder[]): string[] => distinct(holders.map(({ row }) => row.documentId));

/** The FROM and WHERE of links as `l` and their owners as `t`. */
const rangeOf = ({ sql, table, where }: Select, field: RelationField, isWanted: string): string =>
  `from ${linkSource(field.target)} l cross join ${table} where ${isWanted}
   and ${sql.isRelation('l', relationName(field.target, field.owningField!))} and t.id = l.row_id and ${where}`;

/** Of two documents that claim one target, the later claim holds. */
const orderOf = (select: Select, field: RelationField): string =>
  `order by ${select.order(field.many ? 'l.linked_at, l.row_id' : 'l.linked_at desc')}`;

function selectAll(select: Select, field: RelationField, holders: Holder[]): Promise<StoredRow[]> {
  const range = rangeOf(select, field, select.sql.inList('l.target', documentIdsOf(holders)));
  return select.rows(
    `select ${select.columns()}, ${TARGET_KEY} as _holder ${range} ${orderOf(select, field)} ${ONE_TOO_MANY}`,
  );
}

/** Stops at `most` for each holder, however many documents link to it. The holders share a locale. */
function selectFirst(select: Select, field: RelationField, holders: Holder[], most: number): Promise<StoredRow[]> {
  const { sql, table } = select;
  const targets = sql.bind(sql.dialect.list(documentIdsOf(holders)));
  const isOwn = `l.target = h.value and l.target_locale = ${sql.bind(holders[0]!.row.locale)}`;
  const columns = `${select.columns()}, ${TARGET_KEY} as _holder`;
  const order = orderOf(select, field);
  const first = `${rangeOf(select, field, isOwn)} ${order} ${sql.window({ offset: 0, limit: most })}`;
  if (sql.dialect.name === 'postgres')
    return select.rows(
      `select found.* from unnest(cast(${targets} as text[])) h(value), lateral (select ${columns} ${first}) found ${ONE_TOO_MANY}`,
    );
  // SQLite has no lateral join, so there the subquery gives ids, and their rows and links are found again.
  return select.rows(
    `select ${columns} from json_each(${targets}) h cross join ${table} cross join ${linkSource(field.target)} l
     where t.id in (select l.row_id ${first}) and l.relation = '${relationName(field.target, field.owningField!)}'
       and l.row_id = t.id and l.item = 0 and ${isOwn} ${order} ${ONE_TOO_MANY}`,
  );
}

export async function inverseRows(
  db: Database,
  field: RelationField,
  query: Query,
  holders: Holder[],
  visibility: Visibility,
): Promise<StoredRow[][]> {
  const { offset, limit, sort } = query;
  const isPlaced = ({ values }: Holder): boolean => sort.length === 0 && values[field.name] != null;
  // Holders that need all their links are read together, and the others by locale.
  const groupOf = (holder: Holder): string =>
    limit === undefined || visibility === 'any' || isPlaced(holder) ? '*' : holder.row.locale;
  const found = new Map<string, Map<string, StoredRow[]>>();
  let total = 0;
  for (const [name, group] of groupBy(holders, groupOf)) {
    const select = new Select(db, query, visibility);
    const rows = await (name === '*'
      ? selectAll(select, field, group)
      : selectFirst(select, field, group, offset + limit!));
    enforcePopulated((total += rows.length));
    found.set(
      name,
      groupBy(rows, (row) => row._holder as string),
    );
  }
  return holders.map((holder) => {
    const { row, values } = holder;
    const list = found.get(groupOf(holder))!.get(keyOf(holder)) ?? [];
    if (!isPlaced(holder)) return list;
    const ranks = new Map(referencesIn(values, field).map((reference, rank) => [reference, rank]));
    const rankOf = (owner: StoredRow): number => ranks.get(referenceTo(owner, row.locale)) ?? ranks.size;
    return list.toSorted((a, b) => rankOf(a) - rankOf(b));
  });
}

export async function inverseCounts(
  db: Database,
  field: RelationField,
  query: Query,
  holders: Holder[],
  visibility: Visibility,
): Promise<number[]> {
  const select = new Select(db, query, visibility);
  const range = rangeOf(select, field, select.sql.inList('l.target', documentIdsOf(holders)));
  const rows = await select.sql.select(
    `select ${TARGET_KEY} as holder, count(*) as total ${range} group by l.target, l.target_locale`,
  );
  const totals = new Map(rows.map(({ holder, total }) => [holder, total as number]));
  return holders.map((holder) => totals.get(keyOf(holder)) ?? 0);
}
