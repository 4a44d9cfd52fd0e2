import { revisionSource } from '../change-sets/sources.ts';
import type { Engine } from '../engine.ts';
import { accessOf, type Access } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { compileCondition } from '../query/compile.ts';
import { Sql } from '../query/sql.ts';
import { ALWAYS } from '../query/tree.ts';
import type { Revision } from './read.ts';

export interface RevisionFilter {
  type?: string;
  documentId?: string;
  locale?: string;
  status?: Revision['status'];
  action?: Revision['action'];
  callId?: string;
  /** Only revisions older than this one are listed, which allows paging. */
  before?: number;
  limit?: number;
}

export interface Candidate {
  id: number;
  /** The caller may not read the document as it is now, so its snapshot need not be looked at. */
  isHidden: boolean | number;
}

const COLUMNS = [
  ['type', 'type'],
  ['documentId', 'document_id'],
  ['locale', 'locale'],
  ['status', 'status'],
  ['action', 'action'],
  ['callId', 'call_id'],
] as const;

/** Tests whether the caller may not read today's row of the revision `r`. */
export function hiddenNow(sql: Sql, { model, where }: Access): string {
  if (where === ALWAYS) return 'false';
  return `exists (select 1 from ${sql.rows(model)} t
    where t.document_id = r.document_id and t.locale = r.locale and t._draft = (r.status = 'draft')
      and (${compileCondition(sql, { root: model, row: 't' }, where)}) is not true)`;
}

/** Selects the newest revisions that match a filter, without their snapshots. */
export async function selectCandidates(
  { db, models }: Engine,
  guard: Guard | undefined,
  filter: RevisionFilter & { before: number; limit: number },
): Promise<Candidate[]> {
  const model = filter.type === undefined ? undefined : models.get(filter.type);
  // Conditions follow links within the status of the row, which for a type without drafts means to drafts.
  const sql = new Sql(db, model?.draftAndPublish ? 'any' : 'draft');
  const tests = COLUMNS.flatMap(([key, column]) => (filter[key] == null ? [] : `${column} = ${sql.bind(filter[key])}`));
  const rows = await sql.select(
    `select r.id, ${model ? hiddenNow(sql, accessOf(guard, 'read', model)) : 'false'} as "isHidden"
     from (select id, document_id, locale, status from ${revisionSource(db.dialect)}
       where ${[...tests, `id < ${sql.bind(filter.before)}`].join(' and ')}
       order by id desc ${sql.window({ offset: 0, limit: filter.limit })}) r
     order by r.id desc`,
  );
  return rows as unknown as Candidate[];
}
