import { createReadStream, createWriteStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { outsideChangeSet, type Content, type Core } from 'mortise-cms/internal';
import { changeSetsOf, guardOf, type SetCaller } from '../change-sets/index.ts';
import type { OpenedFile } from '../upload/files/contents-service.ts';
import { withTempDir } from '../upload/processing/prepare.ts';
import { serviceOf } from '../upload/services.ts';
import { findType } from './columns.ts';
import { exportTable, type ExportReport } from './export.ts';
import { importTable } from './import/import.ts';
import type { ImportReport } from './import/report.ts';
import { invalid, LIMITS, megabytes } from './limits.ts';
import { exportOptions, importOptions, type ExportOptions, type ImportOptions } from './options.ts';

/** A CSV file up to this size is also given as text. */
const INLINE_BYTES = 8000;
/** A call that has less to do than this is answered at once. */
const QUICK = { csvBytes: 50_000, csvLines: 1000, xlsxBytes: 30_000, documents: 2000 };

export interface Run {
  /** It throws if the work must stop. */
  progress?(done: number, total: number | undefined, message: string): unknown;
}

export interface JobRun extends Run {
  /** The rows go into this set, and not into a new one. */
  changeSet?: number;
  checkpoint?: unknown;
  saveCheckpoint?(value: unknown): Promise<void>;
}

export interface ImportRun extends JobRun {
  openSet(title: string): Promise<number>;
  /** Stores a file, and says where. */
  keepBadRows(csv: AsyncIterable<string>): Promise<string>;
}

export interface Source {
  file?: string | number;
  text?: string;
}

export interface StoredExport extends ExportReport {
  file: string;
  url: string;
  expiresAt: string;
  text?: string;
}

const WRITES: Content.Action[] = ['create', 'update'];
/** A command may do anything, but reads no secrets and has its data checked like any caller's. */
const FULL_ACCESS: Content.Guard = { grants: () => [{}] };

function parse<Options>(schema: typeof importOptions | typeof exportOptions, given: object): Options {
  const { data, error } = schema.safeParse(given);
  if (error)
    throw invalid(error.issues.map(({ path, message }) => `The option ${String(path[0])}: ${message}.`).join(' '));
  return data as Options;
}

/** Tools, the panel and the commands all import and export through this. */
export class Tables {
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  #open(caller: SetCaller, file: string | number): Promise<OpenedFile> {
    const id = /^\d{1,9}$/.test(String(file)) ? Number(file) : file;
    return serviceOf(this.#strapi, 'contents').open(id, { user: caller.user, guard: guardOf(this.#strapi, caller) });
  }

  /** The file is no content, so a change set has no part in it. */
  #store(
    { user }: SetCaller,
    contentType: string,
    name: string,
    stream: AsyncIterable<Uint8Array | string>,
  ): Promise<Pick<StoredExport, 'file' | 'url' | 'expiresAt'>> {
    const contents = serviceOf(this.#strapi, 'contents');
    return outsideChangeSet(async () => {
      const { id } = await contents.storePrivate({ name, stream, userId: user.id, contentType });
      return { file: id, ...(await contents.downloadUrl(id, { user })) };
    });
  }

  async isQuickImport(caller: SetCaller, { file, text = '' }: Source): Promise<boolean> {
    const opened = file ? await this.#open(caller, file) : undefined;
    if ((opened?.bytes ?? text.length) > QUICK.csvBytes) return false;
    const content = opened ? Buffer.concat(await (await opened.read()).toArray()).toString('latin1') : text;
    return content.startsWith('PK')
      ? content.length <= QUICK.xlsxBytes
      : content.split(/\r\n?|\n/).length <= QUICK.csvLines;
  }

  async isQuickExport(caller: SetCaller, { type, filters, status }: ExportOptions): Promise<boolean> {
    const { documents } = findType(this.#strapi, guardOf(this.#strapi, caller), type, ['read']);
    return (await documents.count({ filters, status, locale: '*' })) <= QUICK.documents;
  }

  async import(
    caller: SetCaller,
    { file, text, ...options }: ImportOptions & Source,
    run: JobRun,
  ): Promise<ImportReport> {
    const type = findType(this.#strapi, guardOf(this.#strapi, caller), options.type, WRITES);
    if (!file === !text)
      throw invalid('Give either text with the CSV, or as file the id from media_upload with private: true.');
    const opened = file ? await this.#open(caller, file) : undefined;
    if (opened && opened.bytes > LIMITS.fileBytes)
      throw invalid(`The file is larger than ${megabytes(LIMITS.fileBytes)}. Split it into several.`);
    return withTempDir(async (dir) => {
      const path = join(dir, 'table');
      await (opened ? pipeline(await opened.read(), createWriteStream(path)) : writeFile(path, text!));
      return importTable(
        type,
        { path, name: opened?.name ?? 'a table' },
        opened ? options : { ...options, encoding: 'utf-8' },
        {
          ...run,
          openSet: async (title) => (await changeSetsOf(this.#strapi).create(caller, { title })).id,
          keepBadRows: async (csv) => (await this.#store(caller, type.model.uid, 'bad-rows.csv', csv)).url,
        },
      );
    });
  }

  async export(caller: SetCaller, options: ExportOptions, run: Run): Promise<StoredExport> {
    const type = findType(this.#strapi, guardOf(this.#strapi, caller), options.type, ['read']);
    return withTempDir(async (dir) => {
      const path = join(dir, 'table');
      const report = await exportTable(type, path, options, run);
      const stream = createReadStream(path);
      const stored = await this.#store(caller, type.model.uid, report.name, stream);
      const isSmall = options.format !== 'xlsx' && stream.bytesRead <= INLINE_BYTES;
      return { ...report, ...stored, text: isSmall ? (await readFile(path, 'utf8')).slice(1) : undefined };
    });
  }

  /** Imports a file on this machine with full access. */
  importFile(
    path: string,
    given: object,
    { changeSet, keepBadRows }: Pick<ImportRun, 'changeSet' | 'keepBadRows'>,
  ): Promise<ImportReport> {
    const { changeSets } = this.#strapi.content;
    const options = parse<ImportOptions>(importOptions, given);
    const type = findType(this.#strapi, FULL_ACCESS, options.type, WRITES);
    const openSet = async (title: string): Promise<number> => (await changeSets.create({ title })).id;
    return changeSets.run(changeSet ?? null, () =>
      importTable(type, { path, name: basename(path) }, options, { changeSet, openSet, keepBadRows }),
    );
  }

  exportFile(path: string, given: object, changeSet: number | undefined): Promise<ExportReport> {
    const options = parse<ExportOptions>(exportOptions, given);
    const type = findType(this.#strapi, FULL_ACCESS, options.type, ['read']);
    return this.#strapi.content.changeSets.run(changeSet ?? null, () => exportTable(type, path, options, {}), {
      readOnly: true,
    });
  }
}
