import { currentSetId, keyInSet, overlayOf } from '../change-sets/overlay.ts';
import { linkSource } from '../change-sets/sources.ts';
import type { Engine } from '../engine.ts';
import { accessOf } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { allowsPath } from '../guard/mask.ts';
import { hyperlinksOf, pathsWithUrls } from '../images/image-index.ts';
import type { Status } from '../query/params.ts';
import { narrow, parseQuery } from '../query/parse-query.ts';
import type { Sql } from '../query/sql.ts';
import {
  FILE_UID,
  FOLDER_UID,
  type Field,
  type Model,
  type MorphField,
  type RelationField,
  type StoredRow,
} from '../schema/model.ts';
import { holdersAt, pathName, pathsTo, type FieldPath } from '../schema/paths.ts';
import { columnsOf, decodeRows, selectList } from '../storage/columns.ts';
import { referencesIn, relationName, targetOf } from '../storage/links.ts';
import { Select } from './select.ts';

export interface UsesParams {
  documentIds: readonly string[];
  /** Without it, links to any locale count. */
  locale?: string;
  limit: number;
  /** Only uses in the fields that pass this count. */
  inFields?: (field: Field) => boolean;
  /** A hyperlink in rich text, or a URL in plain text, then does not count. */
  ignoresHyperlinks?: boolean;
}

/** One field of one version of a document that shows what was asked about. */
export interface Use {
  type: string;
  documentId: string;
  locale: string | null;
  status: Status;
  /** A dotted path, for a field in a component. */
  field: string;
}

/** A field that may hold uses, and the SQL that picks its rows, as `t`, from an index. */
interface Source {
  model: Model;
  path: FieldPath;
  condition: (sql: Sql) => string;
}

function linksTo(model: Model, path: FieldPath, params: UsesParams): Source {
  const field = path.at(-1) as RelationField;
  const condition = (sql: Sql): string =>
    `t.id in (select l.row_id from ${linkSource(sql.dialect, model)} l where ${sql.inList('l.target', params.documentIds)}
     and l.relation = ${sql.bind(relationName(model, field))}
     ${params.locale && field.target.localized ? `and l.target_locale = ${sql.bind(params.locale)}` : ''})`;
  return { model, path, condition };
}

/** The inverse side of a relation lists the documents that hold its links. */
function inverseListsOf(model: Model, path: FieldPath, params: UsesParams): Source {
  const { target, owningField } = path[0] as RelationField;
  const hasDrafts = model.draftAndPublish && target.draftAndPublish;
  const condition = (sql: Sql): string =>
    `(t.document_id, t.locale${hasDrafts ? ', t._draft' : ''}) in (
     select l.target, l.target_locale${hasDrafts ? ', o._draft' : ''} from ${sql.rows(target)} o
     cross join ${linkSource(sql.dialect, target)} l where ${sql.inList('o.document_id', params.documentIds)}
     and l.relation = ${sql.bind(relationName(target, owningField!))} and l.row_id = o.id
     ${params.locale && target.localized ? `and o.locale = ${sql.bind(params.locale)}` : ''})`;
  return { model, path, condition };
}

/** Inside a change set, the images of a staged row take the place of the live row's. */
function isImageOf(sql: Sql, model: Model): string {
  const setId = currentSetId();
  const isLive = `i.type = ${sql.bind(model.uid)}`;
  if (setId === undefined) return isLive;
  const staged = `select 1 from ${overlayOf(model)} s where s._set = ${setId} and s._row = i.row_id`;
  return `(i.type = ${sql.bind(keyInSet(model.uid))} or ${isLive} and not exists (${staged}))`;
}

function imagesOf(model: Model, path: FieldPath, params: UsesParams): Source {
  const names = params.ignoresHyperlinks ? [pathName(path)] : [pathName(path), hyperlinksOf(path)];
  const condition = (sql: Sql): string =>
    `t.id in (select i.row_id from mortise_file_addresses a cross join mortise_images i
     where ${sql.inList('a.document_id', params.documentIds)} and i.address = a.address
     and ${sql.dialect.unselective(isImageOf(sql, model))} and i.field in (${names.map((name) => sql.bind(name)).join(', ')}))`;
  return { model, path, condition };
}

