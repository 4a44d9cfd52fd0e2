import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  changedFields,
  errors,
  quoteName,
  remember,
  type Content,
  type Core,
  type Database,
} from 'mortise-cms/internal';
import { managedTypes } from '../../shared/content-types.ts';
import { engineFor, type TextEngine } from './engines.ts';
import { toSearchedType, type SearchedType } from './fields.ts';
import { timeSlicer } from './time-slice.ts';
import { signatureOf, tokensOf } from './tokens.ts';

const BATCH = 200;
/** A batch of large documents is smaller, since other writers wait for it. */
const BATCH_BYTES = 500_000;
const LONGEST_WAIT_MS = 20_000;
const LOCK = 'mortise:search';
const MARK_STALE = 'insert into mortise_search_stale (type, row_id) values (?, ?)';

interface StaleEntry {
  id: number;
  type: string;
  row_id: number;
}

function rowIdsByType(entries: readonly StaleEntry[]): Map<string, number[]> {
  const rowIds = new Map<string, number[]>();
  for (const { type, row_id } of entries) remember(rowIds, type, () => []).push(row_id);
  return rowIds;
}

/**
 * The index holds each document's draft, or its only version. A write only marks its row as stale, in its own
 * transaction. Stale rows are indexed in batches, in the background and before every search.
 */
