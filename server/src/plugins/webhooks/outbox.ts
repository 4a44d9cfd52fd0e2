import { randomUUID } from 'node:crypto';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, type Core } from 'mortise-cms/internal';
import { isSubscribed } from './definition.ts';
import type { WebhookStore } from './store.ts';

const RETRY_AFTER_MS = [
  ...[1, 5, 30].map((seconds) => seconds * SECOND_MS),
  ...[2, 10].map((minutes) => minutes * MINUTE_MS),
  ...[1, 3, 8, 12].map((hours) => hours * HOUR_MS),
];
const KEPT_MS = 7 * DAY_MS;
const TABLE = 'mortise_webhook_deliveries';

export interface Delivery {
  id: number;
  message_id: string;
  event: string;
  body: string;
  attempts: number;
}

export interface Backlog {
  waiting: number;
  failed: number;
  lastError: string | null;
}

/** The service `plugin::webhooks.outbox` stores undelivered messages, which all nodes share. */
export class Outbox {
  /** This is called once new messages are on disk. */
  onAdded: (() => Promise<void>) | undefined;
  readonly #db: Core.Strapi['db'];
  readonly #store: WebhookStore;

  constructor(strapi: Core.Strapi) {
    this.#db = strapi.db;
    this.#store = strapi.service('plugin::webhooks.store');
  }

  /** Joins the caller's transaction, so a message exists exactly if its change does. */
  async add(event: string, uid: string | undefined, payload: () => object | undefined): Promise<void> {
    const webhooks = (await this.#store.current()).filter((webhook) => isSubscribed(webhook, event, uid));
    if (webhooks.length === 0) return;
    const now = new Date();
    const body = JSON.stringify({ event, createdAt: now, ...(await Promise.resolve(payload())) });
    for (const { id } of webhooks)
      await this.#db.write(
        `insert into ${TABLE} (webhook_id, message_id, event, body, created_at, due_at, attempts) values (?, ?, ?, ?, ?, ?, 0)`,
        [Number(id), `msg_${randomUUID()}`, event, body, now.getTime(), now.getTime()],
      );
    this.#db.afterCommit(() => this.onAdded?.());
  }

  /** Takes due messages for the length of a lease. If this node dies, they fall due again when it ends. */
  async claim(webhookId: string, count: number, leaseMs: number): Promise<Delivery[]> {
    const db = this.#db;
    const now = Date.now();
    const due = await db.select<{ id: number }>(
      `select id from ${TABLE} where webhook_id = ? and due_at <= ? order by due_at, id limit ?`,
      [Number(webhookId), now, count],
    );
    if (due.length === 0) return [];
    // Testing due_at again is what gives each message to one node only.
    const claimed = await db.write<Delivery>(
      `update ${TABLE} set due_at = ?, attempts = attempts + 1 where ${db.dialect.inList('id')} and due_at <= ?
       returning id, message_id, event, body, attempts`,
      [Date.now() + leaseMs, db.dialect.list(due.map(({ id }) => id)), now],
    );
    return claimed.sort((a, b) => a.id - b.id);
  }

  async remove({ id }: Delivery): Promise<void> {
    await this.#db.write(`delete from ${TABLE} where id = ?`, [id]);
  }

  /** Gives false if that was the last attempt. */
  async retryLater({ id, attempts }: Delivery, error: string): Promise<boolean> {
    const delay = RETRY_AFTER_MS[attempts - 1];
    const dueAt = delay === undefined ? null : Date.now() + delay;
    const sql = `update ${TABLE} set due_at = ?, error = ? where id = ? and attempts = ?`;
    await this.#db.write(sql, [dueAt, error, id, attempts]);
    return dueAt !== null;
  }

  async backlog(webhookId: string): Promise<Backlog> {
    const [backlog] = await this.#db.select<Backlog>(
      `select count(due_at) as waiting, count(*) - count(due_at) as failed,
         (select error from ${TABLE} where webhook_id = ? and error is not null order by id desc limit 1) as "lastError"
       from ${TABLE} where webhook_id = ?`,
      [Number(webhookId), Number(webhookId)],
    );
    return backlog!;
  }

  async prune(): Promise<void> {
    await this.#db.write(`delete from ${TABLE} where created_at < ?`, [Date.now() - KEPT_MS]);
  }
}
