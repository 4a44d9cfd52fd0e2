import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { changedFields, FILE_UID, FOLDER_UID, linksIn, type Model, type StoredRow } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import { isEncrypted } from '../archive/encryption.ts';
import { damaged, quoted } from '../archive/limits.ts';
import { readArchive, readLines } from '../archive/read.ts';
import { fileNameOf, objectsOf } from '../file-objects.ts';
import type { Report } from '../report.ts';
import { Scratch } from '../scratch.ts';
import type { Site } from '../site.ts';
import {
  bytesName,
  documentSchema,
  FORMAT,
  MANIFEST,
  manifestSchema,
  type ArchivedDocument,
  type Manifest,
} from './format.ts';
import { mismatch, readRows } from './read-rows.ts';

/** The storage chooses these, so they differ between sites although the bytes are the same. */
const ADDRESS_FIELDS = ['hash', 'url', 'previewUrl', 'provider', 'provider_metadata', 'formats'];
const BYTE_FIELDS = ['hash', 'ext', 'size', 'provider_metadata'].map((name) => ({ name }));
const MOST_NOTED = 20;

export interface ReadSet {
  manifest: Manifest;
  /** This holds the documents, in the archive's order. */
  scratch: Scratch;
  /** This has the place on disk of each file's bytes, by their name in the archive. */
  paths: ReadonlyMap<string, string>;
}

const notASet = (path: string): Error =>
  new errors.ValidationError(`"${path}" is not an exported change set. Make one with "mortise change-set export".`);

function parseManifest(value: unknown): Manifest {
  const { format } = (value ?? {}) as Partial<Manifest>;
  if (typeof format === 'number' && format > FORMAT)
    throw new errors.ValidationError('A newer release of Mortise exported this set. Upgrade this site first.');
  const { data } = manifestSchema.safeParse(value);
  if (!data) throw damaged(`${MANIFEST} lacks something`);
  return data;
}

/** Reads and checks the whole archive before `work` opens the site. */
export async function withReadSet<Result>(
  path: string,
  report: Report,
  work: (set: ReadSet) => Promise<Result>,
): Promise<Result> {
  if (await isEncrypted(path)) throw notASet(path);
  const scratch = new Scratch('create table documents (key text unique, json text not null)');
  const folder = await mkdtemp(join(tmpdir(), 'mortise-set-'));
  try {
    const paths = new Map<string, string>();
    let manifest: Manifest | undefined;
    await readArchive({ path }, report, async (name, content) => {
      if (name === MANIFEST) return readLines(name, content, ({ value }) => (manifest = parseManifest(value)));
      if (name.startsWith('files/')) {
        if (paths.has(name)) throw damaged(`it holds ${quoted(name)} twice`);
        paths.set(name, join(folder, String(paths.size)));
        return writeFile(paths.get(name)!, content);
      }
      if (!name.startsWith('documents/')) throw notASet(path);
      return readLines(name, content, ({ text, value, place }) => {
        const { data } = documentSchema.safeParse(value);
        if (
          !data ||
          scratch.run('insert or ignore into documents values (?, ?)', `${data.type} ${data.documentId}`, text) === 0
        )
          throw damaged(`${place} is no document, or repeats one`);
      });
    });
    if (!manifest) throw notASet(path);
    const { total } = scratch.get<{ total: number }>('select count(*) as total from documents')!;
    if (total !== manifest.documents) throw damaged(`it has ${total} of ${manifest.documents} documents`);
    return await work({ manifest, scratch, paths });
  } finally {
    scratch.close();
    await rm(folder, { recursive: true, force: true });
  }
}

function* documentsOf({ scratch }: ReadSet): Generator<ArchivedDocument> {
  for (const { json } of scratch.each<{ json: string }>('select json from documents order by rowid'))
    yield JSON.parse(json) as ArchivedDocument;
}

function modelOf({ content }: Site, { types }: Manifest, uid: string): Model {
  const [model, there] = [
    content.contentTypes().find((one) => one.uid === uid),
    Object.hasOwn(types, uid) && types[uid],
  ];
  if (!there) throw damaged(`it does not describe ${quoted(uid)}`);
  if (!model) throw mismatch(`There is no type ${quoted(uid)} here.`);
  for (const option of ['draftAndPublish', 'localized'] as const)
    if (there[option] !== model[option])
      throw mismatch(`${uid} has ${option} ${there[option]} in the set, and ${model[option]} here.`);
  return model;
}

