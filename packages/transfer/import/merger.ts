import { isDeepStrictEqual } from 'node:util';
import { FILE_UID, FOLDER_UID, violatedField, type Model, type StoredRow, type Values } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { LOCALE_UID } from '../site.ts';
import { batchesOf, flushWrites, type Entity, type ImportJob } from './job.ts';
import { MergedFolders } from './merged-folders.ts';
import type { OutsideLinks } from './outside-links.ts';
import { localeOf } from './staged-links.ts';

const BYTE_FIELDS = 'hash ext mime size width height url previewUrl provider provider_metadata formats'.split(' ');

const pick = (row: StoredRow, names: readonly string[]): Values =>
  Object.fromEntries(names.map((name) => [name, row[name]]));

const differs = (row: StoredRow, values: Values): boolean =>
  Object.entries(values).some(([name, value]) => !isDeepStrictEqual(row[name] ?? null, value ?? null));

/** Single types and locales have another documentId on each site, so this key matches them. */
function naturalKey(model: Model, row: StoredRow): string | undefined {
  if (model.kind === 'singleType') return model.uid;
  return model.uid === LOCALE_UID ? `${model.uid} ${row.code as string}` : undefined;
}

/** Saves the archive's rows over the site's rows of the same document, locale and status, and beside all others. */
export class Merger {
  readonly #job: ImportJob;
  readonly #outside: OutsideLinks;
  readonly #defaultLocale: string;
  readonly #folders = new MergedFolders();
  readonly #documentIds = new Map<string | undefined, string>();
  #hasFolders = false;

  constructor(job: ImportJob, outside: OutsideLinks, defaultLocale: string) {
    this.#job = job;
    this.#outside = outside;
    this.#defaultLocale = defaultLocale;
    job.scratch.run('create table site_ids (type text, id integer, site_id integer, primary key (type, id))');
  }

