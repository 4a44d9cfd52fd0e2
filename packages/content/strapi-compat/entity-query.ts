import { errors, isRecord } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { chosenDocumentId } from '../operations/create.ts';
import { pageOf, queryOf, readDocuments, withReadHooks } from '../operations/find.ts';
import type { Page, WrittenRow } from '../operations/params.ts';
import { removeRow } from '../operations/remove.ts';
import { localeToWrite } from '../operations/targets.ts';
import type { Document, Filters, FindParams, Populate, Sort } from '../query/params.ts';
import { DEFAULT_PAGE_SIZE } from '../query/parse-window.ts';
import { rowMatches } from '../read/row-checks.ts';
import { countRows, selectRows } from '../read/select.ts';
import type { Model, StoredRow, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { lockRelations } from '../storage/link-locks.ts';
import { lockDocument } from '../storage/rows.ts';
import { newDocumentId, startingRow, transact, type Call } from '../write/call.ts';
import { withPasswordHashes } from '../write/passwords.ts';
import { prepareReply } from '../write/reply.ts';
import { writeRow } from '../write/write-row.ts';
import type { Operation } from './lifecycles.ts';

export interface EntityParams {
  where?: Filters;
  filters?: Filters;
  _q?: string;
  select?: string | string[];
  populate?: Populate | boolean;
  orderBy?: Sort;
  offset?: number;
  limit?: number;
  page?: number;
  pageSize?: number;
  data?: Values;
}

const QUERY_KEYS: Record<string, string> = { select: 'fields', orderBy: 'sort', offset: 'start' };

const translateEach = (populate: Values): Values =>
  Object.fromEntries(
    Object.entries(populate).map(([name, options]) => [name, isRecord(options) ? translate(options) : options]),
  );

/** A read lets some tests against undefined pass. A write takes none, since the missing value may decide what is lost. */
function refuseUndefined(where: unknown, path: string): void {
  if (!isRecord(where) && !Array.isArray(where)) return;
  for (const [key, value] of Object.entries(where)) {
    if (value === undefined)
      throw new errors.ValidationError(`${path}.${key} is undefined. Give it a value, or leave the key out.`);
    refuseUndefined(value, `${path}.${key}`);
  }
}

/** Renames the keys to the document service's, inside `populate` too. */
function translate({ where, filters, ...rest }: EntityParams): FindParams {
  const entries = Object.entries(rest).map(([key, value]) => [
    QUERY_KEYS[key] ?? key,
    (key === 'populate' || key === 'on') && isRecord(value) ? translateEach(value) : value,
  ]);
  return {
    ...Object.fromEntries(entries),
    filters: where && filters ? { $and: [where, filters] } : (where ?? filters),
  } as FindParams;
}

/**
 * `strapi.db.query(uid)`: rows rather than documents, of every locale and status, with no middlewares and no schema
 * rules. Its writes still keep revisions.
 */
export class EntityQuery {
  readonly #call: Call;

  constructor(engine: Engine, model: Model, passwordHashes?: Call['passwordHashes']) {
    this.#call = { engine, model, guard: undefined, passwordHashes };
  }

  async findMany(params: EntityParams = {}): Promise<Document[]> {
    return withReadHooks(this.#call, 'FindMany', translate(params), (query) => readDocuments(this.#call, query, 'any'));
  }

  async findOne(params: EntityParams = {}): Promise<Document | null> {
    return withReadHooks(
      this.#call,
      'FindOne',
      translate(params),
      async (query) => (await readDocuments(this.#call, { ...query, limit: 1 }, 'any'))[0] ?? null,
    );
  }

  async count(params: EntityParams = {}): Promise<number> {
    return withReadHooks(this.#call, 'Count', translate(params), (query) =>
      countRows(this.#call.engine.db, query, 'any'),
    );
  }

  findWithCount(params: EntityParams = {}): Promise<[Document[], number]> {
    return Promise.all([this.findMany(params), this.count(params)]);
  }

  async findPage({ page = 1, pageSize = DEFAULT_PAGE_SIZE, ...params }: EntityParams = {}): Promise<Page> {
    return pageOf({ page, pageSize }, await this.findWithCount({ ...params, page, pageSize }));
  }

  async create(params: EntityParams): Promise<Document> {
    const writer = await this.#withHashes([params.data]);
    return transact(
      this.#call,
      async () => (await this.#show([await writer.#insert(params.data ?? {}, false)], params))!,
    );
  }

  async createMany(params: { data: Values[] }): Promise<{ count: number; ids: number[] }> {
    const writer = await this.#withHashes(params.data);
    return this.#inBulk('CreateMany', params, async ({ data }) => {
      const ids: number[] = [];
      for (const values of data) ids.push((await writer.#insert(values, true)).row.id);
      return { count: ids.length, ids };
    });
  }

  async update(params: EntityParams): Promise<Document | null> {
    const writer = await this.#withHashes([params.data]);
    return transact(this.#call, async () => this.#show(await writer.#change(params, false), params));
  }

  async updateMany(params: EntityParams): Promise<{ count: number }> {
    const writer = await this.#withHashes([params.data]);
    return this.#inBulk('UpdateMany', params, async (hooked) => ({
      count: (await writer.#change(hooked, true)).length,
    }));
  }

  delete(params: EntityParams): Promise<Document | null> {
    return transact(this.#call, async () => this.#show(await this.#remove(params, false), params));
  }

  deleteMany(params: EntityParams = {}): Promise<{ count: number }> {
    return this.#inBulk('DeleteMany', params, async (hooked) => ({ count: (await this.#remove(hooked, true)).length }));
  }

  /** Strapi stores a password as it is given here, so apps pass hashes. Any other text is hashed. */
  async #withHashes(records: readonly unknown[]): Promise<EntityQuery> {
    const { engine, model, passwordHashes } = await withPasswordHashes(this.#call, records, true);
    return passwordHashes ? new EntityQuery(engine, model, passwordHashes) : this;
  }

  async #show(rows: WrittenRow[], params: EntityParams): Promise<Document | null> {
    return (await prepareReply(this.#call, translate(params))(rows))[0] ?? null;
  }

  #inBulk<Input extends object, Result>(
    operation: Operation,
    params: Input,
    write: (params: Input) => Promise<Result>,
  ): Promise<Result> {
    const { engine, model } = this.#call;
    return transact(this.#call, async () => {
      const afterHooks = await engine.lifecycles.before(model, operation, params);
      const result = await write(params);
      await afterHooks(result);
      return result;
    });
  }

  /** As in Strapi, the row is published unless `publishedAt` is null. */
  async #insert(data: Values, skipHooks: boolean): Promise<WrittenRow> {
    const call = this.#call;
    const documentId = chosenDocumentId(call, data.documentId) ?? newDocumentId();
    const row = startingRow(call, documentId, await localeToWrite(call, data.locale), []);
    const publishedAt = data.publishedAt === undefined ? row.createdAt : SCALARS.datetime.read(data.publishedAt);
    if (publishedAt) Object.assign(row, { publishedAt, _draft: false });
    return this.#write(row, data, skipHooks);
  }

  /** These writes check types but no schema rules, publish no links, and in bulk run no hooks for single rows. */
  async #write(row: StoredRow, data: Values, skipHooks: boolean): Promise<WrittenRow> {
    const target = { chooseRow: () => row, skipValidation: true, skipHooks };
    return (await writeRow(this.#call, { data, relinksLive: false }, target))!;
  }

  #change(params: EntityParams, many: boolean): Promise<WrittenRow[]> {
    const { data = {} } = params;
    lockRelations(this.#call.engine.db, this.#call.model, data);
    return this.#eachRow(params, many, (row) => {
      if (
        this.#call.model.draftAndPublish &&
        data.publishedAt !== undefined &&
        (data.publishedAt === null) !== row._draft
      )
        throw new errors.ValidationError(
          'publishedAt cannot change whether a row is a draft. Use publish() or unpublish() of strapi.documents().',
        );
      return this.#write(row, data, many);
    });
  }

  #remove(params: EntityParams, many: boolean): Promise<WrittenRow[]> {
    return this.#eachRow(params, many, (row) => removeRow(this.#call, 'delete', row, many));
  }

  /** A row that no longer matches once it is locked is left alone, so `where` works as a compare-and-set. */
  async #eachRow(
    { where, filters }: EntityParams,
    many: boolean,
    write: (row: StoredRow) => Promise<WrittenRow>,
  ): Promise<WrittenRow[]> {
    const { engine, model } = this.#call;
    refuseUndefined(where, 'where');
    refuseUndefined(filters, 'filters');
    const query = queryOf(this.#call, translate({ where, filters, select: 'id', limit: many ? undefined : 1 }));
    if (!many && Object.keys(where ?? {}).length === 0)
      throw new errors.ValidationError(
        '"where" is missing or empty. Say which row to change, or use the call for many.',
      );
    const written: WrittenRow[] = [];
    for (const { id, documentId } of await selectRows(engine.db, query, 'any')) {
      const row = (await lockDocument(engine.db, model, documentId)).find((version) => version.id === id);
      if (row && (await rowMatches(engine.db, model, row, query.where))) written.push(await write(row));
    }
    return written;
  }
}
