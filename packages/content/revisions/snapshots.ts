// A revision's snapshot is the row as JSON. A long one is cut into chunks, which the revisions of a document share, and
// the revision then holds the list of their hashes. An edit adds only the chunks around what it changed.
import { createHash } from 'node:crypto';
import type { Database, SqlValue } from '../../database/index.ts';
import { insertAll } from '../storage/rows.ts';

const MAX_UNCHUNKED_LENGTH = 16_384;
const SHORTEST_CHUNK = 2048;
const LONGEST_CHUNK = 6144;
/** The rolling hash depends on this many characters. */
const WINDOW = 32;
const HASH_LENGTH = 22;
const LISTS_PER_READ = 100;
const IS_LIST = `substr(snapshot, 1, 1) = '['`;

export const needsChunks = (json: string): boolean => json.length > MAX_UNCHUNKED_LENGTH;
export const isChunkList = (stored: string): boolean => stored.startsWith('[');

const isHighSurrogate = (code: number): boolean => (code & 0xfc00) === 0xd800;

/** A chunk ends where a rolling hash is lowest, so the text after an insertion is soon cut at the same places again. */
function chunkEnd(text: string, start: number): number {
  if (text.length - start <= LONGEST_CHUNK) return text.length;
  let end = start + LONGEST_CHUNK;
  let lowest = Infinity;
  let hash = 0;
  for (let at = start + SHORTEST_CHUNK - WINDOW; at < start + LONGEST_CHUNK; at++) {
    const code = text.charCodeAt(at);
    hash = ((hash << 1) + Math.imul(code, 0x9e3779b1)) | 0;
    if (hash >= lowest || at < start + SHORTEST_CHUNK || isHighSurrogate(code)) continue;
    lowest = hash;
    end = at + 1;
  }
  return end;
}

/** The lock keeps a writer from counting on a chunk that is being removed. */
async function lockChunks(db: Database, documentId: string, hashes?: readonly string[]): Promise<Set<string>> {
  const { dialect } = db;
  const rows = await db.select<{ hash: string }>(
    `select hash from mortise_revision_chunks where document_id = ? ${hashes ? `and ${dialect.inList('hash')}` : ''}
     order by hash${dialect.forUpdate}`,
    hashes ? [documentId, dialect.list(hashes)] : [documentId],
  );
  return new Set(rows.map(({ hash }) => hash));
}

/** Stores the chunks that the document does not have yet, and returns what the revision must hold. */
export async function storeChunks(db: Database, documentId: string, json: string): Promise<string> {
  const hashes: string[] = [];
  const chunks = new Map<string, string>();
  for (let start = 0; start < json.length;) {
    const text = json.slice(start, chunkEnd(json, start));
    const hash = createHash('sha256').update(text).digest('base64url').slice(0, HASH_LENGTH);
    hashes.push(hash);
    chunks.set(hash, text);
    start += text.length;
  }
  const stored = await lockChunks(db, documentId, [...chunks.keys()]);
  const added = [...chunks].filter(([hash]) => !stored.has(hash)).map((chunk) => [documentId, ...chunk]);
  insertAll(db, 'mortise_revision_chunks (document_id, hash, text)', added);
  return JSON.stringify(hashes);
}

/** Returns the JSON of a stored snapshot, or undefined if its revision has expired since it was read. */
export async function loadSnapshot(db: Database, documentId: string, stored: string): Promise<string | undefined> {
  if (!isChunkList(stored)) return stored;
  const hashes = JSON.parse(stored) as string[];
  const rows = await db.select<{ hash: string; text: string }>(
    `select hash, text from mortise_revision_chunks where document_id = ? and ${db.dialect.inList('hash')}`,
    [documentId, db.dialect.list(hashes)],
  );
  const chunks = new Map(rows.map(({ hash, text }) => [hash, text]));
  return hashes.every((hash) => chunks.has(hash)) ? hashes.map((hash) => chunks.get(hash)).join('') : undefined;
}

/** Removes the chunks that no revision of the document lists any more. It must run in a transaction. */
export async function removeUnusedChunks(db: Database, documentId: string): Promise<void> {
  const unused = await lockChunks(db, documentId);
  for (let last: number | undefined = 0; last !== undefined && unused.size > 0;) {
    const lists: { id: number; snapshot: string }[] = await db.select(
      `select id, snapshot from mortise_revisions where document_id = ? and id > ? and ${IS_LIST}
       order by id limit ${LISTS_PER_READ}`,
      [documentId, last],
    );
    for (const { snapshot } of lists) for (const hash of JSON.parse(snapshot) as string[]) unused.delete(hash);
    last = lists[LISTS_PER_READ - 1]?.id;
  }
  if (unused.size > 0)
    db.queue(`delete from mortise_revision_chunks where document_id = ? and ${db.dialect.inList('hash')}`, [
      documentId,
      db.dialect.list([...unused]),
    ]);
}

/** Deletes revisions together with the chunks that only they use, and returns how many there were. */
export function deleteRevisions(db: Database, where: string, params: SqlValue[]): Promise<number> {
  const work = async (): Promise<number> => {
    const deleted = await db.write<{ document_id: string; chunked: boolean | number }>(
      `delete from mortise_revisions where ${where} returning document_id, ${IS_LIST} as chunked`,
      params,
    );
    for (const documentId of new Set(deleted.filter(({ chunked }) => chunked).map((row) => row.document_id)))
      await removeUnusedChunks(db, documentId);
    return deleted.length;
  };
  return db.transaction(work, { short: true });
}
