// Two tables tie text to the media library: the addresses that rows name, and the addresses that files have had.
import type { Database, Migration } from '../../database/index.ts';
import { remember, withChangeSet } from '../../utils/index.ts';
import { keyInSet } from '../change-sets/overlay.ts';
import { scanStaged, setsStaging } from '../change-sets/upkeep.ts';
import type { Engine } from '../engine.ts';
import { revisionsSince } from '../revisions/trail.ts';
import { FILE_UID, type Model, type StoredRow, type Values } from '../schema/model.ts';
import { holdersAt, pathName, pathsTo, type FieldPath } from '../schema/paths.ts';
import { sqlType } from '../storage/columns.ts';
import { insertAll, scanRows } from '../storage/rows.ts';
import type { Change } from '../storage/save.ts';
import { addressesOfFile, addressOf } from './addresses.ts';
import { imagesIn, isJson, isRichText, mayHoldImages, mayHoldUrls, urlsIn, urlsInJson } from './rich-text.ts';

export const imageMigrations: Migration[] = [
  async (_knex, db) => {
    const text = sqlType('text', db.dialect);
    const statements = [
      // An address stays after its file is replaced or deleted, since rich text may still name it.
      `create table mortise_file_addresses (
        address ${text} not null, document_id ${text} not null, format text not null,
        primary key (address, document_id))`,
      'create index mortise_file_addresses_file on mortise_file_addresses (document_id)',

      `create table mortise_images (
        type ${text} not null, row_id bigint not null, field ${text} not null, address ${text} not null,
        primary key (type, row_id, field, address))`,
      'create index mortise_images_address on mortise_images (address, type, field)',

      // The rich text fields that each type had when its rows were last indexed.
      `create table mortise_images_indexed (type ${text} primary key, fields text not null)`,
    ];
    for (const sql of statements) await db.write(sql);
  },
];

/** Raising this makes the next start index all rows again. */
const INDEX_VERSION = 3;

const pathsByModel = new WeakMap<Model, FieldPath[]>();

export const richTextPaths = (model: Model): FieldPath[] =>
  remember(pathsByModel, model, () => pathsTo(model, isRichText));

/** A file holds its own URL, which is no use of it. */
export const pathsWithUrls = (model: Model, among?: 'stored'): FieldPath[] =>
  pathsTo(model, model.uid === FILE_UID ? isRichText : (field) => mayHoldUrls(field) || isJson(field), among);

const storedPaths = new WeakMap<Model['stored'], FieldPath[]>();

/** The index also covers the fields that a node with newer schemas has added, since writes carry their values along. */
export const indexedPaths = (model: Model): FieldPath[] =>
  remember(storedPaths, model.stored, () => pathsWithUrls(model, 'stored'));

/** Notes the addresses that `file` has and `before` did not. */
export function indexFile(db: Database, siteUrl: string, file: Values, before?: Values): void {
  const known = addressesOfFile(before, siteUrl);
  const added = [...addressesOfFile(file, siteUrl)].filter(([address]) => !known.has(address));
  const rows = added.map(([address, format]) => [address, file.documentId as string, format]);
  insertAll(db, 'mortise_file_addresses (address, document_id, format)', rows);
}

/** The index has a field's hyperlinks and plain URLs under this name, apart from its images. */
export const hyperlinksOf = (path: FieldPath): string => `${pathName(path)}#link`;

/** A file's URL is in the uploads folder, or ends in a hash or an extension. Links to pages then cost no statement. */
const MAY_BE_FILE = /\/uploads\/|[0-9a-f]{10}$|[^/]\/[^/]+\.(?!html?$)\w+$/;

