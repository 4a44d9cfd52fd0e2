import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  changedFields,
  errors,
  pacer,
  quoteName,
  remember,
  type BatchedJob,
  type Batches,
  type Content,
  type Core,
  type Database,
} from 'mortise-cms/internal';
import { managedTypes } from '../../shared/content-types.ts';
import { indexInBackground } from './background.ts';
import { engineFor, type TextEngine } from './engines.ts';
import { toSearchedType, type SearchedType } from './fields.ts';
import { signatureOf, tokensOf } from './tokens.ts';
import { draftOf, mayLeaveUnpublished, Unpublished } from './unpublished.ts';

const BATCH = 200;
/** A batch of large documents is smaller, since other writers wait for it. */
const BATCH_BYTES = 500_000;
const LONGEST_WAIT_MS = 20_000;
const LOCK = 'mortise:search';

/** A stale row is a job, whose group is the row's type and whose input is its id. */
function rowIdsByType(entries: readonly BatchedJob[]): Map<string, number[]> {
  const rowIds = new Map<string, number[]>();
  for (const { group, input } of entries) remember(rowIds, group, () => []).push(input);
  return rowIds;
}

/**
 * The index holds each document's draft, or its only version. A write only marks its row as stale, in its own
 * transaction. Stale rows are indexed in batches, in the background and before every search.
 */
export class SearchIndex {
  readonly engine: TextEngine;
  readonly unpublished: Unpublished;
  readonly #strapi: Core.Strapi;
  readonly #db: Database;
  readonly #stale: Batches;
  /** The batches that are under way share this, so that searches which wait together split each text once. */
  readonly #tokenCache = new Map<string, { row: object; tokens: Promise<string> }>();
  #types: Map<string, SearchedType> | undefined;
  #signatures: string[] = [];

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#db = strapi.db;
    this.engine = engineFor(strapi.db);
    this.unpublished = new Unpublished(strapi.db, LOCK);
    this.#stale = strapi.jobs.defineBatched('search.index', (signal) =>
      indexInBackground(async () => this.#indexBatch(await this.#newestStale()), signal),
    );
  }

  get types(): ReadonlyMap<string, SearchedType> {
    return (this.#types ??= new Map(
      managedTypes(this.#strapi).map(({ uid }) => [uid, toSearchedType(this.#strapi.content.view(uid, undefined))]),
    ));
  }

  markStale(change: Content.Change): void {
    const { model, before, after } = change;
    const type = this.types.get(model.uid);
    const row = after ?? before;
    if (!type || !row) return;
    if (row._draft !== model.draftAndPublish) {
      if (mayLeaveUnpublished(change)) this.#stale.addAll(model.uid, ...draftOf(model, row));
      return;
    }
    const hasSameText = before && after && changedFields(type.fields, before, after).length === 0;
    if (!hasSameText || mayLeaveUnpublished(change)) this.#stale.add(model.uid, row.id);
  }

  /** Gives the ids of up to `limit` rows that wait to be indexed. */
  async staleRows(uid: string, limit: number): Promise<number[]> {
    return (await this.#stale.peek(uid, Number.MAX_SAFE_INTEGER, limit)).map(({ input }) => input);
  }

  eraseSteps({ model: { uid }, rowIds }: Content.Erasure): Content.EraseSteps | undefined {
    if (!this.types.has(uid)) return undefined;
    const erase = (): void => {
      this.#db.lock(LOCK);
      this.engine.remove(uid, [...rowIds]);
      // An import may have given one of these ids to another document, which is then indexed again.
      for (const id of rowIds) this.#stale.add(uid, id);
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
        this.unpublished.clear(uid);
        this.#stale.clear(uid);
        db.queue('delete from mortise_search_types where type = ?', [uid]);
      }
      for (const type of changed) {
        const { uid, table, draftAndPublish } = type.model;
        db.queue('insert into mortise_search_types (type, signature) values (?, ?)', [uid, signatureOf(type)]);
        this.#stale.addAll(uid, `select id from ${quoteName(table)} where _draft = ${draftAndPublish}`);
      }
    });
  }

  /** Resolves once every write that was acknowledged before the call, on any node, is in the index. */
  async catchUp(): Promise<void> {
    const newest = await this.#newestStale();
    const deadline = Date.now() + LONGEST_WAIT_MS;
    while (await this.#indexBatch(newest)) {
      if (Date.now() > deadline)
        throw new errors.UnavailableError(
          'The search index is still being built after an import or a change of schema. Try again in a minute, or list the documents with filters.',
        );
      await nextTurn();
    }
  }

  #newestStale(): Promise<Map<string, number>> {
    return this.#stale.newest([...this.types.keys()]);
  }

  /** During a rolling upgrade, a node leaves a type alone unless it has the schema that the index is built for. */
  async #ownTypes(): Promise<Set<string>> {
    const { dialect } = this.#db;
    const sql = `select type from mortise_search_types where ${dialect.inList('signature')}`;
    const rows = await this.#db.select<{ type: string }>(sql, [dialect.list(this.#signatures)]);
    return new Set(rows.map(({ type }) => type));
  }

  /** Indexes the oldest stale rows up to each type's given job, and says whether there may be more. */
  async #indexBatch(newest: ReadonlyMap<string, number>): Promise<boolean> {
    if (newest.size === 0) return false;
    const db = this.#db;
    const own = await this.#ownTypes();
    const waiting: BatchedJob[] = [];
    for (const [uid, last] of newest)
      if (own.has(uid) && waiting.length < BATCH)
        waiting.push(...(await this.#stale.peek(uid, last, BATCH - waiting.length)));
    if (waiting.length === 0) return false;
    const batch = await this.#limitBySize(waiting);
    const store = async (): Promise<void> => {
      db.lock(LOCK);
      // Another indexer or a write may have come between, so the entries and their rows are read again.
      const stillOwn = await this.#ownTypes();
      const stale = await this.#stale.take(batch.filter(({ group }) => stillOwn.has(group)));
      for (const [uid, rowIds] of rowIdsByType(stale)) {
        const tokensByRow = await this.#tokenize(uid, rowIds);
        this.engine.remove(uid, rowIds);
        for (const [rowId, tokens] of tokensByRow) this.engine.add(uid, rowId, tokens);
        this.unpublished.refresh(this.types.get(uid)!.model, rowIds);
      }
    };
    try {
      // Splitting text is the slow part, so it is done into the cache before the write lock is taken.
      for (const [uid, rowIds] of rowIdsByType(batch)) await this.#tokenize(uid, rowIds);
      await db.transaction(store, { short: true });
    } finally {
      for (const { group, input } of batch) this.#tokenCache.delete(`${group} ${input}`);
    }
    return waiting.length === BATCH || batch.length < waiting.length;
  }

  /** Keeps the first entries whose rows fit in one batch, and at least one. */
  async #limitBySize(entries: readonly BatchedJob[]): Promise<BatchedJob[]> {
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
      ({ group, input }, index) => (room -= sizes.get(`${group} ${input}`) ?? 0) >= 0 || index === 0,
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
    const pause = pacer();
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
