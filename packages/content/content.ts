import type { AnyAbility } from '@casl/ability';
import type { Database, RawSqlAdapter } from '../database/index.ts';
import { errors, remember, suggest } from '../utils/index.ts';
import { ChangeSets } from './change-sets/change-sets.ts';
import { documentService, type DocumentMiddleware, type DocumentService } from './documents.ts';
import type { Engine, LinkPublishCheck, Locales } from './engine.ts';
import type { EraseListener } from './erase/erasure.ts';
import { Evolution } from './evolution/evolution.ts';
import { abilityGuard } from './guard/ability-guard.ts';
import { accessOf, type Access } from './guard/access.ts';
import type { Action, Guard } from './guard/guard.ts';
import { Images } from './images/images.ts';
import { brokenLinks, type BrokenLink } from './links/broken-links.ts';
import { linksTo, type LinkTarget } from './links/links-to.ts';
import type { LinkPlace } from './links/places.ts';
import { findAndCount, hasListHooks, populateRows } from './operations/find.ts';
import type { Document, FindParams, SelectParams } from './query/params.ts';
import { parseQuery } from './query/parse-query.ts';
import { View } from './query/view.ts';
import { scanReadable, type ScanOptions } from './read/scan.ts';
import { findUses, type Use, type UsesParams } from './read/uses.ts';
import { Revisions } from './revisions/revisions.ts';
import { buildModels } from './schema/build-models.ts';
import type { SchemaSet } from './schema/definitions.ts';
import { FILE_UID, type Model, type StoredRow } from './schema/model.ts';
import { lockSingleType } from './storage/rows.ts';
import type { ChangeListener } from './storage/save.ts';
import { Storage } from './storage/storage.ts';
import { EntityQuery } from './strapi-compat/entity-query.ts';
import { Lifecycles } from './strapi-compat/lifecycles.ts';
import { trackTranslations } from './translations/track.ts';
import { Translations } from './translations/translations.ts';
import { checkKindChange } from './write/file-kind.ts';
import { prepareReply } from './write/reply.ts';

export interface Documents {
  (uid: string): DocumentService;
  use(middleware: DocumentMiddleware): () => void;
  /** Gives the same service, limited to what one caller may do. */
  as(guard: Guard): (uid: string) => DocumentService;
}

export interface ContentOptions {
  db: Database;
  creator: Engine['creator'];
}

const ENGLISH_ONLY: Locales = { default: 'en', codes: ['en'] };