  async prepare(models: readonly Model[], build: (model: Model, entity: Entity) => StoredRow): Promise<void> {
    const { content } = this.#job.site;
    for (const model of models.filter(({ kind, uid }) => kind === 'singleType' || uid === LOCALE_UID))
      for await (const rows of content.storage.scan(model))
        for (const row of rows) this.#documentIds.set(naturalKey(model, row), row.documentId);
    const folders = content.model(FOLDER_UID);
    for await (const rows of content.storage.scan(folders)) for (const row of rows) this.#folders.addFromSite(row);
    this.#hasFolders = models.includes(folders);
    if (!this.#hasFolders) return;
    content.storage.lockTables([content.model(FILE_UID)]);
    for (const batch of batchesOf(this.#job, FOLDER_UID))
      for (const entity of batch) this.#folders.addFromArchive(build(folders, entity));
  }

  /** `lacksBytes` marks a file that came without them, and must go on naming those that the site has. */
  async save(model: Model, archived: StoredRow, lacksBytes: boolean): Promise<void> {
    const { site, scratch, report } = this.#job;
    const documentId = this.siteDocumentId(model, archived);
    const rows = await site.content.storage.lock(model, documentId);
    const before = rows.find(({ locale, _draft }) => locale === archived.locale && _draft === archived._draft);
    // A row without an id is a draft that stands in for a missing one.
    if (before && archived.id === 0) return;
    const siteOnly = rows.filter((row) => row !== before && !this.#isInArchive(model, archived.documentId, row));
    const after: StoredRow = { ...before, ...archived, ...this.#folders.placeOf(model, archived), documentId, id: 0 };
    if (before) {
      const kept = ['id', 'createdBy', 'updatedBy', '_version', ...this.#fieldsNotGiven(model, archived)];
      Object.assign(after, pick(before, lacksBytes ? [...kept, ...BYTE_FIELDS] : kept));
      this.#outside.keep(model, after, before);
    }
    // A draft counts as modified only while it is newer than what is live.
    const live = siteOnly.find(({ locale, _draft }) => locale === after.locale && !_draft);
    if (
      live &&
      after.updatedAt <= live.updatedAt &&
      differs(
        live,
        pick(
          after,
          model.declared.map(({ name }) => name),
        ),
      )
    )
      after.updatedAt = new Date(Date.parse(live.updatedAt) + 1).toISOString();

    let { id } = after;
    const isChanged = !before || differs(before, after);
    if (isChanged) {
      const version = Math.max(
        archived._version,
        ...rows.map(({ _version }) => (before || _version > 0 ? _version + 1 : 0)),
      );
      // Deleting a file that gets other bytes puts the old one in the trash.
      const isReplaced = before && model.uid === FILE_UID && differs(before, pick(after, ['hash', 'ext']));
      if (isReplaced) await site.content.storage.save(model, 'import', before, undefined);
      ({ id } = await this.#write(model, isReplaced ? undefined : before, {
        ...after,
        updatedBy: null,
        _version: version,
      }));
      const shared = pick(
        after,
        model.declared.flatMap((field) => (field.shared ? field.name : [])),
      );
      for (const other of siteOnly) if (other._draft === after._draft) await this.#amend(model, other, shared);
    }
    scratch.run('insert or replace into site_ids values (?, ?, ?)', model.uid, archived.id, id);
    report.count(`${model.uid}, ${!before ? 'added' : isChanged ? 'updated' : 'unchanged'}`);
  }

  siteDocumentId(model: Model, archived: StoredRow): string {
    return this.#documentIds.get(naturalKey(model, archived)) ?? archived.documentId;
  }

  siteId({ uid }: Model, id: number): number {
    return this.#job.scratch.get<{ id: number }>(
      'select site_id as id from site_ids where type = ? and id = ?',
      uid,
      id,
    )!.id;
  }

  /** Gives new paths to the site's own files and folders inside a folder that the archive has moved. */
  async finish(): Promise<void> {
    const { content } = this.#job.site;
    for (const model of this.#hasFolders ? [content.model(FOLDER_UID), content.model(FILE_UID)] : [])
      for await (const rows of content.storage.scan(model)) {
        for (const row of rows) await this.#amend(model, row, this.#folders.placeOf(model, row));
        await flushWrites(this.#job);
      }
  }

  /** These are the attributes that the archive's schema lacks, and inverse sides for which it has no order. */
  #fieldsNotGiven(model: Model, archived: StoredRow): string[] {
    const { attributes } = this.#job.schemas.get(model.uid)!;
    return model.declared
      .filter(({ name, attribute }) => !Object.hasOwn(attributes, name) || (attribute.mappedBy && !archived[name]))
      .map(({ name }) => name);
  }

  #isInArchive(model: Model, documentId: string, { locale, _draft }: StoredRow): boolean {
    const sql =
      'select locale, unpublished from entities indexed by entities_document where type = ? and document_id = ?';
    return this.#job.scratch
      .all<{ locale: string; unpublished: number }>(sql, model.uid, documentId)
      .some(
        (entity) =>
          localeOf(model, entity.locale, this.#defaultLocale) === locale &&
          (model.draftAndPublish && entity.unpublished === 1) === _draft,
      );
  }

  async #amend(model: Model, row: StoredRow, values: Values): Promise<void> {
    if (differs(row, values)) await this.#write(model, row, { ...row, ...values, _version: row._version + 1 });
  }

  /** Each row is waited for, so that a refusal can name its document. */
  async #write(model: Model, before: StoredRow | undefined, after: StoredRow): Promise<StoredRow> {
    const { db, content } = this.#job.site;
    try {
      const saved = await content.storage.saveAsOwner(model, 'import', before, after);
      await db.select('select 1');
      return saved;
    } catch (error) {
      const field = violatedField(error, [model]);
      if (!field) throw error;
      throw new errors.ValidationError(
        `${model.uid}: the document ${after.documentId} has the ${field.name} ${quoted(after[field.name])}, which ` +
          'another document on this site has too, and which must be unique. Change one of them.',
      );
    }
  }
}
