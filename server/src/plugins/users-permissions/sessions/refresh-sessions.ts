import { randomBytes } from 'node:crypto';
import { SECOND_MS, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { signToken, verifyToken, type Claims } from './tokens.ts';

const TABLE = 'mortise_member_sessions';
const COLUMNS = `session_id as "sessionId", token_id as "tokenId", user_id as "userId", device_id as "deviceId", type,
  metadata, renewed_at as "renewedAt", expires_at as "expiresAt", absolute_expires_at as "absoluteExpiresAt"`;
const INVALID = { error: 'invalid_refresh_token' };

/** The type "session" has the shorter lifespans. */
type SessionType = 'refresh' | 'session';

interface Row extends Record<'renewedAt' | 'expiresAt' | 'absoluteExpiresAt', number> {
  sessionId: string;
  tokenId: string;
  userId: string;
  deviceId: string | null;
  type: SessionType;
  metadata: string;
}

interface Issued {
  token: string;
  sessionId: string;
  absoluteExpiresAt: string;
  type: SessionType;
}

export interface Session extends Pick<Row, 'sessionId' | 'userId' | 'deviceId' | 'type'> {
  metadata: Record<string, unknown>;
  /** As in Strapi, this is when the newest refresh token was made. */
  createdAt: string;
  expiresAt: string;
}

const newId = (): string => randomBytes(16).toString('hex');
const toIso = (time: number): string => new Date(time).toISOString();

/** This is `strapi.sessionManager('users-permissions')`. Each refresh token can be exchanged once. */
export class RefreshSessions {
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  async generateRefreshToken(
    userId: string,
    deviceId?: string,
    { type = 'refresh', metadata = {} }: { type?: SessionType; metadata?: object } = {},
  ): Promise<Issued> {
    const { db } = this.#strapi;
    const [now, { idle, max }] = [Date.now(), this.#lifespans(type)];
    await db.write(`delete from ${TABLE} where expires_at <= ?`, [now]);
    const [row] = await db.write<Row>(
      `insert into ${TABLE}
         (session_id, token_id, user_id, device_id, type, metadata, renewed_at, expires_at, absolute_expires_at)
       values (?, ?, ?, ?, ?, ?, ?, ?, ?) returning ${COLUMNS}`,
      [
        newId(),
        newId(),
        String(userId),
        deviceId ?? null,
        type,
        JSON.stringify(metadata),
        now,
        now + Math.min(idle, max),
        now + max,
      ],
    );
    return this.#issue(row!);
  }

  async generateAccessToken(refreshToken: string): Promise<{ token: string } | typeof INVALID> {
    const row = await this.#find(refreshToken);
    if (!row) return INVALID;
    const config = configOf(this.#strapi);
    const claims = { userId: row.userId, sessionId: row.sessionId, type: 'access' };
    return { token: signToken(config, claims, { expiresIn: Number(config.sessions.accessTokenLifespan) }) };
  }

  async rotateRefreshToken(refreshToken: string): Promise<Issued | typeof INVALID> {
    const row = await this.#find(refreshToken);
    if (!row) return INVALID;
    const now = Date.now();
    const [renewed] = await this.#strapi.db.write<Row>(
      `update ${TABLE} set token_id = ?, renewed_at = ?, expires_at = ? where session_id = ? and token_id = ?
       returning ${COLUMNS}`,
      [newId(), now, Math.min(now + this.#lifespans(row.type).idle, row.absoluteExpiresAt), row.sessionId, row.tokenId],
    );
    return renewed ? this.#issue(renewed) : INVALID;
  }

  validateAccessToken(token: string): { isValid: true; payload: Claims } | { isValid: false; payload: null } {
    const payload = verifyToken(configOf(this.#strapi), token);
    return payload?.type === 'access' ? { isValid: true, payload } : { isValid: false, payload: null };
  }

  async validateRefreshToken(token: string): Promise<{ isValid: boolean; userId?: string; sessionId?: string }> {
    const row = await this.#find(token);
    return row ? { isValid: true, userId: row.userId, sessionId: row.sessionId } : { isValid: false };
  }

  /** Ends all of a member's sessions, or those of one device. */
  async invalidateRefreshToken(userId: string, deviceId?: string): Promise<void> {
    const [where, params] = deviceId ? ['and device_id = ?', [deviceId]] : ['', []];
    await this.#strapi.db.write(`delete from ${TABLE} where user_id = ? ${where}`, [String(userId), ...params]);
  }

  async listSessions(userId: string): Promise<Session[]> {
    return (await this.#select('user_id = ?', String(userId))).map((row) => ({
      sessionId: row.sessionId,
      userId: row.userId,
      deviceId: row.deviceId,
      type: row.type,
      metadata: JSON.parse(row.metadata),
      createdAt: toIso(row.renewedAt),
      expiresAt: toIso(row.expiresAt),
    }));
  }

  async revokeSessionById(userId: string, sessionId: string): Promise<boolean> {
    if (!/^[\da-f]+$/.test(sessionId)) return false;
    const sql = `delete from ${TABLE} where user_id = ? and session_id = ? returning session_id`;
    return (await this.#strapi.db.write(sql, [String(userId), sessionId])).length > 0;
  }

  async isSessionActive(sessionId: string): Promise<boolean> {
    return (await this.#select('session_id = ?', sessionId)).length > 0;
  }

  #select(where: string, value: string): Promise<Row[]> {
    const sql = `select ${COLUMNS} from ${TABLE} where ${where} and expires_at > ? order by renewed_at desc`;
    return this.#strapi.db.select<Row>(sql, [value, Date.now()]);
  }

  async #find(token: string): Promise<Row | undefined> {
    const claims = verifyToken(configOf(this.#strapi), token);
    if (claims?.type !== 'refresh') return undefined;
    return (await this.#select('session_id = ?', String(claims.sessionId))).find((row) => row.tokenId === claims.jti);
  }

  #lifespans(type: SessionType): Record<'idle' | 'max', number> {
    const { sessions } = configOf(this.#strapi);
    const kind = type === 'refresh' ? 'RefreshToken' : 'Session';
    const [idle, max] = [sessions[`idle${kind}Lifespan`], sessions[`max${kind}Lifespan`]];
    return { idle: Math.round(idle * SECOND_MS), max: Math.round(max * SECOND_MS) };
  }

  #issue({ userId, sessionId, tokenId, type, renewedAt, expiresAt, absoluteExpiresAt }: Row): Issued {
    const options = { jwtid: tokenId, expiresIn: Math.ceil((expiresAt - renewedAt) / SECOND_MS) + 1 };
    const token = signToken(configOf(this.#strapi), { userId, sessionId, type: 'refresh' }, options);
    return { token, sessionId, absoluteExpiresAt: toIso(absoluteExpiresAt), type };
  }
}
