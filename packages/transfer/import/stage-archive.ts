import { FILE_UID, type Values } from '../../content/index.ts';
import { errors, MEGABYTE } from '../../utils/index.ts';
import { damaged, LIMITS, quoted } from '../archive/limits.ts';
import { readLines, readArchive, type Line, type Source } from '../archive/read.ts';
import type { Report } from '../report.ts';
import type { Scope } from '../scope.ts';
import { Scratch } from '../scratch.ts';
import {
  configurationLine,
  entityLine,
  linkLine,
  metadataFile,
  outsideEntityLine,
  parseLine,
  schemaLine,
  type ArchivedSchema,
} from './records.ts';

/** An archive is read whole, checked and indexed before the import starts. */
export interface StagedArchive {
  scratch: Scratch;
  schemas: Map<string, ArchivedSchema>;
  /** This counts the entities of each type. */
  totals: Map<string, number>;
  /** Only Mortise lists the exported types, and it then keeps the links to all other types too. */
  exportedTypes?: string[];
  /** Only Strapi's database gives the entries of its admin types, and the names of the migrations that have run. */
  adminEntries?: Map<string, Values[]>;
  migrations?: string[];
}

// A link's holder is a row or a component. `inverse_position` is the holder's place in the target's list.
// An entity without a line is outside the archive, and is only the target of links.
const TABLES = `
  create table entities (type text, id integer, document_id text, locale text, unpublished integer, line integer,
    primary key (type, id)) without rowid;
  create table lines (id integer primary key, text text);
  create table links (holder_type text, holder_id integer, field text, position real,
    target_type text, target_id integer, inverse_position real);
  create table configuration (text text);
  create table assets (name text primary key, size integer, used integer default 0);`;

const INDEXES = [
  'create index entities_document on entities (type, document_id, locale)',
  'create index links_holder on links (holder_type, holder_id, field, position)',
];

const LINES =
  /^(?:(?:pending|outside)-(?=links))?(schemas|entities|outside-entities|links|configuration)\/[^./][^/]*\.jsonl$/;
const ASSET = /^assets\/uploads\/([^./][^/]*)$/;
/** Strapi exports these as links. Here they follow from the document, or name an admin, whom an archive lacks. */
const IMPLIED_LINKS = ['localizations', 'createdBy', 'updatedBy'];

export function lineHandlers({ scratch, schemas, totals }: StagedArchive): Record<string, (line: Line) => void> {
  let schemaBytes = 0;
  let lines = 0;
  return {
    schemas(line) {
      if ((schemaBytes += line.text.length) > LIMITS.schemaBytes)
        throw new errors.PayloadTooLargeError(`The schemas are past the limit of ${LIMITS.schemaBytes / MEGABYTE} MB.`);
      const schema = parseLine(schemaLine, line);
      schemas.set(schema.uid, schema);
    },
    entities(line) {
      const { type, id, data } = parseLine(entityLine, line);
      const identity = [type, id, data.documentId ?? null, data.locale ?? '', Number(data.publishedAt == null)];
      if (!scratch.run('insert or ignore into entities values (?, ?, ?, ?, ?, ?)', ...identity, ++lines))
        throw damaged(`${line.place} repeats the id ${id} of ${quoted(type)}`);
      scratch.run('insert into lines values (?, ?)', lines, line.text);
      if (totals.set(type, (totals.get(type) ?? 0) + 1).size > LIMITS.types)
        throw new errors.PayloadTooLargeError(`The archive is past the limit of ${LIMITS.types} content types.`);
    },
    'outside-entities'(line) {
      const { type, id, documentId, locale, draft } = parseLine(outsideEntityLine, line);
      scratch.run('insert or ignore into entities values (?, ?, ?, ?, ?, null)', type, id, documentId, locale, draft);
    },
    links(line) {
      const { left, right } = parseLine(linkLine, line);
      if (IMPLIED_LINKS.includes(left.field ?? '')) return;
      // Strapi keeps a media link on the file's side.
      const [holder, target] = left.type === FILE_UID && left.field === 'related' ? [right, left] : [left, right];
      scratch.run(
        'insert into links values (?, ?, ?, ?, ?, ?, ?)',
        holder.type ?? '',
        holder.ref ?? null,
        holder.field ?? '',
        holder.pos ?? null,
        target.type ?? '',
        target.ref ?? null,
        target.pos ?? null,
      );
    },
    configuration(line) {
      scratch.run('insert into configuration values (?)', JSON.stringify(parseLine(configurationLine, line)));
    },
  };
}

async function exportedTypesIn(metadata: AsyncIterable<Buffer>): Promise<string[] | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of metadata) if ((size += chunk.length) <= LIMITS.schemaBytes) chunks.push(chunk);
  try {
    // The decoder drops a byte order mark.
    return metadataFile.parse(JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)))).mortise?.contentTypes;
  } catch {
    throw damaged('its metadata.json is not valid');
  }
}

async function stage(staged: StagedArchive, source: Source, scope: Scope, report: Report): Promise<void> {
  const { scratch, schemas, totals } = staged;
  const handlers = lineHandlers(staged);
  let hasMetadata = false;
  await readArchive(source, report, async (name, content) => {
    const [folder, asset] = [LINES.exec(name)?.[1], ASSET.exec(name)?.[1]];
    if (folder) return readLines(name, content, handlers[folder]!);
    if (asset && scope.files) {
      const size = await scratch.keepBytes(asset, content);
      scratch.run('insert or replace into assets (name, size) values (?, ?)', asset, size);
      return;
    }
    if (name === 'metadata.json') {
      hasMetadata = true;
      staged.exportedTypes = await exportedTypesIn(content);
      return;
    }
    for await (const _ of content);
  });
  if (!hasMetadata || schemas.size === 0) throw damaged('it has no metadata.json or no schemas at its top level');
  for (const type of totals.keys()) if (!schemas.has(type)) throw damaged(`it has no schema for ${quoted(type)}`);
}

/** Calls `fill` to stage the lines, and then `work` with them. */
export async function withStaged(
  fill: (staged: StagedArchive) => Promise<void>,
  work: (staged: StagedArchive) => Promise<void>,
): Promise<void> {
  const staged: StagedArchive = { scratch: new Scratch(TABLES), schemas: new Map(), totals: new Map() };
  try {
    await fill(staged);
    for (const sql of INDEXES) staged.scratch.run(sql);
    await work(staged);
  } finally {
    staged.scratch.close();
  }
}

/** Reads the archive to its end before `work` begins, so that a bad one is refused before the site is opened. */
export function withStagedArchive(
  source: Source,
  scope: Scope,
  report: Report,
  work: (staged: StagedArchive) => Promise<void>,
): Promise<void> {
  return withStaged((staged) => stage(staged, source, scope, report), work);
}