/** Checks every document before anything is stored, since stored bytes cannot be rolled back. */
async function checkDocuments(site: Site, set: ReadSet): Promise<void> {
  const { codes } = await site.content.locales();
  for (const document of documentsOf(set)) {
    const model = modelOf(site, set.manifest, document.type);
    for (const row of readRows(set.manifest.types, model, document, []).rows) {
      const isNew = !document.base.some(({ locale }) => locale === row.locale);
      if (isNew && row.locale && !codes.includes(row.locale))
        throw new errors.ValidationError(
          `The set has content in the locale ${quoted(row.locale)}. Add that locale to this site first.`,
        );
      for (const { object } of model.uid === FILE_UID ? objectsOf(row) : [])
        if (
          typeof object.hash !== 'string' ||
          typeof (object.ext ?? '') !== 'string' ||
          /[/\\]|^\./.test(fileNameOf(object))
        )
          throw damaged(`${quoted([object.hash, object.ext])} is not the hash and ext of a file`);
    }
  }
}

/** Stores the bytes that the site lacks, and makes the file's rows describe this site's storage. */
async function storeFile(
  site: Site,
  set: ReadSet,
  base: StoredRow[],
  row: StoredRow,
  live: StoredRow | undefined,
): Promise<void> {
  // Rich text may name the file by its address on the other site.
  site.content.images.noteAddresses(row);
  if (!live) base.length = 0;
  const keepsBytes = base[0] && changedFields(BYTE_FIELDS, base[0], row).length === 0;
  for (const one of [...base, ...(keepsBytes ? [row] : [])]) for (const name of ADDRESS_FIELDS) one[name] = live![name];
  if (keepsBytes || (row.provider !== set.manifest.provider && row.provider !== site.files.providerName)) return;
  const stored = await site.setImport.storeFile(row, (format) => set.paths.get(bytesName(row.documentId, format)));
  Object.assign(row, stored, { name: row.name });
}

async function stageDocuments(site: Site, set: ReadSet, id: number, report: Report): Promise<void> {
  const { content } = site;
  const advance = report.step('Staging documents', { total: set.manifest.documents });
  const placed = { folders: [] as string[], files: [] as string[] };
  const targets = new Map<string, { type: string; documentId: string }>();
  for (const document of documentsOf(set)) {
    advance(1);
    const { type, documentId, translations } = document;
    const model = content.model(type);
    const live = await content.storage.read(model, documentId);
    const { base, rows } = readRows(set.manifest.types, model, document, live);
    if (live.length > 0 ? document.isOnlyUsed : rows.length === 0) continue;
    if (type === FILE_UID && rows[0]) await storeFile(site, set, base, rows[0], live[0]);
    if (rows[0] && (type === FILE_UID || type === FOLDER_UID))
      placed[type === FILE_UID ? 'files' : 'folders'].push(documentId);
    if (!(await content.changeSets.stage(id, { model, documentId, base, rows, translations }))) {
      report.note('Left out documents that this site already has as the set would leave them');
      continue;
    }
    report.count(type);
    const had = new Set(base.flatMap((row) => linksIn(model, row)).map((link) => link.documentId));
    for (const link of type === FILE_UID ? [] : rows.flatMap((row) => linksIn(model, row)))
      if (!had.has(link.documentId)) targets.set(`${link.type} ${link.documentId}`, link);
  }
  await site.setImport.place(placed);
  let missing = 0;
  for (const [name, { type, documentId }] of targets) {
    const model = content.models.get(type);
    if (!model || (await content.storage.read(model, documentId)).length > 0) continue;
    report.note(
      ++missing > MOST_NOTED ? 'More linked documents are missing' : `The set links to ${name}, which this site lacks`,
    );
  }
}

/** Opens a new set with the archive's changes, and gives its id. Nothing goes live. */
export async function importChangeSet(site: Site, set: ReadSet, report: Report): Promise<number> {
  const { changeSets } = site.content;
  await checkDocuments(site, set);
  return site.db.transaction(async () => {
    const { id } = await changeSets.create({ title: set.manifest.title, description: set.manifest.description });
    await changeSets.run(id, () => stageDocuments(site, set, id, report));
    return id;
  });
}