export class SearchIndex {
  readonly engine: TextEngine;
  readonly #strapi: Core.Strapi;
  readonly #db: Database;
  /** The batches that are under way share this, so that searches which wait together split each text once. */
  readonly #tokenCache = new Map<string, { row: object; tokens: Promise<string> }>();
  #types: Map<string, SearchedType> | undefined;
  #signatures: string[] = [];

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#db = strapi.db;
    this.engine = engineFor(strapi.db);
  }

  get types(): ReadonlyMap<string, SearchedType> {
    return (this.#types ??= new Map(
      managedTypes(this.#strapi).map(({ uid }) => [uid, toSearchedType(this.#strapi.content.view(uid, undefined))]),
    ));
  }

  markStale({ model, before, after }: Content.Change): void {
    const type = this.types.get(model.uid);
    const row = after ?? before;
    if (!type || !row || row._draft !== model.draftAndPublish) return;
    if (before && after && changedFields(type.fields, before, after).length === 0) return;
    this.#db.queue(MARK_STALE, [model.uid, row.id]);
  }

  eraseSteps({ model: { uid }, rowIds }: Content.Erasure): Content.EraseSteps | undefined {
    if (!this.types.has(uid)) return undefined;
    const erase = (): void => {
      this.#db.lock(LOCK);
      this.engine.remove(uid, [...rowIds]);
      // An import may have given one of these ids to another document, which is then indexed again.
      for (const id of rowIds) this.#db.queue(MARK_STALE, [uid, id]);
    };
    return { erase, finish: async () => this.engine.compact?.() };
  }

  /** Marks as stale every row of each type that is new, or whose text fields have changed. */
  async followSchemas(): Promise<void> {
    const db = this.#db;
    const types = [...this.types.values()];
    this.#signatures = types.map(signatureOf);
    const stored = await db.select<{ type: string; signature: string }>('select * from mortise_search_types');
    const known = new Set(stored.map(({ signature }) => signature));
    const changed = types.filter((type) => !known.has(signatureOf(type)));
    const gone = stored.map(({ type }) => type).filter((uid) => !this.types.has(uid));
    if (changed.length + gone.length === 0) return;
    await db.transaction(() => {
      db.lock(LOCK);
      for (const uid of [...gone, ...changed.map(({ model }) => model.uid)]) {
        this.engine.remove(uid);
        for (const table of ['types', 'stale']) db.queue(`delete from mortise_search_${table} where type = ?`, [uid]);
      }
      for (const type of changed) {
        const { uid, table, draftAndPublish } = type.model;
        db.queue('insert into mortise_search_types (type, signature) values (?, ?)', [uid, signatureOf(type)]);
        db.queue(
          `insert into mortise_search_stale (type, row_id)
           select ?, id from ${quoteName(table)} where _draft = ${draftAndPublish} order by id`,
          [uid],
        );
      }
    });
  }

  /** Resolves once every write that was acknowledged before the call, on any node, is in the index. */
  async catchUp(): Promise<void> {
    const [{ last } = { last: null }] = await this.#db.select<{ last: number | null }>(
      'select max(id) as last from mortise_search_stale',
    );
    const deadline = Date.now() + LONGEST_WAIT_MS;
    while (last !== null && (await this.indexBatch(last))) {
      if (Date.now() > deadline)
        throw new errors.UnavailableError(
          'The search index is still being built after an import or a change of schema. Try again in a minute, or use a list tool with filters.',
        );
      await nextTurn();
    }
  }

  /** Indexes the oldest stale rows up to an id, and says whether there may be more. */
  async indexBatch(last: number = Number.MAX_SAFE_INTEGER): Promise<boolean> {
    const db = this.#db;
    const { dialect } = db;
    // During a rolling upgrade, a node leaves a type alone unless it has the schema that the index is built for.
    const findStale = (condition: string, param: string | number): Promise<StaleEntry[]> =>
      db.select<StaleEntry>(
        `select id, type, row_id from mortise_search_stale s where ${condition} and (
           select ${dialect.inList('signature')} from mortise_search_types t where t.type = s.type)
         order by id limit ${BATCH}`,
        [param, dialect.list(this.#signatures)],
      );
    const idsOf = (entries: StaleEntry[]): string => dialect.list(entries.map(({ id }) => id)) as string;

    const waiting = await findStale('id <= ?', last);
    if (waiting.length === 0) return false;
    const batch = await this.#limitBySize(waiting);
    const store = async (): Promise<void> => {
      db.lock(LOCK);
      // Another indexer or a write may have come between, so the entries and their rows are read again.
      const stale = await findStale(dialect.inList('id'), idsOf(batch));
      db.queue(`delete from mortise_search_stale where ${dialect.inList('id')}`, [idsOf(stale)]);
      for (const [uid, rowIds] of rowIdsByType(stale)) {
        const tokensByRow = await this.#tokenize(uid, rowIds);
        this.engine.remove(uid, rowIds);
        for (const [rowId, tokens] of tokensByRow) this.engine.add(uid, rowId, tokens);
      }
    };
    try {
      // Splitting text is the slow part, so it is done into the cache before the write lock is taken.
      for (const [uid, rowIds] of rowIdsByType(batch)) await this.#tokenize(uid, rowIds);
      await db.transaction(store, { short: true });
    } finally {
      for (const { type, row_id } of batch) this.#tokenCache.delete(`${type} ${row_id}`);
    }
    return waiting.length === BATCH || batch.length < waiting.length;
  }

  /** Keeps the first entries whose rows fit in one batch, and at least one. */
  async #limitBySize(entries: readonly StaleEntry[]): Promise<StaleEntry[]> {
    const { dialect } = this.#db;
    const sizes = new Map<string, number>();
    for (const [uid, ids] of rowIdsByType(entries)) {
      const { fields, model } = this.types.get(uid) as SearchedType;
      // SQLite knows the length of a bare column without loading it.
      const asText = (name: string): string => (dialect.name === 'sqlite' ? name : `cast(${name} as text)`);
      const lengths = fields.map(({ column }) => ` + coalesce(octet_length(${asText(quoteName(column))}), 0)`);
      const rows = await this.#db.select<{ id: number; bytes: number }>(
        `select id, 0${lengths.join('')} as bytes from ${quoteName(model.table)} where ${dialect.inList('id')}`,
        [dialect.list(ids)],
      );
      for (const { id, bytes } of rows) sizes.set(`${uid} ${id}`, bytes);
    }
    let room = BATCH_BYTES;
    return entries.filter(
      ({ type, row_id }, index) => (room -= sizes.get(`${type} ${row_id}`) ?? 0) >= 0 || index === 0,
    );
  }

  /** Reads the rows and gives their tokens by row id. The cache answers for a row whose text has not changed. */
  async #tokenize(uid: string, rowIds: number[]): Promise<Map<number, string>> {
    const type = this.types.get(uid) as SearchedType;
    const { table, draftAndPublish } = type.model;
    const { dialect } = this.#db;
    const columns = type.fields.map(({ column }, at) => `, ${quoteName(column)} as f${at}`).join('');
    const rows = await this.#db.select(
      `select id, locale${columns} from ${quoteName(table)}
       where ${dialect.inList('id')} and ${dialect.unselective(`_draft = ${draftAndPublish}`)} order by id`,
      [dialect.list(rowIds)],
    );
    const pause = timeSlicer();
    const tokensByRow = new Map<number, string>();
    for (const row of rows) {
      const key = `${uid} ${row.id as number}`;
      if (!isDeepStrictEqual(this.#tokenCache.get(key)?.row, row))
        this.#tokenCache.set(key, { row, tokens: tokensOf(type, valuesOf(type, row), pause) });
      tokensByRow.set(row.id as number, await this.#tokenCache.get(key)!.tokens);
    }
    return tokensByRow;
  }
}

function valuesOf({ fields }: SearchedType, row: Record<string, unknown>): Content.Values {
  const values: Content.Values = { locale: row.locale };
  for (const [at, field] of fields.entries()) {
    const stored = row[`f${at}`] as string | null;
    const isJson = field.kind !== 'scalar' || field.type === 'blocks';
    values[field.name] = isJson && stored ? JSON.parse(stored) : stored;
  }
  return values;
}
