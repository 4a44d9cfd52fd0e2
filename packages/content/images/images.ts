import { quoteName } from '../../database/index.ts';
import { isRecord } from '../../utils/index.ts';
import { copyOf } from '../copy.ts';
import type { Engine } from '../engine.ts';
import { enforce } from '../query/limits.ts';
import { FILE_UID, type Model, type ScalarField, type StoredRow, type Values } from '../schema/model.ts';
import { holdersAt } from '../schema/paths.ts';
import { columnsOf, decodeRows, selectList } from '../storage/columns.ts';
import type { Change } from '../storage/save.ts';
import { addressOf, hostFor, withoutQuery, type WrittenImage } from './addresses.ts';
import { imageMigrations, indexChange, indexFile, indexStoredRows, richTextPaths } from './image-index.ts';
import { keepHidden } from './keep-hidden.ts';
import { imagesIn, isRichText, joinParts, mapParts, mayHoldImages, partsOf, type ImageMapper } from './rich-text.ts';

/** What an image takes from its file, besides the URL. The alternative text and the caption are the document's own. */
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

/** A rich text value, as the object that has it and its key there. */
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
  readonly #engine: Engine;
  /** Undefined until `prepare` has made the tables. */
  #siteUrl: (() => string) | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get isPrepared(): boolean {
    return this.#siteUrl !== undefined;
  }

  /** Call it once the content tables are in line with the schemas. */
  async prepare(siteUrl: () => string): Promise<void> {
    await this.#engine.db.migrate('images', imageMigrations);
    await indexStoredRows(this.#engine, siteUrl());
    this.#siteUrl = siteUrl;
  }

  index(change: Change): void {
    const isRelevant = change.model.uid === FILE_UID || richTextPaths(change.model).length > 0;
    if (isRelevant && this.#siteUrl) indexChange(this.#engine.db, this.#siteUrl(), change);
  }

  /** For an import, before it gives a file other URLs than the archive's rich text names. */
  noteAddresses(file: StoredRow): void {
    if (this.#siteUrl) indexFile(this.#engine.db, this.#siteUrl(), file);
  }

  /** Replaces each value with one whose images are as their files are now, in one statement for all. */
  async show(places: readonly RichTextPlace[]): Promise<void> {
    await this.#replace(places, this.signUrls);
  }

  /** For an export, which leaves the former addresses of files behind. It changes the rows. */
  async updateRows(model: Model, rows: readonly StoredRow[]): Promise<void> {
    const places = richTextPaths(model).flatMap((path) =>
      rows.flatMap((row) => holdersAt(row, path).map((holder): RichTextPlace => [holder, path.at(-1)!.name])),
    );
    await this.#replace(places.filter(([holder, name]) => mayHoldImages(holder[name])));
  }

  /** The value to store when a writer who read `stored` gives `given`. */
  async merge(stored: unknown, given: unknown): Promise<unknown> {
    const map = await this.#mapperFor(imagesIn(stored));
    if (!map || partsOf(given).length === 0 || given === '') return given;
    return joinParts(given, keepHidden(partsOf(stored), mapParts(stored, map), partsOf(given)));
  }

  async #replace(places: readonly RichTextPlace[], sign?: Images['signUrls']): Promise<void> {
    const images = places.flatMap(([holder, name]) => imagesIn(holder[name]));
    const map = await this.#mapperFor(images, sign);
    if (!map) return;
    enforce(
      'populatedRows',
      images.length,
      'Too many images in rich text',
      'Ask for a smaller page, or fewer "fields".',
    );
    for (const [holder, name] of places) holder[name] = joinParts(holder[name], mapParts(holder[name], map));
  }

  /** Undefined when none of the images is from the media library. */
  async #mapperFor(images: readonly WrittenImage[], sign?: Images['signUrls']): Promise<ImageMapper | undefined> {
    const siteUrl = this.#siteUrl?.();
    if (siteUrl === undefined) return undefined;
    const files = await this.#lookUp(new Set(images.flatMap((image) => addressOf(image, siteUrl) ?? [])), sign);
    if (files.size === 0) return undefined;
    return (image) => {
      const file = files.get(addressOf(image, siteUrl) ?? '');
      return file === undefined ? image : file && withFile(image, file, siteUrl);
    };
  }

  /** What each known address leads to now, or null if its file is deleted. */
  async #lookUp(addresses: Set<string>, sign: Images['signUrls']): Promise<Map<string, WrittenImage | null>> {
    const { db, models } = this.#engine;
    const files = new Map<string, WrittenImage | null>();
    const model = models.get(FILE_UID);
    if (!model || addresses.size === 0) return files;
    const columns = columnsOf(model).filter(({ name }) => name === 'url' || IMAGE_FILE_FIELDS.includes(name));
    const rows = await db.select(
      `select a.address as _address, a.format as _format, ${selectList(columns, 't')} from mortise_file_addresses a
       left join ${quoteName(model.table)} t on t.document_id = a.document_id where ${db.dialect.inList('a.address')}`,
      [db.dialect.list([...addresses])],
    );
    for (const { _address, _format, ...row } of decodeRows(columns, rows)) {
      const address = _address as string;
      if (files.get(address)) continue;
      files.set(address, row.url ? shownFields(model, sign ? await sign(row) : row, _format as string) : null);
    }
    return files;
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
