import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { FILE_UID, type StoredRow, type Values } from '../../content/index.ts';
import { damaged, quoted } from '../archive/limits.ts';
import { fileNameOf, objectsOf, readIfPresent } from '../file-objects.ts';
import type { FileObject, PendingUpload } from '../site.ts';
import { batchesOf } from './batches.ts';
import type { Job } from './job.ts';

/** What storage holds at an object's address, compared with the archive's bytes. */
type Occupant = 'none' | 'same' | 'other' | 'unknown';

/** An object whose bytes the archive has, under `name`. */
interface Arrival {
  format?: string;
  object: FileObject;
  name: string;
}

async function digestOf(content: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

/** An object for the site's provider. The archive has no say in which provider, folder or address that means. */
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
  readonly #job: Job;

  constructor(job: Job) {
    this.#job = job;
    job.scratch.run('create table site_objects (name text primary key, object text)');
    job.scratch.run('create table suffixes (id integer primary key, suffix text)');
  }

  /** Before the transaction: finds each file a free address, and declares what will be new there. */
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
      if (!this.#job.dryRun) await site.pendingUploads.expect(pendingUploads);
    }
  }

  /** Stores the bytes of a file that is being imported, and changes its row to say where they are. False if there are none. */
  async store(row: StoredRow): Promise<boolean> {
    const { scratch, site, report } = this.#job;
    site.content.images.noteAddresses(row);
    const arrivals = this.#arrivalsOf(row);
    const missing = objectsOf(row).length - arrivals.length;
    report.note('Files and formats that came without their bytes keep their old address', missing);
    const { suffix = '' } = scratch.get<{ suffix: string }>('select suffix from suffixes where id = ?', row.id) ?? {};
    for (const { format, object, name } of arrivals) {
      object.hash += suffix;
      const { url, provider_metadata } = await this.#write(object, name);
      object.url = url;
      if (provider_metadata)
        object.provider_metadata = { ...(object.provider_metadata as object), ...provider_metadata };
      if (!format) object.provider = site.files.providerName;
    }
    return arrivals.length > 0;
  }

  /** Without their records, bytes serve to repair the files that the site has. */
  async fillGaps(): Promise<void> {
    const { report } = this.#job;
    const advance = report.step('Checking files');
    for await (const row of this.#siteFiles()) {
      advance(1);
      for (const { object, name } of this.#arrivalsOf(row)) {
        const occupant = await this.#compare(object, name);
        if (occupant === 'none') await this.#write(object, name);
        if (occupant === 'other') report.note('Skipped files whose address holds other bytes on this site');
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
  async #planFile(id: number, file: Values): Promise<Arrival[]> {
    const arrivals = this.#arrivalsOf(file);
    const occupants = await Promise.all(arrivals.map((arrival) => this.#occupantOf(arrival)));
    if (!occupants.includes('other')) return arrivals.filter((_, index) => occupants[index] === 'none');
    // A file and its formats move together, since they are withdrawn together.
    const suffix = `_${randomBytes(5).toString('hex')}`;
    this.#job.scratch.run('insert into suffixes values (?, ?)', id, suffix);
    this.#job.report.note('Files got a new address, since the site has other bytes at theirs');
    for (const { object } of arrivals) object.hash += suffix;
    return arrivals;
  }

  #arrivalsOf(file: Values): Arrival[] {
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
  async #occupantOf({ object, name }: Arrival): Promise<Occupant> {
    const { scratch, site } = this.#job;
    if (site.files.readsByName) return this.#compare(atProvider(object), name);
    const known = scratch.get<{ object: string }>('select object from site_objects where name = ?', fileNameOf(object));
    return known ? this.#compare(JSON.parse(known.object) as FileObject, name) : 'unknown';
  }

  async #compare(object: FileObject, name: string): Promise<Occupant> {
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