/** Lists the field and the address of each image in a row, and of each hyperlink that may lead to a file. */
function entriesOf(model: Model, row: StoredRow | undefined, siteUrl: string): string[][] {
  const entries: string[][] = [];
  if (!row) return entries;
  for (const path of indexedPaths(model))
    for (const holder of holdersAt(row, path)) {
      const field = path.at(-1)!;
      const value = holder[field.name];
      if (!value || (typeof value === 'string' && !value.includes('/') && !mayHoldImages(value))) continue;
      const isRich = isRichText(field);
      const shown = new Set(isRich ? imagesIn(value).flatMap((image) => addressOf(image, siteUrl) ?? []) : []);
      for (const address of shown) entries.push([pathName(path), address]);
      for (const url of isRich ? urlsIn(value) : urlsInJson(value)) {
        const address = addressOf({ url }, siteUrl);
        if (address && !shown.has(address) && MAY_BE_FILE.test(address)) entries.push([hyperlinksOf(path), address]);
      }
    }
  return entries;
}

export function indexChange(db: Database, siteUrl: string, change: Pick<Change, 'model' | 'before' | 'after'>): void {
  const { model, before, after } = change;
  if (model.uid === FILE_UID && after) indexFile(db, siteUrl, after, before);
  if (indexedPaths(model).every(([field]) => before?.[field!.name] === after?.[field!.name])) return;
  const [old, now] = [entriesOf(model, before, siteUrl), entriesOf(model, after, siteUrl)];
  if (old.join() === now.join()) return;
  const [type, { id }] = [keyInSet(model.uid), (after ?? before)!];
  if (old.length > 0) db.queue('delete from mortise_images where type = ? and row_id = ?', [type, id]);
  const rows = now.map((entry) => [type, id, ...entry]);
  insertAll(db, 'mortise_images (type, row_id, field, address)', rows);
}

/** Revisions have the addresses of files that were replaced or deleted before the index existed. */
async function indexFileHistory(db: Database, siteUrl: string, model: Model): Promise<void> {
  const changed = await db.select<{ document_id: string }>(
    "select distinct document_id from mortise_revisions where type = ? and action <> 'create'",
    [model.uid],
  );
  for (const { document_id: documentId } of changed)
    for (const { snapshot } of await revisionsSince(db, model, documentId, 0)) indexFile(db, siteUrl, snapshot);
}

/** Indexes each type that has not been indexed yet, or whose text fields or rows a schema change has altered. */
export async function indexStoredRows({ db, models }: Engine, siteUrl: string): Promise<void> {
  const stored = await db.select<{ type: string; fields: string }>('select type, fields from mortise_images_indexed');
  const indexed = new Map(stored.map(({ type, fields }) => [type, fields]));
  const outdated = [...models.values()].flatMap((model) => {
    const paths = pathsWithUrls(model).map(
      (path) => `${pathName(path)} in ${path.at(-1)!.parent.uid}${isRichText(path.at(-1)!) ? '' : ', plain'}`,
    );
    const hasEntries = model.kind !== 'component' && (paths.length > 0 || model.uid === FILE_UID);
    const fields = hasEntries ? JSON.stringify([INDEX_VERSION, model.rewrites, paths]) : '';
    return fields === (indexed.get(model.uid) ?? '') ? [] : { model, fields };
  });
  if (outdated.length === 0) return;
  await db.transaction(async () => {
    db.lock('mortise:images');
    for (const { model, fields } of outdated) {
      db.queue('delete from mortise_images where type = ?', [model.uid]);
      for await (const rows of fields ? scanRows(db, model) : [])
        for (const after of rows) indexChange(db, siteUrl, { model, before: undefined, after });
      for (const id of await setsStaging(db, model.uid))
        await withChangeSet({ id, readOnly: false, publish: false }, async () => {
          db.queue('delete from mortise_images where type = ?', [keyInSet(model.uid)]);
          for await (const after of scanStaged(db, id, model))
            indexChange(db, siteUrl, { model, before: undefined, after });
        });
      if (model.uid === FILE_UID) await indexFileHistory(db, siteUrl, model);
      db.queue(
        'insert into mortise_images_indexed values (?, ?) on conflict (type) do update set fields = excluded.fields',
        [model.uid, fields],
      );
    }
  });
}
