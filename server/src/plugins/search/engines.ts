import { quoteName, type Content, type Database, type Migration } from 'mortise-cms/internal';
import type { Match } from './tokens.ts';

export interface Hit {
  /** The id rises each time that a row is indexed. */
  id: number;
  type: string;
  row_id: number;
}

/** A text engine hides what differs between FTS5 and tsvector. Its writes join the current transaction. */
export interface TextEngine {
  tables: string[];
  /** Removes these rows, or every row of the type if there are no `rowIds`. */
  remove(type: string, rowIds?: readonly number[]): void;
  add(type: string, rowId: number, tokens: string): void;
  /** Drops the words of removed rows, where the index would keep them for a while. It runs its own transactions. */
  compact?(): Promise<void>;
  /** Finds the matching entries below an id, the highest first. */
  find(match: Match, below: number, limit: number): Promise<Hit[]>;
  /** Gives the ids of `limit` matching rows in no order, or of all if there are fewer. */
  sample(match: Match, limit: number): Promise<number[]>;
  /** Tests the rows of a query one by one, which suits a match that many of them meet. */
  test(match: Match, model: Content.Model, locale: string): Content.Condition;
}

interface Syntax {
  and: string;
  or: string;
  quote: string;
  prefix: string;
}

/** Tokens hold only letters, digits and underscores, so none can end its quotes. */
function toQueryText(match: Match, syntax: Syntax): string {
  if ('token' in match) return syntax.quote + match.token + syntax.quote + (match.prefix ? syntax.prefix : '');
  const [parts, operator] = 'all' in match ? [match.all, syntax.and] : [match.any, syntax.or];
  return `(${parts.map((part) => toQueryText(part, syntax)).join(operator)})`;
}

const toFts5 = (match: Match): string => toQueryText(match, { and: ' AND ', or: ' OR ', quote: '"', prefix: '*' });
const toTsquery = (match: Match): string => toQueryText(match, { and: '&', or: '|', quote: "'", prefix: ':*' });

const hasPrefix = (match: Match): boolean =>
  'token' in match ? match.prefix === true : ('all' in match ? match.all : match.any).some(hasPrefix);

const rowIdsOf = (hits: Pick<Hit, 'row_id'>[]): number[] => hits.map(({ row_id }) => row_id);

const ENTRY_COLUMNS = 'type text not null, row_id bigint not null';

function entriesOf({ dialect }: Database, type: string, rowIds?: readonly number[]): [sql: string, params: string[]] {
  const ofType = 'from mortise_search_entries where type = ?';
  return rowIds
    ? [`${ofType} and ${dialect.inList('row_id')}`, [type, dialect.list(rowIds) as string]]
    : [ofType, [type]];
}

const PAGES_PER_MERGE = 50;
/** Asking FTS5 about one row costs as much as listing thousands of matches, so only this many of a list's newest are. */
const LOOKED_UP = 50;
/** A match counts as common if it is in the first number of entries among the second. */
const [DENSE, DENSE_AMONG] = [600, 1000];

/** FTS5 merges all segments after a negative count, and goes on after a positive one. Fewer than two changes mean done. */
async function mergeSegments(db: Database, pages: number): Promise<boolean> {
  const changes = async (): Promise<number> => (await db.write<{ n: number }>('select total_changes() as n'))[0]!.n;
  const before = await changes();
  await db.write("insert into mortise_search_tokens (mortise_search_tokens, rank) values ('merge', ?)", [pages]);
  return (await changes()) - before >= 2;
}

const fts5 = (db: Database): TextEngine => ({
  tables: [
    `create table mortise_search_entries (id ${db.dialect.serialKey}, ${ENTRY_COLUMNS}, unique (type, row_id))`,
    `create virtual table mortise_search_tokens
       using fts5(tokens, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'")`,
  ],
  remove(type, rowIds) {
    const [entries, params] = entriesOf(db, type, rowIds);
    db.queue(`delete from mortise_search_tokens where rowid in (select id ${entries})`, params);
    db.queue(`delete ${entries}`, params);
  },
  add(type, rowId, tokens) {
    db.queue('insert into mortise_search_entries (type, row_id) values (?, ?)', [type, rowId]);
    db.queue('insert into mortise_search_tokens (rowid, tokens) values (last_insert_rowid(), ?)', [tokens]);
  },
  async compact() {
    let pages = -PAGES_PER_MERGE;
    while (await db.transaction(() => mergeSegments(db, pages))) pages = PAGES_PER_MERGE;
  },
  find: (match, below, limit) =>
    db.select<Hit>(
      `select e.id, e.type, e.row_id from mortise_search_tokens(?) t cross join mortise_search_entries e on e.id = t.rowid
       where t.rowid < ? order by t.rowid desc limit ?`,
      [toFts5(match), below, limit],
      { mayBeSlow: true },
    ),
  async sample(match, limit) {
    return rowIdsOf(await this.find(match, Number.MAX_SAFE_INTEGER, limit));
  },
  test: (match, { uid, table, draftAndPublish }, locale) => ({
    type: 'sql',
    compile(sql, row) {
      const matches = `select rowid from mortise_search_tokens where mortise_search_tokens match ${sql.bind(toFts5(match))}`;
      const entry = `(select e.id from mortise_search_entries e where e.type = ${sql.bind(uid)} and e.row_id = ${row}.id)`;
      const isAmongAll = `coalesce(${entry} in (${matches}), false)`;
      // Each lookup of a prefix would gather all its words again.
      if (hasPrefix(match)) return isAmongAll;
      // A common word fills a page from the newest rows, and SQLite then never builds the set of all matches.
      const newest = `select id from ${quoteName(table)} where _draft = ${draftAndPublish} and locale = ${sql.bind(locale)}
        order by updated_at desc, id limit ${LOOKED_UP}`;
      const nth = (offset: number): string => `(${matches} order by rowid desc limit 1 offset ${offset})`;
      const isCommon = `${nth(0)} - ${nth(DENSE)} < ${DENSE_AMONG}`;
      return `case when ${isCommon} and ${row}.id in (${newest})
        then exists (${matches} and rowid = ${entry}) else ${isAmongAll} end`;
    },
  }),
});

