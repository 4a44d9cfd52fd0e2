import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../../access/index.ts';
import { currentActor, DAY_MS, errors, MINUTE_MS, newCallId } from '../../utils/index.ts';
import type { McpHost } from '../host.ts';
import { quoted } from '../schemas/issues.ts';
import type { McpApprovalLevel, McpApprovals, McpHeldCall } from '../types/index.ts';

export const MCP_APPROVE = 'mcp:approve';
export const CONFIRMATION_ARGUMENT = 'confirmationCode';
export const VALID_MINUTES = 15;

const VALID_MS = VALID_MINUTES * MINUTE_MS;
const WAITS_FOR_ADMIN_MS = DAY_MS;
const MAX_HELD_FOR_A_CALLER = 200;
export const TABLE = 'mortise_mcp_approvals';

type Status = 'unconfirmed' | 'pending' | 'approved' | 'rejected';
type Details = Omit<McpHeldCall, 'id' | 'createdAt' | 'expiresAt'>;

export interface Hold {
  id: string;
  status: Status;
  version: string;
  decided_by: number | null;
}

interface Row extends Hold {
  caller: string;
  call: string;
  created_at: number;
  expires_at: number;
}

export interface HoldRequest {
  /** The hash covers the caller, the endpoint, the tool and the arguments. */
  hash: string;
  caller: string;
  level: McpApprovalLevel;
  version: string;
  /** These are the arguments before the tool's schema has transformed them. */
  sent: object;
  details: Details;
}

/** This is what it takes to ask whether a held call could still run. */
export interface RepeatableCall extends Details {
  tokenId: number | undefined;
  sent: unknown;
  version: string;
}

function toHeldCall(row: Row): McpHeldCall {
  const { sent: _sent, ...details } = JSON.parse(row.call) as Details & { sent?: unknown };
  return { id: row.id, ...details, createdAt: new Date(row.created_at), expiresAt: new Date(row.expires_at) };
}

function toRepeatableCall({ call, caller, version }: Row): RepeatableCall {
  const details = JSON.parse(call) as Details;
  const [kind, id] = caller.split(' ');
  return { sent: details.args, ...details, tokenId: kind === 'token' ? Number(id) : undefined, version };
}

export const REDACTED = '[redacted]';

// Unlike the audit trail, this keeps everything else whole: an admin must see all that they approve.
const hidePasswords = (key: string, value: unknown): unknown =>
  /password/i.test(key) && typeof value === 'string' ? REDACTED : value;

/** Stores calls that wait for approval in the database, so that any node or command can act on them. */
export class HeldCalls implements McpApprovals {
  readonly #host: McpHost;
  readonly #findObstacle: (call: RepeatableCall) => Promise<string | undefined>;

  constructor(host: McpHost, findObstacle: (call: RepeatableCall) => Promise<string | undefined>) {
    this.#host = host;
    this.#findObstacle = findObstacle;
  }

  async obstacle(id: string): Promise<string | undefined> {
    const sql = `select * from ${TABLE} where id = ? and status = 'pending' and expires_at > ?`;
    const [row] = await this.#host.db.select<Row>(sql, [id.trim().toLowerCase(), Date.now()]);
    return row && this.#findObstacle(toRepeatableCall(row));
  }

  async pending(): Promise<McpHeldCall[]> {
    const sql = `select * from ${TABLE} where status = 'pending' and expires_at > ? order by created_at, id`;
    return (await this.#host.db.select<Row>(sql, [Date.now()])).map(toHeldCall);
  }

  async decide(id: string, decision: 'approved' | 'rejected', admin: Caller): Promise<McpHeldCall> {
    if (admin.token) throw new errors.ForbiddenError('A token cannot decide on a held call. Sign in with a password.');
    if (!admin.ability.can(MCP_APPROVE, 'all'))
      throw new errors.ForbiddenError(`Deciding on a held call needs the permission ${MCP_APPROVE}.`);
    const obstacle = decision === 'approved' && (await this.obstacle(id));
    if (obstacle) throw new errors.ConflictError(`This call cannot be approved. ${obstacle}`, { obstacle });
    const now = Date.now();
    const [row] = await this.#host.db.write<Row>(
      `update ${TABLE} set status = ?, decided_by = ?, expires_at = ?
       where id = ? and status = 'pending' and expires_at > ? returning *`,
      [decision, admin.user.id, now + VALID_MS, id.trim().toLowerCase(), now],
    );
    if (!row) throw new errors.NotFoundError(`No call waits under ${quoted(id)}. It may have been decided, or lapsed.`);
    const held = toHeldCall(row);
    this.#host.audit({
      callId: newCallId(),
      via: currentActor().via,
      kind: 'approval',
      name: held.tool,
      outcome: 'ok',
      startedAt: now,
      durationMs: 0,
      userId: admin.user.id,
      args: held.args,
      detail: { approval: held.id, decision },
    });
    return held;
  }

  /** Uses up the admin's approval of a call, or the code that confirms it. Only one of several racing calls gets it. */
  async spend({ hash, level }: HoldRequest, code: string): Promise<Hold | undefined> {
    const [condition, value] = level === 'admin' ? ['status', 'approved'] : ['id', code.trim().toLowerCase()];
    const [hold] = await this.#host.db.write<Hold>(
      `delete from ${TABLE} where call_hash = ? and ${condition} = ? and expires_at > ?
       returning id, status, version, decided_by`,
      [hash, value, Date.now()],
    );
    return hold;
  }

  /** Holds a call, or returns its existing hold. A hold for another version of the document is dropped. */
  hold({ hash, caller, level, version, sent, details }: HoldRequest): Promise<Hold> {
    const { db } = this.#host;
    const stored = isDeepStrictEqual(sent, details.args) ? details : { ...details, sent };
    const [status, lifetime] = level === 'admin' ? ['pending', WAITS_FOR_ADMIN_MS] : ['unconfirmed', VALID_MS];
    return db.transaction(async () => {
      const now = Date.now();
      db.lock('mortise:mcp-approvals');
      await db.write(`delete from ${TABLE} where expires_at <= ? or (call_hash = ? and version <> ?)`, [
        now,
        hash,
        version,
      ]);
      const held = await db.select<Hold & { call_hash: string }>(
        `select id, status, version, decided_by, call_hash from ${TABLE} where caller = ?`,
        [caller],
      );
      const existing = held.find((each) => each.call_hash === hash);
      if (existing) return existing;
      if (held.length >= MAX_HELD_FOR_A_CALLER)
        throw new errors.RateLimitError(`${held.length} of your calls already wait for approval. Settle those first.`);
      const [row] = (await db.write<Row>(
        `insert into ${TABLE} (id, call_hash, caller, status, call, version, created_at, expires_at)
         values (?, ?, ?, ?, ?, ?, ?, ?) returning *`,
        [
          randomBytes(5).toString('hex'),
          hash,
          caller,
          status,
          JSON.stringify(stored, hidePasswords),
          version,
          now,
          now + lifetime,
        ],
      )) as [Row];
      const { tool, endpoint, tokenName } = details;
      if (level === 'admin') await this.#host.emit('mcp.approval-needed', { id: row.id, tool, endpoint, tokenName });
      return row;
    });
  }
}
