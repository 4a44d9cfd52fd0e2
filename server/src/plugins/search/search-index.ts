import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { errors, quoteName, remember, type Content, type Core, type Database } from 'mortise-cms/internal';
import { managedTypes } from '../../shared/content-types.ts';
import { engineFor, type TextEngine } from './engines.ts';
import { describeType, type SearchedType } from './fields.ts';
import { signatureOf, tokensOf } from './tokens.ts';

const BATCH = 200;
/** A batch of large documents is smaller, since other writers wait for it. */
const BATCH_BYTES = 500_000;
const LONGEST_WAIT_MS = 20_000;
const LOCK = 'mortise:search';

interface Note {
  id: number;
  type: string;
  row_id: number;
}

function rowIdsByType(notes: readonly Note[]): Map<string, number[]> {
  const rowIds = new Map<string, number[]>();
  for (const { type, row_id } of notes) remember(rowIds, type, () => []).push(row_id);
  return rowIds;
}

/**
 * Holds each document's draft, or its only version. A write just notes the row as stale, in its own transaction, and
 * the notes are worked off in batches: in the background, and before every search.
 */
export class SearchIndex {
  readonly engine: TextEngine;
  readonly #strapi: Core.Strapi;
  readonly #db: Database;
  #types: Map<string, SearchedType> | undefined;
  #signatures: string[] = [];

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#db = strapi.db;
    this.engine = engineFor(strapi.db);
  }

  get types(): ReadonlyMap<string, SearchedType> {
    return (this.#types ??= new Map(
      managedTypes(this.#strapi).map(({ uid }) => [uid, describeType(this.#strapi.content.view(uid, undefined))]),
    ));
  }

  noteChange({ model, before, after }: Content.Change): void {
    const type = this.types.get(model.uid);
    const row = after ?? before;
    if (!type || !row || row._draft !== model.draftAndPublish) return;
    if (before && after && type.fields.every(({ name }) => isDeepStrictEqual(before[name], after[name]))) return;
    this.#db.queue('insert into mortise_search_stale (type, row_id) values (?, ?)', [model.uid, row.id]);
  }

  /** Notes every row of each type that is new, or whose text fields have changed. */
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

  /** Works off the oldest notes up to an id. Says whether there may be more. */
  async indexBatch(last: number = Number.MAX_SAFE_INTEGER): Promise<boolean> {
    const db = this.#db;
    // During a rolling upgrade, a node leaves a type alone unless it has the schema that the index is built for.
    const due = `select id, type, row_id from mortise_search_stale s where id <= ? and (
      select ${db.dialect.inList('signature')} from mortise_search_types t where t.type = s.type) order by id`;
    const params = [last, db.dialect.list(this.#signatures)];
    if ((await db.select(`${due} limit 1`, params)).length === 0) return false;
    return db.transaction(
      async () => {
        db.lock(LOCK);
        const waiting = await db.select<Note>(`${due} limit ${BATCH}`, params);
        const notes = await this.#fitting(waiting);
        db.queue(`delete from mortise_search_stale where ${db.dialect.inList('id')}`, [
          db.dialect.list(notes.map(({ id }) => id)),
        ]);
        for (const [uid, ids] of rowIdsByType(notes)) await this.#index(this.types.get(uid) as SearchedType, ids);
        return waiting.length === BATCH || notes.length < waiting.length;
      },
      { short: true },
    );
  }

  /** The first of the notes whose rows fit in one batch, and at least one. */
  async #fitting(notes: readonly Note[]): Promise<Note[]> {
    const { dialect } = this.#db;
    const sizes = new Map<string, number>();
    for (const [uid, ids] of rowIdsByType(notes)) {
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
    return notes.filter(({ type, row_id }, index) => (room -= sizes.get(`${type} ${row_id}`) ?? 0) >= 0 || index === 0);
  }

  async #index(type: SearchedType, rowIds: number[]): Promise<void> {
    const { uid, table, draftAndPublish } = type.model;
    const { dialect } = this.#db;
    const columns = type.fields.map(({ column }, at) => `, ${quoteName(column)} as f${at}`).join('');
    const rows = await this.#db.select(
      `select id, locale${columns} from ${quoteName(table)}
       where ${dialect.inList('id')} and ${dialect.unselective(`_draft = ${draftAndPublish}`)} order by id`,
      [dialect.list(rowIds)],
    );
    this.engine.remove(uid, rowIds);
    for (const row of rows) {
      const values: Content.Values = { locale: row.locale };
      for (const [at, field] of type.fields.entries()) {
        const stored = row[`f${at}`] as string | null;
        const isJson = field.kind !== 'scalar' || field.type === 'blocks';
        values[field.name] = isJson && stored ? JSON.parse(stored) : stored;
      }
      this.engine.add(uid, row.id as number, tokensOf(type, values));
    }
  }
}
