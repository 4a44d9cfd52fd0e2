import { setImmediate as nextTurn } from 'node:timers/promises';
import { quoteName, type Database, type SqlValue } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { Traces } from './traces.ts';

/** A search reads about this much text, and no more rows than this, before other work gets a turn. */
const CHARACTERS_PER_READ = 200_000;
const ROWS_PER_READ = 200;
/** On PostgreSQL a row can commit after a later one, so a search looks back by this many ids, or this long. */
const LATE_IDS = 1000;
const LATE_MS = 5000;

export interface EraseSteps {
  /** This runs in the erasure's transaction, so it must be quick. If it throws, nothing is erased. */
  erase(): void | Promise<void>;
  /** This runs after the commit, for what is slow or lies outside the database. */
  finish?(): Promise<void>;
}

/** A listener runs before the transaction, where it may search at length. It must change nothing itself. */
export type EraseListener = (erasure: Erasure) => EraseSteps | undefined | Promise<EraseSteps | undefined>;

export interface SearchOptions {
  /** A table whose `id` is not a rising number needs this: an indexed column with the time at which a row was added. */
  addedAt?: string;
  /** This narrows the rows that match. */
  only?: (text: string) => boolean;
}

/** Describes a document that is about to be erased, with all that it holds and has held. */
export class Erasure {
  readonly model: Model;
  readonly documentId: string;
  /** These are the ids that its rows have had. */
  readonly rowIds = new Set<number>();
  readonly locales = new Set<string>();
  readonly #db: Database;
  readonly #traces = new Traces();
  readonly #strings = new Map<string, Set<string>>();

  constructor(db: Database, model: Model, documentId: string) {
    this.#db = db;
    this.model = model;
    this.documentId = documentId;
  }

  /** Takes note of one state of the document. */
  addRow(row: StoredRow): void {
    this.rowIds.add(row.id);
    this.locales.add(row.locale);
    this.#traces.addRow(this.model, row);
    for (const field of this.model.stored) {
      const value = row[field.name];
      if (field.kind === 'scalar' && ['string', 'uid', 'email'].includes(field.type) && typeof value === 'string')
        remember(this.#strings, field.name, () => new Set()).add(value);
    }
  }

  /** Lists the values that a string, uid or email field has had. */
  valuesOf(field: string): string[] {
    return [...(this.#strings.get(field) ?? [])];
  }

  /** Whether a text names the document or holds one of its values. */
  isMentionedIn(text: string): boolean {
    return text.includes(this.documentId) || this.#traces.areIn(text);
  }

  /**
   * Searches a text column for the document, without holding up other work. The function that it gives also searches the
   * rows that were added since, and lists the `id` of each match that it has not listed before.
   */
  async search<Id extends number | string = number>(
    table: string,
    column: string,
    { addedAt, only = () => true }: SearchOptions = {},
  ): Promise<() => Promise<Id[]>> {
    const { dialect } = this.#db;
    const select = `select id, ${quoteName(column)} as text from ${quoteName(table)}`;
    const [found, listed] = [new Set<Id>(), new Set<Id>()];
    const read = async (where: string, ...params: SqlValue[]): Promise<{ id: Id; text: string | null }[]> => {
      const rows = await this.#db.select<{ id: Id; text: string | null }>(`${select} where ${where}`, params);
      for (const { id, text } of rows) if (text && this.isMentionedIn(text) && only(text)) found.add(id);
      return rows;
    };
    const startedAt = Date.now();
    let newest: (number | string)[] = [addedAt ? '' : 0];
    for (let limit = 1; ; await nextTurn()) {
      const rows = await read('id > ? order by id limit ?', newest.at(-1)!, limit);
      newest = [...newest, ...rows.map(({ id }) => id)].slice(-LATE_IDS);
      if (rows.length < limit) break;
      const characters = rows.reduce((sum, { text }) => sum + (text?.length ?? 0), 1);
      limit = Math.min(limit * 2, ROWS_PER_READ, Math.ceil((limit * CHARACTERS_PER_READ) / characters));
    }
    const [recent, since] = addedAt ? [quoteName(addedAt), startedAt - LATE_MS] : ['id', newest[0]!];
    return async () => {
      await read(`${recent} > ? and not (${dialect.inList('id')})`, since, dialect.list(newest));
      const ids = [...found].filter((id) => !listed.has(id));
      for (const id of ids) listed.add(id);
      return ids;
    };
  }

  /** Gives the steps that delete each row which `search` finds. */
  async deleteMentions(table: string, column: string, options?: SearchOptions): Promise<EraseSteps> {
    const db = this.#db;
    const matches = await this.search<number | string>(table, column, options);
    const sql = `delete from ${quoteName(table)} where ${db.dialect.inList('id')}`;
    return { erase: async () => db.queue(sql, [db.dialect.list(await matches())]) };
  }
}