/** `strapi.content`: the schemas as checked models, and what plugins need beyond the document service. */
export class Content implements Engine {
  readonly db: Database;
  readonly models = new Map<string, Model>();
  readonly lifecycles: Lifecycles;
  readonly images: Images = new Images(this);
  readonly changeListeners: ChangeListener[] = [
    (change) => this.images.index(change),
    (change) => (change.model.uid === FILE_UID ? checkKindChange(this, change) : undefined),
    (change) => trackTranslations(this, change),
  ];
  readonly stagedListeners: ChangeListener[] = [...this.changeListeners];
  readonly unstagedTypes = new Set<string>();
  readonly changeSets: ChangeSets = new ChangeSets(this, () => this.#middlewares);
  readonly linkPublishChecks: LinkPublishCheck[] = [];
  readonly revisions: Revisions = new Revisions(this);
  readonly translations: Translations = new Translations(this);
  readonly storage: Storage = new Storage(this);
  readonly evolution: Evolution;
  readonly documents: Documents;
  readonly creator: Engine['creator'];
  locales: () => Promise<Locales> = async () => ENGLISH_ONLY;
  /** These are kept apart from `models`, since they have no table to change, export or index. */
  readonly #external = new Map<string, Model>();
  readonly #middlewares: DocumentMiddleware[] = [];
  readonly #eraseListeners: EraseListener[] = [];

  constructor({ db, creator }: ContentOptions) {
    this.db = db;
    this.creator = creator;
    this.lifecycles = new Lifecycles(db);
    let adapter: Promise<RawSqlAdapter> | undefined;
    db.rawSqlAdapter ??= () =>
      (adapter ??= import('./strapi-compat/raw-sql.ts').then(({ rawSqlAdapter }) => rawSqlAdapter(this)));
    this.evolution = new Evolution(this);
    const middlewares = this.#middlewares;
    const servicesOf = (guard?: Guard): ((uid: string) => DocumentService) => {
      const services = new Map<string, DocumentService>();
      return (uid) => remember(services, uid, () => documentService(this, middlewares, this.model(uid), guard));
    };
    const guarded = new WeakMap<Guard, (uid: string) => DocumentService>();
    this.documents = Object.assign(servicesOf(), {
      use: (middleware: DocumentMiddleware) => addRemovable(middlewares, middleware),
      as: (guard: Guard) => remember(guarded, guard, () => servicesOf(guard)),
    });
  }

  /** Checks the schemas. Content can be used once `evolution.apply` has brought the tables in line with them. */
  define(schemas: SchemaSet): void {
    for (const [uid, model] of buildModels(schemas)) (model.external ? this.#external : this.models).set(uid, model);
  }

  /** Models exist from bootstrap on, since plugins may still change schemas during register. */
  model(uid: string): Model {
    const model = this.models.get(uid) ?? this.#external.get(uid);
    if (model && model.kind !== 'component') return model;
    if (this.models.size === 0)
      throw new Error(`Content is not ready during register. Use "${uid}" in bootstrap or later.`);
    const types = this.contentTypes().map((type) => type.uid);
    throw new Error(`There is no content type "${uid}". ${suggest(String(uid), types)}`);
  }

  contentTypes(): Model[] {
    return [...this.models.values()].filter(({ kind }) => kind !== 'component');
  }

  /** Reads and writes rows rather than documents. With `isSilent`, the writes send no events. */
  query(uid: string, { isSilent }: { isSilent?: boolean } = {}): EntityQuery {
    return new EntityQuery({ engine: this, model: this.model(uid), isSilent });
  }

  /** With `staged`, the listener also hears of writes into a change set, which have `changeSet`. */
  onChange(listener: ChangeListener, { staged = false }: { staged?: boolean } = {}): () => void {
    const lists = staged ? [this.changeListeners, this.stagedListeners] : [this.changeListeners];
    const removers = lists.map((list) => addRemovable(list, listener));
    return () => removers.forEach((remove) => remove());
  }

  /** Adds a listener that removes an erased document from a plugin's own tables. */
  onErase(listener: EraseListener): () => void {
    return addRemovable(this.#eraseListeners, listener);
  }

  /** Erases a document for good. It refuses any caller but the admin panel and the command line. */
  async erase(uid: string, documentId: string, guard?: Guard): Promise<void> {
    const { eraseDocument } = await import('./erase/erase.ts');
    await eraseDocument(this, this.#eraseListeners, { model: this.model(uid), documentId, guard });
  }

  /** Adds a check that runs before a link from an inverse side goes live in its owner. */
  beforeLinkPublish(check: LinkPublishCheck): () => void {
    return addRemovable(this.linkPublishChecks, check);
  }

  guardFor(ability: AnyAbility, userId?: number | string): Guard {
    return abilityGuard(ability, userId);
  }

  /** Gives the fields, locales and rows that a guard allows for an action. */
  access(uid: string, action: Action, guard: Guard | undefined): Access {
    return accessOf(guard, action, this.model(uid));
  }

  /** Walks the fields that a guard may read, into components and across relations. */
  view(uid: string, guard: Guard | undefined): View {
    return new View(this.access(uid, 'read', guard));
  }

  /** Throws as a read would if the query names anything that is missing or hidden, without running it. */
  check(uid: string, params: FindParams, guard: Guard | undefined): void {
    const access = this.access(uid, 'read', guard);
    if (!access.allowed) throw new errors.ForbiddenError(`You may not read ${uid}.`);
    parseQuery(access, params);
  }

  /** Whether a document middleware or a hook would see a `findMany` or `count` of this type. */
  interceptsLists(uid: string): boolean {
    return this.#middlewares.length > 0 || hasListHooks({ engine: this, model: this.model(uid), guard: undefined });
  }

  /** Whether a document middleware or a hook would see any read of this type. */
  interceptsReads(uid: string): boolean {
    return this.interceptsLists(uid) || this.lifecycles.hasHooks(this.model(uid), 'FindOne');
  }

  /** Does `findMany` and `count`, with one parse of the query unless a middleware or a hook has to see each. */
  findAndCount(uid: string, params: FindParams, guard?: Guard): Promise<[Document[], number]> {
    if (!this.interceptsLists(uid)) return findAndCount({ engine: this, model: this.model(uid), guard }, params);
    const service = (guard ? this.documents.as(guard) : this.documents)(uid);
    const { populate: _populate, fields: _fields, sort: _sort, start: _start, limit: _limit, ...counted } = params;
    return Promise.all([service.findMany(params), service.count(counted)]);
  }

  /** Reads `populate` for rows that were read earlier, without middlewares or hooks. `status` is that of what they link to. */
  populateRows(uid: string, ids: number[], params: FindParams, guard: Guard): Promise<Document[]> {
    return populateRows({ engine: this, model: this.model(uid), guard }, ids, params);
  }

  /** Finds what links to some documents or files of one type, as far as the guard may read it. */
  findUses(uid: string, params: UsesParams, guard?: Guard): Promise<Use[]> {
    return findUses(this, this.model(uid), params, guard);
  }

  /** Yields the places in a type that link to a target, by a relation or a URL, one document at a time. */
  linksTo(uid: string, target: LinkTarget, options: ScanOptions, guard?: Guard): AsyncGenerator<LinkPlace[]> {
    return linksTo(this, this.model(uid), target, options, guard);
  }

  /** Yields a type's links to what is deleted or not published, one document at a time. */
  brokenLinks(uid: string, options: ScanOptions, guard?: Guard): AsyncGenerator<BrokenLink[]> {
    return brokenLinks(this, this.model(uid), options, guard);
  }

  /** Yields the ids of all readable documents in order, in batches that get smaller if the work on them is slow. */
  async *documentIds(uid: string, options: ScanOptions, guard?: Guard): AsyncGenerator<string[]> {
    const query = { access: this.access(uid, 'read', guard), visibility: 'draft' } as const;
    for await (const rows of scanReadable(this.db, query, options))
      yield [...new Set(rows.map(({ row }) => row.documentId))];
  }

  /**
   * Runs a write to a single type that depends on whether its document exists. Such writes take turns, so two first
   * writes cannot both create one.
   */
  writeSingle<Result>(uid: string, write: (documentId: string | undefined) => Promise<Result>): Promise<Result> {
    return this.db.transaction(async () => write(await lockSingleType(this.db, this.model(uid))), { short: true });
  }

  /** Turns a stored row, such as one from a change, into what the document service would give. */
  async present(model: Model, row: StoredRow, params: SelectParams = {}, guard?: Guard): Promise<Document> {
    return (await prepareReply({ engine: this, model, guard }, params)([{ row }]))[0]!;
  }
}

function addRemovable<Entry>(list: Entry[], entry: Entry): () => void {
  list.push(entry);
  return () => {
    if (list.includes(entry)) list.splice(list.indexOf(entry), 1);
  };
}
