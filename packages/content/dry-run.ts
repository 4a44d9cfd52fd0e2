import { Ambient, errors, isRecord } from '../utils/index.ts';
import type { DocumentMiddleware, DocumentService, MiddlewareContext } from './documents.ts';
import type { CreateParams } from './operations/params.ts';
import type { Document } from './query/params.ts';
import type { StoredRow } from './schema/model.ts';
import { lockDocument, readDocument } from './storage/rows.ts';
import type { Call } from './write/call.ts';

type Action = MiddlewareContext['action'];

const READS: readonly Action[] = ['findMany', 'findFirst', 'findOne', 'count', 'aggregate'];
const REMOVALS: readonly Action[] = ['delete', 'unpublish'];

/** A middleware may write on every read, as a view counter does. Reading that write's result too would never end. */
const isReadingResult = new Ambient<true>();

/** In a dry run, `next()` rejects with this where it would have resolved. */
class DryRunError extends Error {
  override readonly name = 'DryRunError';

  constructor() {
    super(
      'This write is a dry run or goes into a change set, so the code after next() does not run. Nothing has failed.',
    );
  }
}

export interface DryRunWrite {
  action: Action;
  params: CreateParams & { documentId?: unknown };
  middlewares: readonly DocumentMiddleware[];
  /** Makes the write through the given middlewares. */
  run(middlewares: readonly DocumentMiddleware[]): Promise<unknown>;
  /** This is the same caller's `findOne`, with every middleware. */
  findOne: DocumentService['findOne'];
}

export const isDryRunWrite = ({ engine }: Call, action: Action): boolean =>
  !READS.includes(action) && engine.db.inRehearsal();

/**
 * Lets each middleware run up to its `next()`, makes the write, and then has every `next()` reject. What the
 * middlewares return or throw from then on is ignored, since it only answers that rejection.
 */
async function writeAndRejectNext({ engine: { db } }: Call, write: DryRunWrite): Promise<unknown> {
  const outer = db.current;
  let written: { result: unknown } | undefined;

  const rejectOnceWritten: DocumentMiddleware = async (_context, next) => {
    if (!db.inRehearsal())
      throw new errors.ApplicationError('A middleware called next() outside the dry run, so the write was not made.');
    try {
      // A middleware that retries after an error must not repeat the write.
      const result = written ? undefined : await next();
      written ??= { result };
    } catch (error) {
      if (!written) throw error;
    }
    // The rejection would otherwise undo the write along with a middleware's own transaction.
    for (let level = db.current; level && level !== outer; level = level.parent) level.commitsOnError = true;
    throw new DryRunError();
  };

  try {
    const result = await write.run(write.middlewares.flatMap((middleware) => [middleware, rejectOnceWritten]));
    return written ? written.result : result;
  } catch (error) {
    if (written) return written.result;
    throw error;
  }
}

/** Gives null if the caller's permissions or a middleware keep the row from the caller, which does not fail a write. */
async function readRow({ model }: Call, write: DryRunWrite, row: StoredRow): Promise<Document | null> {
  const { fields, populate, status } = write.params;
  const isLive = model.draftAndPublish ? !row._draft : status === 'published';
  const address = { documentId: row.documentId, locale: row.locale || undefined };
  const document = await isReadingResult
    .run(true, () => write.findOne({ ...address, status: isLive ? 'published' : 'draft', fields, populate }))
    .catch(() => null);
  // A middleware may have turned the read to another version.
  return document && (document.id ?? row.id) === row.id ? document : null;
}

/**
 * Makes a write inside a dry run or a change set. Middlewares shape and refuse it as usual, but their code after `next()`, where apps
 * tell the outside world, does not run. That code may also redact the result, so the result is read with `findOne`.
 */
export async function writeInDryRun(call: Call, write: DryRunWrite): Promise<unknown> {
  if (isReadingResult.get()) return writeAndRejectNext(call, write);
  const { db } = call.engine;
  // A write into a change set has no transaction around its middlewares, which may be slow.
  const rowsOf = async (documentId: unknown): Promise<StoredRow[]> =>
    typeof documentId === 'string'
      ? (db.inTransaction() ? lockDocument : readDocument)(db, call.model, documentId)
      : [];

  const beforeRemoval = new Map<number, Document | null>();
  for (const row of REMOVALS.includes(write.action) ? await rowsOf(write.params.documentId) : [])
    beforeRemoval.set(row.id, await readRow(call, write, row));

  const result = await writeAndRejectNext(call, write);

  async function redacted({ id, documentId, locale, _state }: Document): Promise<Document> {
    const row = (await rowsOf(documentId)).find((version) => version.id === id);
    const document = row ? await readRow(call, write, row) : beforeRemoval.get(id);
    return { ...(document ?? { id, documentId, ...(locale && { locale }) }), ...(_state && { _state }) } as Document;
  }
  if (!isRecord(result) || result.documentId === undefined) return result;
  // A document may have a field named `entries`, but the result of a delete or a publish has no `id`.
  if ('id' in result || !Array.isArray(result.entries)) return redacted(result as Document);
  const entries: Document[] = [];
  for (const entry of result.entries as Document[]) entries.push(await redacted(entry));
  return { documentId: result.documentId, entries };
}
