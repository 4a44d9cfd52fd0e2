import type { Database } from '../database/index.ts';
import { remember } from '../utils/index.ts';

const SLOT_MS = 300_000;

export interface Totals {
  /** The span starts at this time, in milliseconds. */
  at: number;
  calls: number;
  refused: number;
  /** Calls that were neither ok nor forbidden. */
  failed: number;
  totalMs: number;
  slowestMs: number;
}

export interface TotalsQuery {
  /** Both are multiples of five minutes. */
  since: number;
  stepMs: number;
  userId?: number;
  tokenId?: number;
}

export interface CallStats {
  at: number;
  userId: number;
  tokenId: number;
  outcome: string;
  durationMs: number;
}

const ADD = `insert into mortise_audit_totals as t (at, user_id, token_id, calls, refused, failed, total_ms, slowest_ms)
  values (?, ?, ?, ?, ?, ?, ?, ?) on conflict (at, user_id, token_id) do update set calls = t.calls + excluded.calls,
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
    const count = (outcome: string): number => group.filter((call) => call.outcome === outcome).length;
    const durations = group.map(({ durationMs }) => durationMs);
    db.queue(ADD, [
      ...key.split(' ').map(Number),
      group.length,
      count('forbidden'),
      group.length - count('ok') - count('forbidden'),
      durations.reduce((sum, ms) => sum + ms),
      Math.max(...durations),
    ]);
  }
}

/** Returns the oldest span first, and leaves out spans without calls. */
export function readTotals(db: Database, { since, stepMs, userId, tokenId }: TotalsQuery): Promise<Totals[]> {
  const given = Object.entries({ user_id: userId, token_id: tokenId }).filter(([, id]) => id !== undefined);
  const counts = ['calls', 'refused', 'failed'].map((name) => `cast(sum(${name}) as bigint) as ${name}`);
  return db.select<Totals>(
    `select at - (at - ?) % ? as at, ${counts.join()}, sum(total_ms) as "totalMs", max(slowest_ms) as "slowestMs"
     from mortise_audit_totals where at >= ? ${given.map(([column]) => `and ${column} = ?`).join(' ')}
     group by 1 order by 1`,
    [since, stepMs, since, ...given.map(([, id]) => id!)],
  );
}
