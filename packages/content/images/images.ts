import { currentRequest, isRecord } from '../../utils/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import { countable, rowSource } from '../change-sets/sources.ts';
import { copyOf } from '../copy.ts';
import type { Engine } from '../engine.ts';
import type { ReadBudget } from '../read/budget.ts';
import { Yielder } from '../read/yielder.ts';
import { FILE_UID, type Model, type ScalarField, type StoredRow, type Values } from '../schema/model.ts';
import { holdersAt } from '../schema/paths.ts';
import { columnsOf, decodeRows, selectList } from '../storage/columns.ts';
import type { Change } from '../storage/save.ts';
import { addressOf, hostFor, withoutQuery, type WrittenImage } from './addresses.ts';
import { indexChange, indexedPaths, indexFile, indexStoredRows, richTextPaths } from './image-index.ts';
import { keepHidden } from './keep-hidden.ts';
import { setPreviewUrls, type PreviewUrls } from './previews.ts';
import { imagesIn, isRichText, joinParts, mapParts, mayHoldImages, partsOf, type ImageMapper } from './rich-text.ts';

/** An image takes these fields and the URL from its file. The alternative text and the caption are its own. */
const IMAGE_FILE_FIELDS: readonly string[] = [
  'id',
  'name',
  'width',
  'height',
  'formats',
  'hash',
  'ext',
  'mime',
  'size',
  'previewUrl',
  'provider',
  'provider_metadata',
  'createdAt',
  'updatedAt',
];

/** Those fields add about this much to a result, with the usual formats. */
const IMAGE_BYTES = 1200;

interface FoundFile {
  documentId: string;
  /** This is null when the file is deleted. */
  fields: WrittenImage | null;
}

type FileFinder = (image: WrittenImage) => FoundFile | undefined;

/** Points to a rich text value by the object that has it and its key there. */
export type RichTextPlace = [holder: Values, name: string];

/** Adds to `places` those of an output's fields that may hold images. */
export function collectRichText(fields: readonly ScalarField[], output: Values, places: RichTextPlace[]): void {
  for (const field of fields)
    if (isRichText(field) && mayHoldImages(output[field.name])) places.push([output, field.name]);
}

/**
 * `strapi.content.images`: makes an image in rich text a use of its file. Rows keep what was written, and a read looks
 * the files up by their addresses. So no document is rewritten when a file is replaced, deleted or restored.
 */
