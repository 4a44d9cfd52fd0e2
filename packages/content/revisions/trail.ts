import type { Database, SqlValue } from '../../database/index.ts';
import type { Model } from '../schema/model.ts';
import { SAME_VERSION, selectRevisions, versionKey, type RawRevision } from './read.ts';

/** Selects the changes of one call or one token. The span of time is for old audit entries that have no call id. */
export type RevisionScope =
  | { callId: string }
  | { tokenId: number; since: number }
  | { documentId: string; since: number; until: number; action: string };

export interface ChangedDocument {
  type: string;
  documentId: string;
  /** The ids are in ascending order. */
  revisionIds: number[];
}

function conditionOf(scope: RevisionScope): [sql: string, ...params: SqlValue[]] {
  if ('callId' in scope) return ['call_id = ?', scope.callId];
  if ('tokenId' in scope) return ['token_id = ? and created_at >= ?', scope.tokenId, scope.since];
  const { documentId, since, until, action } = scope;
  return ['document_id = ? and created_at between ? and ? and action = ?', documentId, since, until, action];
}

/** Lists the documents that a scope changed, newest first by their first revision, which `before` pages by. */
export async function changedDocuments(
  db: Database,
  scope: RevisionScope,
  before: number,
  limit: number,
): Promise<ChangedDocument[]> {
  const [where, ...params] = conditionOf(scope);
  const rows = await db.select<Omit<ChangedDocument, 'revisionIds'> & { ids: string }>(
    `select type, document_id as "documentId", string_agg(cast(id as text), ',') as ids from mortise_revisions
     where ${where} group by type, document_id having min(id) < ? order by min(id) desc limit ?`,
    [...params, before, limit],
  );
  return rows.map(({ ids, ...document }) => ({
    ...document,
    revisionIds: ids
      .split(',')
      .map(Number)
      .sort((a, b) => a - b),
  }));
}

/** Lists a document's revisions from one on, oldest first, led by the last earlier one of each row that they change. */
export async function revisionsSince(
  db: Database,
  model: Model,
  documentId: string,
  from: number,
): Promise<RawRevision[]> {
  const where = 'document_id = ? and type = ? and id >= ?';
  const later = await selectRevisions(db, where, [documentId, model.uid, from], 2 ** 31);
  const earlier: RawRevision[] = [];
  for (const key of new Map(later.map(versionKey).map((each) => [each.join(), each])).values())
    earlier.push(...(await selectRevisions(db, `${SAME_VERSION} and id < ?`, [...key, from], 1)));
  return [...earlier, ...later.reverse()];
}
