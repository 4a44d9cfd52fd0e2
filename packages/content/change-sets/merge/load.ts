// Reads a set's documents beside their live rows, a batch at a time.
import { quoteName, type Database } from '../../../database/index.ts';
import { remember } from '../../../utils/index.ts';
import type { Sides } from '../../compare/merge.ts';
import type { Engine } from '../../engine.ts';
import type { Model, StoredRow } from '../../schema/model.ts';
import { decodeRows, selectList, storedColumnsOf } from '../../storage/columns.ts';
import type { ChangeSet } from '../sets.ts';
import { stagedDocuments, stagedRows, type StagedDocument } from '../staged.ts';
import type { Author, DocumentKey } from './types.ts';

const BATCH = 100;

/** A "record" is what a past merge did. It has no live side, so `theirs` is its base. */
export type Purpose = 'merge' | 'revert' | 'record';

export interface SetDocument extends Sides<StoredRow[]> {
  /** This is the document's id in the set's list. */
  id: number;
  model: Model;
  documentId: string;
  /** The key is a locale and a status. "" stands for whoever last wrote any row of the document. */
  authors: Record<string, Author>;
}

export const authorOf = ({ authors }: Pick<SetDocument, 'authors'>, row: StoredRow): Author =>
  authors[`${row.locale} ${row._draft ? 'draft' : 'published'}`] ?? authors['']!;

async function liveRows(db: Database, model: Model, documentIds: string[]): Promise<Map<string, StoredRow[]>> {
  const columns = storedColumnsOf(model);
  const rows = await db.select(
    `select ${selectList(columns, 't')} from ${quoteName(model.table)} t where ${db.dialect.inList('t.document_id')}`,
    [db.dialect.list(documentIds)],
  );
  const found = new Map<string, StoredRow[]>();
  for (const row of decodeRows(columns, rows)) remember(found, row.documentId, () => []).push(row);
  return found;
}

async function lastWriters(
  db: Database,
  setId: number,
  model: Model,
  documentIds: string[],
): Promise<Map<string, SetDocument['authors']>> {
  const rows = await db.select<Author & { documentId: string; version: string }>(
    `select document_id as "documentId", locale || ' ' || status as version, user_id as "userId", token_id as "tokenId"
     from mortise_change_set_revisions where change_set = ? and ${db.dialect.inList('document_id')} and type = ? order by id + 0`,
    [setId, db.dialect.list(documentIds), model.uid],
  );
  const found = new Map<string, SetDocument['authors']>();
  for (const { documentId, version, ...author } of rows) remember(found, documentId, () => ({}))[version] = author;
  return found;
}

/** A value that a schema change could not convert cannot come back, so a revert leaves that field alone. */
const withoutFormer = (rows: StoredRow[], others: StoredRow[]): StoredRow[] =>
  rows.map(({ _former, ...row }) => {
    const twin = others.find(({ locale, _draft }) => locale === row.locale && _draft === row._draft);
    for (const name of Object.keys(_former ?? {})) row[name] = twin?.[name] ?? null;
    return row;
  });

function sidesOf(purpose: Purpose, staged: StagedDocument, mine: StoredRow[], theirs: StoredRow[]): Sides<StoredRow[]> {
  if (purpose === 'merge') return { base: staged.base, mine, theirs };
  const [before, after] = [staged.beforeMerge ?? [], staged.afterMerge ?? []];
  return purpose === 'revert'
    ? { base: after, mine: withoutFormer(before, after), theirs }
    : { base: before, mine: after, theirs: before };
}

async function loadOfType(
  { db }: Engine,
  set: ChangeSet,
  purpose: Purpose,
  model: Model,
  documentIds: string[],
): Promise<SetDocument[]> {
  const [documents, live, staged, writers] = await Promise.all([
    stagedDocuments(db, set.id, { type: model.uid, documentIds }),
    purpose === 'record' ? undefined : liveRows(db, model, documentIds),
    purpose === 'merge' ? stagedRows(db, set.id, model, documentIds) : undefined,
    purpose === 'merge' ? lastWriters(db, set.id, model, documentIds) : undefined,
  ]);
  return documents.map((document) => {
    const { id, documentId } = document;
    // A merge keeps the writers of each row beside the last one, since the set's own history ends with it.
    const { userId = null, tokenId = null, ofRows } = document.author as Partial<Author> & { ofRows?: object };
    const authors = { '': { userId, tokenId }, ...(writers?.get(documentId) ?? ofRows) };
    const sides = sidesOf(purpose, document, staged?.get(documentId) ?? [], live?.get(documentId) ?? []);
    return { id, model, documentId, authors, ...sides };
  });
}

/** Yields the documents in the order of their keys. It leaves out those of a type that this node does not have. */
export async function* loadDocuments(
  engine: Engine,
  set: ChangeSet,
  purpose: Purpose,
  keys: readonly DocumentKey[],
): AsyncGenerator<SetDocument[]> {
  for (let start = 0; start < keys.length; start += BATCH) {
    const batch = keys.slice(start, start + BATCH).filter(({ type }) => engine.models.has(type));
    const byType = new Map<string, string[]>();
    for (const { type, documentId } of batch) remember(byType, type, () => []).push(documentId);
    const loaded = await Promise.all(
      [...byType].map(([type, ids]) => loadOfType(engine, set, purpose, engine.models.get(type)!, ids)),
    );
    const byKey = new Map(loaded.flat().map((one) => [`${one.model.uid} ${one.documentId}`, one]));
    yield batch.flatMap(({ type, documentId }) => byKey.get(`${type} ${documentId}`) ?? []);
  }
}