export class Images {
  /** The upload plugin sets this where a provider's URLs need a signature. */
  signUrls: ((file: Values) => Promise<Values>) | undefined;
  /** The upload plugin sets this. */
  previewUrls: PreviewUrls | undefined;
  readonly #engine: Engine;
  /** This is undefined until `prepare` has indexed the stored rows. */
  #siteUrl: (() => string) | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get isPrepared(): boolean {
    return this.#siteUrl !== undefined;
  }

  /** Call it once the content tables are in line with the schemas. */
  async prepare(siteUrl: () => string): Promise<void> {
    await indexStoredRows(this.#engine, siteUrl());
    this.#siteUrl = siteUrl;
  }

  index(change: Pick<Change, 'model' | 'before' | 'after'>): void {
    const isRelevant = change.model.uid === FILE_UID || indexedPaths(change.model).length > 0;
    if (isRelevant && this.#siteUrl) indexChange(this.#engine.db, this.#siteUrl(), change);
  }

  /** Gives the key under which the file at a URL is known, if it is one of the library. */
  addressOf(image: WrittenImage): string | undefined {
    return addressOf(image, this.#siteUrl?.() ?? '');
  }

  /** An import calls this before it gives a file other URLs than the archive's rich text names. */
  noteAddresses(file: StoredRow): void {
    if (this.#siteUrl) indexFile(this.#engine.db, this.#siteUrl(), file);
  }

  /** Gives the documentIds of the files that these rows show in rich text. */
  async filesIn(model: Model, rows: readonly StoredRow[]): Promise<string[]> {
    const { db } = this.#engine;
    const addresses = richTextPaths(model)
      .flatMap((path) =>
        rows.flatMap((row) => holdersAt(row, path)).flatMap((holder) => imagesIn(holder[path.at(-1)!.name])),
      )
      .flatMap((image) => addressOf(image, this.#siteUrl?.() ?? '') ?? []);
    if (addresses.length === 0) return [];
    const sql = `select distinct document_id as id from mortise_file_addresses where ${db.dialect.inList('address')}`;
    return (await db.select<{ id: string }>(sql, [db.dialect.list(addresses)])).map(({ id }) => id);
  }

  /** Replaces each value with one whose images are as their files are now, in one statement for all. */
  async show(places: readonly RichTextPlace[], budget: ReadBudget | undefined): Promise<void> {
    currentRequest.get()?.reads?.add(FILE_UID);
    await this.#replace(places, this.signUrls, budget);
  }

  /** Gives files the URLs at which their bytes in the current set can be seen. It changes the files in place. */
  async showStaged(files: readonly Values[]): Promise<void> {
    const setId = currentSetId();
    if (setId === undefined) return;
    const urls = await this.previewUrls?.(
      setId,
      files.map(({ documentId }) => documentId as string),
    );
    for (const file of files) setPreviewUrls(file, urls?.get(file.documentId as string));
  }

  /** Writes the current URLs into the rows, since an export does not include the former addresses of files. */
  async updateRows(model: Model, rows: readonly StoredRow[]): Promise<void> {
    const places = richTextPaths(model).flatMap((path) =>
      rows.flatMap((row) => holdersAt(row, path).map((holder): RichTextPlace => [holder, path.at(-1)!.name])),
    );
    await this.#replace(places.filter(([holder, name]) => mayHoldImages(holder[name])));
  }

  /** Gives the value to store when a writer who read `stored` sends `given`. */
  async merge(stored: unknown, given: unknown): Promise<unknown> {
    if (partsOf(given).length === 0 || given === '') return given;
    const givenImages = imagesIn(given);
    const find = await this.#lookUp([...imagesIn(stored), ...givenImages]);
    if (!find) return given;
    // A writer who names a deleted file read the text before the delete, and has placed its images themselves.
    const named = new Set(givenImages.map((image) => find(image)?.documentId));
    const shown = mapParts(
      stored,
      (image) => this.#shown(image, find) ?? (named.has(find(image)!.documentId) ? image : null),
    );
    return joinParts(given, keepHidden(partsOf(stored), shown, partsOf(given)));
  }

  async #replace(places: readonly RichTextPlace[], sign?: Images['signUrls'], budget?: ReadBudget): Promise<void> {
    const yielder = new Yielder();
    const images: WrittenImage[][] = [];
    const sizes: number[] = [];
    for (const [holder, name] of places) {
      const value = holder[name];
      const found = imagesIn(value);
      images.push(found);
      sizes.push(typeof value === 'string' ? value.length : found.length * IMAGE_BYTES);
      if (yielder.isDue(sizes.at(-1)!)) await yielder.pause();
    }
    const find = await this.#lookUp(images.flat(), sign);
    if (!find) return;
    const map: ImageMapper = (image) => this.#shown(image, find);
    for (const [index, [holder, name]] of places.entries()) {
      if (typeof holder[name] !== 'string') budget?.show(sizes[index]!);
      if (yielder.isDue(sizes[index]!)) await yielder.pause();
      holder[name] = joinParts(holder[name], mapParts(holder[name], map));
    }
  }

  #shown(image: WrittenImage, find: FileFinder): WrittenImage | null {
    const file = find(image);
    return file ? file.fields && withFile(image, file.fields, this.#siteUrl!()) : image;
  }

  /** Undefined when none of the images is from the media library. */
  async #lookUp(images: readonly WrittenImage[], sign?: Images['signUrls']): Promise<FileFinder | undefined> {
    const { db, models } = this.#engine;
    const [model, siteUrl] = [models.get(FILE_UID), this.#siteUrl?.()];
    if (!model || siteUrl === undefined) return undefined;
    const addresses = new Set(images.flatMap((image) => addressOf(image, siteUrl) ?? []));
    if (addresses.size === 0) return undefined;
    const columns = columnsOf(model).filter(({ name }) => name === 'url' || IMAGE_FILE_FIELDS.includes(name));
    const params = [db.dialect.list([...addresses])];
    let table = rowSource(db.dialect, model);
    if (currentSetId() !== undefined) {
      // SQLite cannot look rows up in a union through an outer join, so the files are found first.
      const wanted = `select document_id from mortise_file_addresses where ${db.dialect.inList('address')}`;
      table = countable(db.dialect, `select * from ${table} f where document_id in (${wanted})`);
      params.push(params[0]!);
    }
    const rows = await db.select(
      `select a.address as _address, a.format as _format, a.document_id as "documentId", ${selectList(columns, 't')}
       from mortise_file_addresses a left join ${table} t on t.document_id = a.document_id
       where ${db.dialect.inList('a.address')}`,
      params,
    );
    const files = new Map<unknown, FoundFile>();
    await this.showStaged(decodeRows(columns, rows));
    for (const { _address, _format, ...row } of rows as StoredRow[]) {
      // After an import, a deleted file and a current one can share an address.
      if (files.get(_address)?.fields) continue;
      const fields = row.url ? shownFields(model, sign ? await sign(row) : row, _format as string) : null;
      files.set(_address, { documentId: row.documentId, fields });
    }
    return files.size > 0 ? (image) => files.get(addressOf(image, siteUrl)) : undefined;
  }
}

/** An image that names a format goes on showing that format, or else the original if the file no longer has it. */
function shownFields(model: Model, file: Values, format: string): WrittenImage {
  const chosen = isRecord(file.formats) ? file.formats[format] : undefined;
  const values = isRecord(chosen) ? { ...file, ...chosen } : file;
  const names = IMAGE_FILE_FIELDS.filter((name) => model.fields.get(name)?.private === false);
  return { ...Object.fromEntries(names.map((name) => [name, values[name]])), url: values.url as string };
}

function withFile(image: WrittenImage, file: WrittenImage, siteUrl: string): WrittenImage {
  const { host, isForeign } = hostFor(file.url.startsWith('/') ? image.url : '', siteUrl);
  const url = host + file.url;
  // The writer's own query or fragment, such as for an image service, stays while the file's URL does.
  const shown: WrittenImage = { ...image, ...copyOf(file), url: withoutQuery(image.url) === url ? image.url : url };
  // The id tells Markdown that the URL alone finds the file again, which is not so under a foreign host.
  if (isForeign) delete shown.id;
  return shown;
}
