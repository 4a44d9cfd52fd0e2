import { FILE_UID, linksIn, type Model, type StoredRow } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import { addJson, addLines, writeArchive, type AddFile } from '../archive/write.ts';
import { objectsOf, readIfPresent, readRetained } from '../file-objects.ts';
import type { Report } from '../report.ts';
import { Scratch } from '../scratch.ts';
import type { Site } from '../site.ts';
import {
  bytesName,
  describeType,
  FORMAT,
  isOfOneSite,
  MANIFEST,
  type ArchivedDocument,
  type ArchivedRow,
  type Manifest,
} from './format.ts';

function archived(model: Model, row: StoredRow): ArchivedRow {
  const { locale, createdAt, updatedAt, publishedAt } = row;
  const kept = model.declared.filter(({ name }) => row[name] != null && !isOfOneSite(model, name));
  const values = Object.fromEntries(kept.map(({ name }) => [name, row[name]]));
  return { locale, isDraft: row._draft, version: row._version, createdAt, updatedAt, publishedAt, values };
}

class SetExport {
  readonly #site: Site;
  readonly #report: Report;
  readonly #types: Manifest['types'] = {};
  /** These are the files whose bytes the archive needs, by documentId. */
  readonly #files = new Map<string, StoredRow>();
  #documents = 0;

  constructor(site: Site, report: Report) {
    this.#site = site;
    this.#report = report;
  }

  async write(add: AddFile, id: number): Promise<void> {
    const { content, files } = this.#site;
    const set = await content.changeSets.get(id);
    if (!set)
      throw new errors.NotFoundError(`There is no change set ${id}. Find its number in the panel, under Change sets.`);
    if (set.state === 'discarded')
      throw new errors.ConflictError(`The change set ${id} was discarded, and holds nothing.`);
    await addLines(add, 'documents', this.#documentsOf(id));
    const scratch = new Scratch('');
    try {
      for (const file of this.#files.values())
        if (file.provider === files.providerName) await this.#addBytes(add, scratch, file);
    } finally {
      scratch.close();
    }
    const { title, description } = set;
    const counted = { documents: this.#documents, types: this.#types };
    await addJson(add, MANIFEST, {
      format: FORMAT,
      title,
      description,
      provider: files.providerName,
      ...counted,
    } satisfies Manifest);
  }

  async *#documentsOf(id: number): AsyncGenerator<ArchivedDocument> {
    const { content } = this.#site;
    const advance = this.#report.step('Writing documents');
    const used = new Set<string>();
    for await (const { model, documentId, base, rows, translations } of content.changeSets.documents(id)) {
      if (model.uid === FILE_UID && rows[0]) this.#files.set(documentId, rows[0]);
      const had = new Set(await this.#filesIn(model, base));
      for (const file of await this.#filesIn(model, rows)) if (!had.has(file)) used.add(file);
      this.#report.count(model.uid);
      advance(1);
      yield { ...this.#document(model, documentId, base, rows), translations };
    }
    for (const documentId of used) {
      const model = content.model(FILE_UID);
      const rows = this.#files.has(documentId) ? [] : await content.storage.read(model, documentId);
      if (!rows[0]) continue;
      this.#files.set(documentId, rows[0]);
      yield { ...this.#document(model, documentId, [], rows), isOnlyUsed: true };
    }
  }

  async #filesIn(model: Model, rows: StoredRow[]): Promise<string[]> {
    const attached = rows.flatMap((row) => linksIn(model, row)).filter(({ type }) => type === FILE_UID);
    return [...attached.map(({ documentId }) => documentId), ...(await this.#site.content.images.filesIn(model, rows))];
  }

  #document(model: Model, documentId: string, base: StoredRow[], rows: StoredRow[]): ArchivedDocument {
    this.#describe(model);
    this.#documents++;
    const [before, after] = [base, rows].map((list) => list.map((row) => archived(model, row)));
    return { type: model.uid, documentId, base: before!, rows: after! };
  }

  #describe(model: Model): void {
    if (this.#types[model.uid]) return;
    this.#types[model.uid] = describeType(model);
    for (const field of model.declared)
      if (field.kind === 'component') for (const inner of field.components) this.#describe(inner);
  }

  /** A tar needs each size ahead of its bytes, so they pass through the scratch database. */
  async #addBytes(add: AddFile, scratch: Scratch, file: StoredRow): Promise<void> {
    for (const { format, object } of objectsOf(file)) {
      const bytes = (await readRetained(this.#site, file, format)) ?? (await readIfPresent(this.#site.files, object));
      if (!bytes && !format)
        throw new errors.NotFoundError(
          `The bytes of the file "${String(file.name)}" are missing. Upload it again, or take it out of the set.`,
        );
      if (!bytes) continue;
      await add(bytesName(file.documentId, format), await scratch.keepBytes('file', bytes), scratch.bytes('file'));
      this.#report.count('files and formats');
    }
  }
}

/** Writes a set as it is at one moment. A merged set gives what its merge changed. */
export const exportChangeSet = (site: Site, id: number, path: string, report: Report): Promise<void> =>
  writeArchive({ path, format: 'tar', compress: true, key: undefined }, (add) =>
    site.db.snapshot(() => new SetExport(site, report).write(add, id)),
  );
