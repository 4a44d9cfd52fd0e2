import type { Database } from '../database/index.ts';
import { remember } from '../utils/index.ts';
import { SLOT_MS } from './table.ts';
import { statusOf, type AuditEntry, type AuditStatus } from './entry.ts';
import { clausesOf, hasStatus, type AuditFilter, type Clause } from './read.ts';

const COUNTED = ['held', 'refused', 'failed'] as const;

export interface Totals {
  /** The span starts at this time, in milliseconds. */
  at: number;
  calls: number;
  /** Calls that wait for approval count neither as refused nor as failed. */
  held: number;
  refused: number;
  failed: number;
  totalMs: number;
  slowestMs: number;
}

export interface Counts extends Totals {
  /** `totalMs` is the time of this many entries. A change that belongs to no call has none. */
  timed: number;
}

export interface TotalsQuery {
  /** Both are multiples of five minutes. */
  since: number;
  stepMs: number;
  userId?: number;
  tokenId?: number;
}

export interface CallStats extends Pick<AuditEntry, 'outcome' | 'notApplied'> {
  at: number;
  userId: number;
  tokenId: number;
  durationMs: number;
}

const ADD = `insert into mortise_audit_totals as t (at, user_id, token_id, calls, held, refused, failed, total_ms, slowest_ms)
  values (?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict (at, user_id, token_id) do update set calls = t.calls + excluded.calls,
  held = t.held + excluded.held,
  refused = t.refused + excluded.refused, failed = t.failed + excluded.failed, total_ms = t.total_ms + excluded.total_ms,
  slowest_ms = case when excluded.slowest_ms > t.slowest_ms then excluded.slowest_ms else t.slowest_ms end`;

/** Running totals spare a chart from reading every entry. Call it in the transaction that writes the entries. */
export function addToTotals(db: Database, calls: readonly CallStats[]): void {
  const slots = new Map<string, CallStats[]>();
  for (const call of calls)
    remember(slots, `${call.at - (call.at % SLOT_MS)} ${call.userId} ${call.tokenId}`, () => []).push(call);
  // Nodes take the rows in one order, so they cannot deadlock.
  for (const key of [...slots.keys()].sort()) {
    const group = slots.get(key)!;
    const count = (status: AuditStatus): number => group.filter((call) => statusOf(call) === status).length;
    const durations = group.map(({ durationMs }) => durationMs);
    db.queue(ADD, [
      ...key.split(' ').map(Number),
      group.length,
      ...COUNTED.map(count),
      durations.reduce((sum, ms) => sum + ms),
      Math.max(...durations),
    ]);
  }
}

/** Returns the oldest span first, and leaves out spans without calls. */
export function readTotals(db: Database, { since, stepMs, userId, tokenId }: TotalsQuery): Promise<Totals[]> {
  const given = Object.entries({ user_id: userId, token_id: tokenId }).filter(([, id]) => id !== undefined);
  const counts = ['calls', ...COUNTED].map((name) => `cast(sum(${name}) as bigint) as ${name}`);
  return db.select<Totals>(
    `select at - (at - ?) % ? as at, ${counts.join()}, sum(total_ms) as "totalMs", max(slowest_ms) as "slowestMs"
     from mortise_audit_totals where at >= ? ${given.map(([column]) => `and ${column} = ?`).join(' ')}
     group by 1 order by 1`,
    [since, stepMs, since, ...given.map(([, id]) => id!)],
  );
}

/**
 * Counts the entries of one span, whose ends are multiples of five minutes. Most entries are MCP calls, so those come from
 * the running totals wherever the filter allows it.
 */
export async function countEntries(db: Database, filter: AuditFilter, since: number, until?: number): Promise<Counts> {
  const { userId, tokenId, via = 'mcp', ...rest } = filter;
  const hasTotals = via === 'mcp' && Object.values(rest).every((value) => value === undefined);
  const span: Clause = ['a.at >= ? and a.at < ?', since, until ?? Number.MAX_SAFE_INTEGER];
  async function read(table: string, sums: string[], slowest: string, where: Clause[]): Promise<Counts> {
    const names = ['calls', 'timed', ...COUNTED];
    const [row] = await db.select<Counts>(
      `select ${names.map((name, index) => `cast(coalesce(sum(${sums[index]}), 0) as bigint) as ${name}`).join()},
         coalesce(sum(${sums.at(-1)}), 0) as "totalMs", coalesce(max(${slowest}), 0) as "slowestMs"
       from ${table} a where ${[span, ...where].map(([sql]) => sql).join(' and ')}`,
      [span, ...where].flatMap(([, ...params]) => params),
    );
    return { ...row!, at: since };
  }

  const ones = ['true', 'duration_ms is not null', ...COUNTED.map(hasStatus)].map((is) => `case when ${is} then 1 end`);
  const where = [...clausesOf(db, filter), ...(hasTotals ? [[`a.via <> 'mcp'`] as const] : [])];
  const counts = await read('mortise_audit', [...ones, 'duration_ms'], 'duration_ms', where);
  if (!hasTotals) return counts;
  const callers = Object.entries({ user_id: userId, token_id: tokenId }).flatMap(([column, id]): Clause[] =>
    id === undefined ? [] : [[`${column} = ?`, id]],
  );
  const calls = await read('mortise_audit_totals', ['calls', 'calls', ...COUNTED, 'total_ms'], 'slowest_ms', callers);
  for (const name of ['calls', 'timed', ...COUNTED, 'totalMs'] as const) counts[name] += calls[name];
  return { ...counts, slowestMs: Math.max(counts.slowestMs, calls.slowestMs) };
}
