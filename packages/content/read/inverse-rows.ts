// The rows that link to a holder. The holder stores no links, only the order that it was given for them, if any.
import { LIMITS } from '../query/limits.ts';
import { linkSource } from '../schema/external.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import { referencesIn, referenceTo, relationName } from '../storage/links.ts';
import { distinct, enforcePopulated, groupBy, type Holder, type LinkRead } from './holders.ts';
import { limitTo, Select, type Statement } from './select.ts';

const TARGET_KEY = `l.target || ':' || l.target_locale`;

type InverseRead = LinkRead<RelationField>;

const atMost = (most: number = Infinity): string => limitTo(Math.min(most, LIMITS.populatedRows + 1));

const keyOf = ({ row }: Holder): string => `${row.documentId}:${row.locale}`;
const documentIdsOf = (holders: Holder[]): string[] => distinct(holders.map(({ row }) => row.documentId));

/** The FROM and WHERE of links as `l` and their owners as `t`. */
const rangeOf = ({ sql, table, where }: Select, field: RelationField, isWanted: string): string =>
  `from ${linkSource(field.target)} l cross join ${table} where ${isWanted}
   and ${sql.isRelation('l', relationName(field.target, field.owningField!))} and t.id = l.row_id and ${where}`;

/** Of two documents that claim one target, the later claim holds. */
const orderOf = (select: Select, field: RelationField): string =>
  `order by ${select.order(field.many ? 'l.linked_at, l.row_id' : 'l.linked_at desc')}`;

async function selectAll(
  select: Select,
  { field, query, budget }: InverseRead,
  holders: Holder[],
): Promise<StoredRow[]> {
  const range = rangeOf(select, field, select.sql.inList('l.target', documentIdsOf(holders)));
  // Without an order, the database can stop at the limit, and need not go through every link first.
  const order = query.sort.length > 0 ? orderOf(select, field) : '';
  const rows = await select.rows((columns, most) => `select ${columns} ${range} ${order}${atMost(most)}`, {
    budget,
    extra: { _holder: TARGET_KEY, _linked_at: 'l.linked_at' },
  });
  if (order) return rows;
  const direction = field.many ? 1 : -1;
  return rows.sort((a, b) => direction * (Number(a._linked_at) - Number(b._linked_at)) || a.id - b.id);
}

/** Reads only the query's window for each holder, however many documents link to it. The holders share a locale. */
function selectWindows(select: Select, { field, query, budget }: InverseRead, holders: Holder[]): Promise<StoredRow[]> {
  const { sql, table } = select;
  const targets = sql.bind(sql.dialect.list(documentIdsOf(holders)));
  const isOwn = `l.target = h.value and l.target_locale = ${sql.bind(holders[0]!.row.locale)}`;
  const order = orderOf(select, field);
  const window = `${rangeOf(select, field, isOwn)} ${order} ${sql.window(query)}`;
  const statement: Statement = (columns, most) =>
    sql.dialect.name === 'postgres'
      ? `select found.* from unnest(cast(${targets} as text[])) h(value), lateral (select ${columns} ${window}) found${atMost(most)}`
      : // SQLite has no lateral join, so there the subquery gives ids, and their rows and links are found again.
        `select ${columns} from json_each(${targets}) h cross join ${table} cross join ${linkSource(field.target)} l
         where t.id in (select l.row_id ${window}) and l.relation = '${relationName(field.target, field.owningField!)}'
           and l.row_id = t.id and l.item = 0 and ${isOwn} ${order}${atMost(most)}`;
  return select.rows(statement, { budget, expected: holders.length * query.limit!, extra: { _holder: TARGET_KEY } });
}

/** The holder was given an order of its own for these links, which the database does not know. */
const isPlaced = ({ field, query }: InverseRead, { values }: Holder): boolean =>
  query.sort.length === 0 && values[field.name] != null;

/** Whether `inverseRows` gives only the query's window for this holder, and not all of its links. */
export const isWindowed = (read: InverseRead, holder: Holder): boolean =>
  read.query.limit !== undefined && read.visibility !== 'any' && !isPlaced(read, holder);

export async function inverseRows(read: InverseRead, holders: Holder[]): Promise<StoredRow[][]> {
  const { db, field, query, visibility } = read;
  // Holders that need all their links are read together, and the others by locale.
  const groupOf = (holder: Holder): string => (isWindowed(read, holder) ? holder.row.locale : '*');
  const found = new Map<string, Map<string, StoredRow[]>>();
  let total = 0;
  for (const [name, group] of groupBy(holders, groupOf)) {
    const rows = await (name === '*' ? selectAll : selectWindows)(new Select(db, query, visibility), read, group);
    enforcePopulated((total += rows.length));
    found.set(
      name,
      groupBy(rows, (row) => row._holder as string),
    );
  }
  total = 0;
  return holders.map((holder) => {
    const { row, values } = holder;
    const list = found.get(groupOf(holder))!.get(keyOf(holder)) ?? [];
    if (!isPlaced(read, holder)) return list;
    // The same document can be a holder many times, and each time its list is sorted.
    enforcePopulated((total += list.length));
    const ranks = new Map(referencesIn(values, field).map((reference, rank) => [reference, rank]));
    const rankOf = (owner: StoredRow): number => ranks.get(referenceTo(owner, row.locale)) ?? ranks.size;
    return list.toSorted((a, b) => rankOf(a) - rankOf(b));
  });
}

export async function inverseCounts(
  { db, field, query, visibility }: InverseRead,
  holders: Holder[],
): Promise<number[]> {
  const select = new Select(db, query, visibility);
  const range = rangeOf(select, field, select.sql.inList('l.target', documentIdsOf(holders)));
  const rows = await select.sql.select(
    `select ${TARGET_KEY} as holder, count(*) as total ${range} group by l.target, l.target_locale`,
  );
  const totals = new Map(rows.map(({ holder, total }) => [holder, total as number]));
  return holders.map((holder) => totals.get(keyOf(holder)) ?? 0);
}