/** GIN gives matches in no order, so for a common word it is quicker to look through this many of the newest entries. */
const NEWEST = 1000;
/** A match counts as common if it is in one of this many entries, which a trial for a few of them tells. */
const [COMMON_ONE_IN, TRIAL] = [8, 40];

const tsvector = (db: Database): TextEngine => ({
  tables: [
    `create table mortise_search_entries
       (id ${db.dialect.serialKey}, ${ENTRY_COLUMNS}, tokens tsvector not null, unique (type, row_id))`,
    'create index mortise_search_tokens on mortise_search_entries using gin (tokens) with (gin_pending_list_limit = 1024)',
  ],
  remove(type, rowIds) {
    const [entries, params] = entriesOf(db, type, rowIds);
    db.queue(`delete ${entries}`, params);
  },
  add: (type, rowId, tokens) =>
    db.queue(
      `insert into mortise_search_entries (type, row_id, tokens) values (?, ?, array_to_tsvector(string_to_array(?, ' ')))`,
      [type, rowId, tokens],
    ),
  async find(match, below, limit) {
    const query = toTsquery(match);
    const newest = await db.select<Hit>(
      `select id, type, row_id
       from (select * from mortise_search_entries where id < ? order by id desc limit ${NEWEST}) newest
       where tokens @@ ?::tsquery order by id desc limit ?`,
      [below, query, limit],
    );
    if (newest.length === limit) return newest;
    // The subquery hides the words from the planner, and the sum the order, so that it always takes the GIN index.
    return db.select<Hit>(
      `select id, type, row_id from mortise_search_entries
       where tokens @@ (select ?::tsquery) and id + 0 < ?::bigint order by id + 0 desc limit ?`,
      [query, below, limit],
    );
  },
  async sample(match, limit) {
    const first = async (count: number, entries: string): Promise<number[]> =>
      rowIdsOf(await db.select<Hit>(`${entries} limit ${count}`, [toTsquery(match)], { mayBeSlow: true }));
    const amongNewest = (count: number): Promise<number[]> =>
      first(
        count,
        `select row_id from (select * from mortise_search_entries order by id desc limit ${COMMON_ONE_IN * count}) newest
         where tokens @@ ?::tsquery`,
      );
    const isCommon = (await amongNewest(TRIAL)).length === TRIAL;
    const newest = isCommon ? await amongNewest(limit) : [];
    if (newest.length === limit) return newest;
    // The planner does not see the limit from inside, and so takes the GIN index.
    return first(
      limit,
      `with found as materialized (select row_id from mortise_search_entries where tokens @@ (select ?::tsquery))
       select row_id from found`,
    );
  },
  test: (match, { uid }) => ({
    type: 'sql',
    // The planner cannot tell how many entries match, so the subquery is one that it cannot turn into a join.
    compile: (sql, row) =>
      `(select e.tokens @@ ${sql.bind(toTsquery(match))}::tsquery from mortise_search_entries e
        where e.type = ${sql.bind(uid)} and e.row_id = ${row}.id) is true`,
  }),
});

export const engineFor = (db: Database): TextEngine => (db.dialect.name === 'sqlite' ? fts5(db) : tsvector(db));

export const migrations: Migration[] = [
  async (_knex, db) => {
    const key = db.dialect.name === 'sqlite' ? 'integer primary key' : db.dialect.serialKey;
    for (const sql of [
      'create table mortise_search_types (type text primary key, signature text not null)',
      `create table mortise_search_stale (id ${key}, ${ENTRY_COLUMNS})`,
      ...engineFor(db).tables,
    ])
      await db.write(sql);
  },
  // Stale rows become jobs.
  async (_knex, db) => {
    await db.write(
      `insert into mortise_jobs (queue, state, due_at, created_at, input)
       select 'search.index ' || type, 'batched', 0, 0, cast(row_id as text) from mortise_search_stale order by id`,
    );
    await db.write('drop table mortise_search_stale');
  },
  // Forgetting the types makes the index go over every row again, which fills the new table.
  async (_knex, db) => {
    for (const sql of [
      `create table mortise_search_unpublished
         (${ENTRY_COLUMNS}, locale text not null, status text not null, primary key (type, row_id))`,
      'create index mortise_search_unpublished_status on mortise_search_unpublished (type, locale, status, row_id)',
      'delete from mortise_search_types',
    ])
      await db.write(sql);
  },
];
