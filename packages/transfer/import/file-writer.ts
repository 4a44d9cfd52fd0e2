import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { FILE_UID, type StoredRow, type Values } from '../../content/index.ts';
import { damaged, quoted } from '../archive/limits.ts';
import { fileNameOf, objectsOf, readIfPresent } from '../file-objects.ts';
import type { FileObject, PendingUpload } from '../site.ts';
import { batchesOf, type ImportJob } from './job.ts';

/** This compares what storage holds at an object's address with the archive's bytes. */
type ExistingBytes = 'none' | 'same' | 'other' | 'unknown';

/** The archive has this object's bytes under `name`. */
interface Asset {
  format?: string;
  object: FileObject;
  name: string;
}

async function digestOf(content: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

/** Drops the archive's provider, folder and address, which only the site may choose. */
const atProvider = ({ name, hash, ext, mime, size, width, height }: FileObject): FileObject => ({
  name,
  hash,
  ext,
  mime,
  size,
  width,
  height,
});

/** Puts the archive's bytes in storage. It never overwrites other bytes, so that a failure can be undone. */
export class FileWriter {
  readonly #job: ImportJob;

  constructor(job: ImportJob) {
    this.#job = job;
    job.scratch.run('create table site_objects (name text primary key, object text)');
    job.scratch.run('create table suffixes (id integer primary key, suffix text)');
  }

  /** Finds each file a free address, and registers the pending uploads. It runs before the transaction. */
  async plan(): Promise<void> {
    const { site, scratch, report, totals } = this.#job;
    if (!site.files.readsByName)
      for await (const row of this.#siteFiles())
        for (const { object } of objectsOf(row))
          scratch.run('insert or replace into site_objects values (?, ?)', fileNameOf(object), JSON.stringify(object));
    const advance = report.step('Checking files', { total: totals.get(FILE_UID) });
    for (const batch of batchesOf(this.#job, FILE_UID)) {
      const pendingUploads: PendingUpload[] = [];
      for (const { id, data } of batch) {
        const added = await this.#planFile(id, data);
        pendingUploads.push(
          ...added.map(({ object }) => ({ fileHash: data.hash as string, object: atProvider(object) })),
        );
        advance(1);
      }
      if (!this.#job.dryRun) await site.pendingUploads.register(pendingUploads);
    }
  }

  /** Stores a file's bytes, and puts their address in its row. Gives false if the archive has none. */
  async store(row: StoredRow): Promise<boolean> {
    const { scratch, site, report } = this.#job;
    site.content.images.noteAddresses(row);
    const assets = this.#assetsOf(row);
    const missing = objectsOf(row).length - assets.length;
    report.note('Files and formats that came without their bytes keep their old address', missing);
    const { suffix = '' } = scratch.get<{ suffix: string }>('select suffix from suffixes where id = ?', row.id) ?? {};
    for (const { format, object, name } of assets) {
      object.hash += suffix;
      const { url, provider_metadata } = await this.#write(object, name);
      object.url = url;
      if (provider_metadata)
        object.provider_metadata = { ...(object.provider_metadata as object), ...provider_metadata };
      if (!format) object.provider = site.files.providerName;
    }
    return assets.length > 0;
  }

  async repairSiteFiles(): Promise<void> {
    const { report } = this.#job;
    const advance = report.step('Checking files');
    for await (const row of this.#siteFiles()) {
      advance(1);
      for (const { object, name } of this.#assetsOf(row)) {
        const existing = await this.#compare(object, name);
        if (existing === 'none') await this.#write(object, name);
        if (existing === 'other') report.note('Skipped files whose address holds other bytes on this site');
      }
    }
  }

  noteUnused(): void {
    const { total } = this.#job.scratch.get<{ total: number }>('select count(*) as total from assets where not used')!;
    this.#job.report.note('Skipped files that no entry of the media library names', total);
  }

  async *#siteFiles(): AsyncGenerator<StoredRow> {
    const { content, files } = this.#job.site;
    for await (const rows of content.storage.scan(content.model(FILE_UID)))
      yield* rows.filter(({ provider }) => provider === files.providerName);
  }

  /** Gives what will be new in storage. What may be there already, as in a bucket that Strapi serves, is not. */
  async #planFile(id: number, file: Values): Promise<Asset[]> {
    const assets = this.#assetsOf(file);
    const existing = await Promise.all(assets.map((asset) => this.#findExisting(asset, file)));
    if (!existing.includes('other')) return assets.filter((_, index) => existing[index] === 'none');
    // A file and its formats move together, since they are withdrawn together.
    const suffix = `_${randomBytes(5).toString('hex')}`;
    this.#job.scratch.run('insert into suffixes values (?, ?)', id, suffix);
    this.#job.report.note('Files got a new address, since the site has other bytes at theirs');
    for (const { object } of assets) object.hash += suffix;
    return assets;
  }

  #assetsOf(file: Values): Asset[] {
    return objectsOf(file).flatMap(({ format, object }) => {
      if (typeof object.hash !== 'string' || typeof (object.ext ?? '') !== 'string' || /[/\\]/.test(fileNameOf(object)))
        throw damaged(`${quoted([object.hash, object.ext])} is not the hash and ext of a file`);
      // Older releases of Strapi spelled a missing extension out.
      const name = [fileNameOf(object), `${object.hash}${object.ext}`].find((candidate) =>
        this.#job.scratch.run('update assets set used = 1 where name = ?', candidate),
      );
      return name === undefined ? [] : { format, object, name };
    });
  }

  /** An address from the archive is never fetched, so some providers can be asked only about the site's own files. */
  async #findExisting({ format, object, name }: Asset, file: Values): Promise<ExistingBytes> {
    const { scratch, site } = this.#job;
    // A file in the trash keeps its address, since restoring it writes there.
    const trashed = await site.retention.copyOf({ ...file, provider: site.files.providerName }, format);
    if (trashed && (await this.#compare(trashed, name)) === 'other') return 'other';
    if (site.files.readsByName) return this.#compare(atProvider(object), name);
    const known = scratch.get<{ object: string }>('select object from site_objects where name = ?', fileNameOf(object));
    return known ? this.#compare(JSON.parse(known.object) as FileObject, name) : 'unknown';
  }

  async #compare(object: FileObject, name: string): Promise<ExistingBytes> {
    const present = await readIfPresent(this.#job.site.files, object);
    if (!present) return 'none';
    return (await digestOf(present)) === (await digestOf(this.#job.scratch.bytes(name))) ? 'same' : 'other';
  }

  async #write(object: FileObject, name: string): Promise<FileObject> {
    const { scratch, site, report } = this.#job;
    const { size } = scratch.get<{ size: number }>('select size from assets where name = ?', name)!;
    const bytes = Readable.from(scratch.bytes(name), { objectMode: false });
    report.count('files and formats');
    if (this.#job.dryRun) return object;
    return site.files.write({ ...atProvider(object), sizeInBytes: size }, bytes);
  }
}
