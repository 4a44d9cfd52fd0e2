import { errors, isRecord, pacer, toArray } from '../../utils/index.ts';
import { chosenDocumentId } from '../operations/create.ts';
import { pageOf, queryOf, readDocuments, withReadHooks } from '../operations/find.ts';
import type { Page, WrittenRow } from '../operations/params.ts';
import { removeRow } from '../operations/remove.ts';
import { localeToWrite } from '../operations/targets.ts';
import type { Document, Filters, FindParams, PageParams, Populate, Sort } from '../query/params.ts';
import { parseWindow } from '../query/parse-window.ts';
import { rowMatches } from '../read/row-checks.ts';
import { countRows, selectRows } from '../read/select.ts';
import type { Model, StoredRow, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { lockRelations } from '../storage/link-locks.ts';
import { lockDocument } from '../storage/rows.ts';
import { newDocumentId, startingRow, type Call } from '../write/call.ts';
import { withPasswordHashes } from '../write/passwords.ts';
import { prepareReply } from '../write/reply.ts';
import { inWriteTransaction, writeRow } from '../write/write-row.ts';
import { knownPopulate } from './known-populate.ts';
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

type PopulateOptions = Omit<EntityParams, 'data'> & { count?: boolean };

const PAGE_SIZE = 10;

const QUERY_KEYS: Record<string, string> = { select: 'fields', orderBy: 'sort', offset: 'start' };

const translateEach = (populate: Values): Values =>
  Object.fromEntries(
    Object.entries(populate).map(([name, options]) => [name, isRecord(options) ? renameKeys(options) : options]),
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
function renameKeys({ where, filters, ...rest }: EntityParams): FindParams {
  const entries = Object.entries(rest).map(([key, value]) => [
    QUERY_KEYS[key] ?? key,
    (key === 'populate' || key === 'on') && isRecord(value) ? translateEach(value) : value,
  ]);
  return {
    ...Object.fromEntries(entries),
    filters: where && filters ? { $and: [where, filters] } : (where ?? filters),
  } as FindParams;
}

export const translate = (params: EntityParams, model: Model): FindParams =>
  renameKeys(params.populate ? { ...params, populate: knownPopulate(model, params.populate) as Populate } : params);

/** As in Strapi, a plain list of `db.query` checks `page` and `pageSize` and then ignores them. */
function withoutPage<Params extends PageParams>(params: Params): Params {
  if (params.page == null && params.pageSize == null) return params;
  parseWindow(params);
  return { ...params, page: undefined, pageSize: undefined };
}

/**
 * `strapi.db.query(uid)`: rows rather than documents, of every locale and status, with no middlewares and no schema
 * rules. Its writes still keep revisions.
 */
export class EntityQuery {
  readonly #call: Call;

  constructor({ engine, model, passwordHashes, isSilent }: Omit<Call, 'guard'>) {
    this.#call = { engine, model, guard: undefined, passwordHashes, isSilent, isRowWrite: true };
  }

  async findMany(params: EntityParams = {}): Promise<Document[]> {
    return withReadHooks(this.#call, 'FindMany', withoutPage(translate(params, this.#call.model)), (query) =>
      readDocuments(this.#call, query, 'any'),
    );
  }

  async findOne(params: EntityParams = {}): Promise<Document | null> {
    return withReadHooks(
      this.#call,
      'FindOne',
      withoutPage(translate(params, this.#call.model)),
      async (query) => (await readDocuments(this.#call, { ...query, limit: 1 }, 'any'))[0] ?? null,
    );
  }

  async count(params: EntityParams = {}): Promise<number> {
    return withReadHooks(this.#call, 'Count', translate(params, this.#call.model), (query) =>
      countRows(this.#call.engine.db, query, 'any'),
    );
  }

  findWithCount(params: EntityParams = {}): Promise<[Document[], number]> {
    return Promise.all([this.findMany(params), this.count(params)]);
  }

  async findPage({ page = 1, pageSize = PAGE_SIZE, ...params }: EntityParams = {}): Promise<Page> {
    return pageOf({ page, pageSize }, await this.findWithCount({ ...params, ...parseWindow({ page, pageSize }) }));
  }

  /** Gives the entity with more of its relations and components. It runs no hooks. */
  async populate(entity: { id: number | string }, populate: Populate | boolean): Promise<Values> {
    const query = queryOf(
      this.#call,
      translate({ where: { id: entity.id }, select: 'id', populate }, this.#call.model),
    );
    return { ...entity, ...(await readDocuments(this.#call, query, 'any'))[0] };
  }

  /** Gives the value of one relation or component, or an object with the values of several. */
  async load(entity: { id: number | string }, fields: string | string[], options?: PopulateOptions): Promise<unknown> {
    const names = toArray(fields);
    const loaded = await this.populate(
      { id: entity.id },
      Object.fromEntries(names.map((name) => [name, options ?? true])),
    );
    if (typeof fields === 'string') return loaded[fields] ?? null;
    return Object.fromEntries(names.map((name) => [name, loaded[name] ?? null]));
  }

  async loadPages(
    entity: { id: number | string },
    field: string,
    { page = 1, pageSize = PAGE_SIZE, ...options }: PopulateOptions = {},
  ): Promise<Page> {
    const [results, counted] = (await Promise.all([
      this.load(entity, field, { ...options, ...parseWindow({ page, pageSize }) }),
      this.load(entity, field, { where: options.where, filters: options.filters, count: true }),
    ])) as [Document[] | null, { count: number } | null];
    return pageOf({ page, pageSize }, [results ?? [], counted?.count ?? 0]);
  }

  /** Changes the relations or components of one row, without hooks. */
  async updateRelations(id: number | string, data: Values): Promise<void> {
    await inWriteTransaction(this.#call, () => this.#change({ where: { id }, data }, true));
  }

  attachRelations(id: number | string, data: Values): Promise<void> {
    return this.updateRelations(id, data);
  }

  deleteRelations(id: number | string): Promise<void> {
    const relations = this.#call.model.declared.filter(({ kind }) => kind === 'relation');
    return this.updateRelations(id, Object.fromEntries(relations.map(({ name }) => [name, null])));
  }

  async create(params: EntityParams): Promise<Document> {
    const writer = await this.#withHashes([params.data]);
    return inWriteTransaction(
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
    return inWriteTransaction(this.#call, async () => this.#show(await writer.#change(params, false), params));
  }

  async updateMany(params: EntityParams): Promise<{ count: number }> {
    const writer = await this.#withHashes([params.data]);
    return this.#inBulk('UpdateMany', params, async (hooked) => ({
      count: (await writer.#change(hooked, true)).length,
    }));
  }

  delete(params: EntityParams): Promise<Document | null> {
    return inWriteTransaction(this.#call, async () => this.#show(await this.#remove(params, false), params));
  }

  deleteMany(params: EntityParams = {}): Promise<{ count: number }> {
    return this.#inBulk('DeleteMany', params, async (hooked) => ({ count: (await this.#remove(hooked, true)).length }));
  }

  /** Strapi stores a password as it is given here, so apps pass hashes. Any other text is hashed. */
  async #withHashes(records: readonly unknown[]): Promise<EntityQuery> {
    const call = await withPasswordHashes(this.#call, records, true);
    return call.passwordHashes ? new EntityQuery(call) : this;
  }

  async #show(rows: WrittenRow[], params: EntityParams): Promise<Document | null> {
    return (await prepareReply(this.#call, translate(params, this.#call.model))(rows))[0] ?? null;
  }

  #inBulk<Input extends object, Result>(
    operation: Operation,
    params: Input,
    write: (params: Input) => Promise<Result>,
  ): Promise<Result> {
    const { engine, model } = this.#call;
    return inWriteTransaction(this.#call, async () => {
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
    const query = queryOf(this.#call, renameKeys({ where, filters, select: 'id', limit: many ? undefined : 1 }));
    if (!many && Object.keys(where ?? {}).length === 0)
      throw new errors.ValidationError(
        '"where" is missing or empty. Say which row to change, or use the call for many.',
      );
    const written: WrittenRow[] = [];
    const pace = pacer();
    for (const { id, documentId } of await selectRows(engine.db, query, 'any')) {
      if (many) await pace();
      const row = (await lockDocument(engine.db, model, documentId)).find((version) => version.id === id);
      if (row && (await rowMatches(engine.db, model, row, query.where))) written.push(await write(row));
    }
    return written;
  }
}