/** Most text fields name no file, so the index says first which ones do. Each entry has a type and a field. */
async function textsNaming({ db, images }: Engine, target: Model, params: UsesParams): Promise<Set<string>> {
  if (target.uid !== FILE_UID || !images.isPrepared) return new Set();
  const found = await db.select<{ type: string; field: string }>(
    `select distinct i.type, i.field from mortise_file_addresses a cross join mortise_images i
     where ${db.dialect.inList('a.document_id')} and i.address = a.address`,
    [db.dialect.list(params.documentIds)],
    { mayBeSlow: true },
  );
  return new Set(found.map(({ type, field }) => `${type} ${field}`));
}

/** The fields that link to the type come first, then those that only list it on an inverse side. */
async function sourcesOf(engine: Engine, target: Model, params: UsesParams): Promise<Source[]> {
  const texts = await textsNaming(engine, target, params);
  const [direct, inverse]: [Source[], Source[]] = [[], []];
  for (const model of engine.models.values()) {
    // A folder that holds a file does not count as using it.
    if (model.kind === 'component' || model.uid === FOLDER_UID) continue;
    for (const path of pathsTo(model, (field) => field.kind === 'relation' && field.target === target))
      if ((path.at(-1) as RelationField).owningField) inverse.push(inverseListsOf(model, path, params));
      else direct.push(linksTo(model, path, params));
    for (const path of pathsTo(model, ({ kind }) => kind === 'morph')) {
      const branch = (path.at(-1) as MorphField).branches.get(target.uid);
      if (branch) direct.push(linksTo(model, path.with(-1, branch), params));
    }
    const isNamedIn = (field: string): boolean =>
      texts.has(`${model.uid} ${field}`) || texts.has(`${keyInSet(model.uid)} ${field}`);
    for (const path of texts.size > 0 ? pathsWithUrls(model) : [])
      if (isNamedIn(pathName(path)) || isNamedIn(hyperlinksOf(path))) direct.push(imagesOf(model, path, params));
  }
  return [...direct, ...inverse];
}

/** The index of links names a component, but not the field that holds it, so the row has to confirm the path. */
function linksAt(row: StoredRow, path: FieldPath, documentIds: ReadonlySet<string>): boolean {
  const field = path.at(-1) as RelationField;
  return holdersAt(row, path).some((holder) =>
    referencesIn(holder, field).some((one) => documentIds.has(targetOf(one, field, row.locale).documentId)),
  );
}

async function rowsOf(
  { db }: Engine,
  { model, path, condition }: Source,
  params: UsesParams,
  guard: Guard | undefined,
): Promise<StoredRow[]> {
  const access = accessOf(guard, 'read', model);
  if (!access.allowed || !allowsPath(access.mask, path)) return [];
  if (access.hidesPrivate && path.some((field) => field.private)) return [];
  const query = narrow(parseQuery(access, { fields: 'id' }), access.whereReadable(path));
  const { sql, table, where } = new Select(db, query, 'any');
  const isInComponent = path.length > 1 && path.at(-1)!.kind === 'relation';
  const names = [
    'documentId',
    'locale',
    '_draft',
    isInComponent && path[0]!.name,
    currentSetId() !== undefined && 'id',
  ];
  const columns = columnsOf(model).filter(({ name }) => names.includes(name));
  const found = await sql.select(
    `select ${selectList(columns, 't')} from ${table} where ${condition(sql)} and ${where}
     order by t.id limit ${sql.bind(params.limit)}`,
  );
  const documentIds = new Set(params.documentIds);
  return decodeRows(columns, found).filter((row) => !isInComponent || linksAt(row, path, documentIds));
}

/** What links to these documents or files, or names a file in a text, in the rows and fields that a guard may read. */
export async function findUses(engine: Engine, target: Model, params: UsesParams, guard?: Guard): Promise<Use[]> {
  const uses = new Map<string, Use>();
  for (const source of params.documentIds.length > 0 ? await sourcesOf(engine, target, params) : []) {
    if (uses.size >= params.limit) break;
    if (params.inFields?.(source.path.at(-1)!) === false) continue;
    for (const { documentId, locale, _draft } of await rowsOf(engine, source, params, guard)) {
      const status = _draft ? 'draft' : 'published';
      const use: Use = {
        type: source.model.uid,
        documentId,
        locale: locale || null,
        status,
        field: pathName(source.path),
      };
      uses.set(JSON.stringify(use), use);
    }
  }
  return [...uses.values()].slice(0, params.limit);
}
