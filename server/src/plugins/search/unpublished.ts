import { quoteName, type Content, type Database } from 'mortise-cms/internal';

export type UnpublishedStatus = 'draft' | 'modified';

/** Says whether a write may turn a document into a draft, or a modified one. An ordinary publish never does. */
export function mayLeaveUnpublished({ model, before, after, versions }: Content.Change): boolean {
  if (!model.draftAndPublish) return false;
  if (!after || !versions) return true;
  const other = versions.find(({ locale, _draft }) => locale === after.locale && _draft !== after._draft);
  const isModified = (row: Content.StoredRow | undefined): boolean =>
    row !== undefined &&
    other !== undefined &&
    (row._draft ? row.updatedAt > other.updatedAt : other.updatedAt > row.updatedAt);
  return isModified(after) && !isModified(before);
}

/** Gives a query for the id of the draft that belongs to a published row. */
export const draftOf = ({ table }: Content.Model, row: Content.StoredRow): [sql: string, params: string[]] => [
  `select id from ${quoteName(table)} where document_id = ? and locale = ? and _draft = true`,
  [row.documentId, row.locale],
];

/** Gives SQL for a draft's status. Unlike the engine's own filter, it is never planned as a join with the whole table. */
export const statusOf = (rows: string, draft: string): string =>
  `coalesce((select case when ${draft}.updated_at > l.updated_at then 'modified' else 'published' end from ${rows} l
     where l.document_id = ${draft}.document_id and l.locale = ${draft}.locale and l._draft = false), 'draft')`;

/** PostgreSQL expects a bare "=" to keep very few rows, and would then sort the table instead of reading it in order. */
export const isStatus = (found: string, status: string): string =>
  `case ${found} when '${status}' then true else false end`;

/**
 * Lists the drafts that are not live as they stand, since no index of a type's own table can. Publishing does not write
 * here, so the table also holds rows that have been published since. A reader removes those when it meets them.
 */
export class Unpublished {
  readonly #db: Database;
  readonly #lock: string;

  constructor(db: Database, lock: string) {
    this.#db = db;
    this.#lock = lock;
  }

  clear(uid: string): void {
    this.#db.queue('delete from mortise_search_unpublished where type = ?', [uid]);
  }

  /** Joins the caller's transaction, which must hold the lock. */
  refresh(model: Content.Model, rowIds: readonly number[]): void {
    if (!model.draftAndPublish) return;
    const db = this.#db;
    const params = [model.uid, db.dialect.list(rowIds)];
    db.queue(`delete from mortise_search_unpublished where type = ? and ${db.dialect.inList('row_id')}`, params);
    db.queue(
      `insert into mortise_search_unpublished (type, row_id, locale, status)
       select ?, id, locale, status from (
         select d.id, d.locale, ${statusOf(quoteName(model.table), 'd')} as status from ${quoteName(model.table)} d
         where ${db.dialect.inList('d.id')} and ${db.dialect.unselective('d._draft = true')}
       ) drafts where status <> 'published'`,
      params,
    );
  }

  /** Gives the ids of `limit` indexed rows that have a status, or of all if there are fewer. */
  async sample(model: Content.Model, locale: string, status: UnpublishedStatus, limit: number): Promise<number[]> {
    const db = this.#db;
    for (;;) {
      const rows = await db.select<{ id: number; actual: string | null }>(
        `select u.row_id as id, (select ${statusOf(quoteName(model.table), 'd')} from ${quoteName(model.table)} d where d.id = u.row_id) as actual
         from mortise_search_unpublished u where u.type = ? and u.locale = ? and u.status = ?
         order by u.row_id desc limit ${limit}`,
        [model.uid, locale, status],
      );
      const outdated = rows.flatMap(({ id, actual }) => (actual === status ? [] : id));
      const prune = (): void => {
        db.lock(this.#lock);
        this.refresh(model, outdated);
      };
      if (outdated.length > 0) await db.transaction(prune, { short: true });
      if (outdated.length === 0 || rows.length < limit) return rows.map(({ id }) => id);
    }
  }

  /** Keeps at least the indexed rows that have a status. */
  test({ uid }: Content.Model, status: UnpublishedStatus): Content.Condition {
    return {
      type: 'sql',
      compile: (sql, row) =>
        isStatus(
          `(select u.status from mortise_search_unpublished u where u.type = ${sql.bind(uid)} and u.row_id = ${row}.id)`,
          status,
        ),
    };
  }
}
