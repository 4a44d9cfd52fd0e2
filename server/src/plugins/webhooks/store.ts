import { randomBytes } from 'node:crypto';
import { toId, type Core } from 'mortise-cms/internal';
import { readDefinition, type Definition, type Webhook, type WebhookInput } from './definition.ts';
import { DELIVER, TEST } from './deliveries.ts';
import { SECRET_PREFIX } from './send.ts';

/** These come from the content engine, inside the write's transaction. */
const CHANGE_EVENTS = [
  ...['create', 'update', 'delete', 'publish', 'unpublish', 'draft-discard'].map((verb) => `entry.${verb}`),
  ...['create', 'update', 'delete'].map((verb) => `media.${verb}`),
];

export type SigningWebhook = Webhook & { secret: string };

interface Row {
  id: number;
  definition: string;
  secret: string;
}

const keyOf = (event: string): string => event.toUpperCase().replace(/\W/g, '_');
const toWebhook = ({ id, definition }: Row): Webhook => ({ id: String(id), ...(JSON.parse(definition) as Definition) });
const withSecret = (row: Row): SigningWebhook => ({ ...toWebhook(row), secret: row.secret });
const newSecret = (): string => SECRET_PREFIX + randomBytes(32).toString('base64');

/** The service `plugin::webhooks.store` has the methods of Strapi's `webhookStore`. */
export class WebhookStore {
  readonly allowedEvents = new Map(CHANGE_EVENTS.map((event) => [keyOf(event), event]));
  readonly #strapi: Core.Strapi;
  readonly #cache: { get(): Promise<SigningWebhook[]>; invalidate(): Promise<void> };
  readonly #forwarded = new Map<string, () => void>();

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#cache = strapi.db.cache('webhooks', async () => (await this.#rows()).map(withSecret));
  }

  /** Lets webhooks ask for an event of `strapi.eventHub`. */
  addAllowedEvent(key: string, event: string): void {
    this.allowedEvents.set(key, event);
    if (CHANGE_EVENTS.includes(event) || this.#forwarded.has(event)) return;
    const forward = (info?: { uid?: string }, options?: { isStored?: boolean }): Promise<void> | false =>
      !options?.isStored && this.#strapi.service('plugin::webhooks.outbox').add(event, info?.uid, () => info);
    this.#forwarded.set(event, this.#strapi.eventHub.on(event, forward));
  }

  /** Stores the event's messages in the caller's transaction, and tells the event hub after the commit. */
  async announce<Payload extends { uid?: string }>(event: string, payload: Payload): Promise<void> {
    const { db, eventHub } = this.#strapi;
    await this.#strapi.service('plugin::webhooks.outbox').add(event, payload.uid, () => payload);
    db.afterCommit(() => eventHub.emit(event, payload, { isStored: true }));
  }

  removeAllowedEvent(key: string): void {
    const event = this.allowedEvents.get(key) ?? '';
    this.#forwarded.get(event)?.();
    this.#forwarded.delete(event);
    this.allowedEvents.delete(key);
  }

  listAllowedEvents(): string[] {
    return [...this.allowedEvents.keys()];
  }

  getAllowedEvent(key: string): string | undefined {
    return this.allowedEvents.get(key);
  }

  /** Reads all webhooks with their secrets, from a cache that every node drops when a webhook changes. */
  current(): Promise<SigningWebhook[]> {
    return this.#cache.get();
  }

  async findWebhooks(): Promise<Webhook[]> {
    return (await this.#rows()).map(toWebhook);
  }

  async findWebhook(id: string | number): Promise<Webhook | null> {
    const row = await this.#row(id);
    return row ? toWebhook(row) : null;
  }

  async findWithSecret(id: string | number): Promise<SigningWebhook | null> {
    const row = await this.#row(id);
    return row ? withSecret(row) : null;
  }

  /** The old secret stops being used at once, also for the messages that are waiting. */
  async renewSecret(id: string | number): Promise<SigningWebhook | null> {
    const row = await this.#change('update mortise_webhooks set secret = ? where id = ?', [newSecret(), toId(id)]);
    return row ? withSecret(row) : null;
  }

  /** The result holds the signing secret. */
  async createWebhook(input: WebhookInput): Promise<SigningWebhook> {
    const values = [JSON.stringify(readDefinition(input)), newSecret()];
    return withSecret((await this.#change('insert into mortise_webhooks (definition, secret) values (?, ?)', values))!);
  }

  updateWebhook(id: string | number, changes: Partial<WebhookInput>): Promise<Webhook | null> {
    const { db } = this.#strapi;
    return db.transaction(async () => {
      db.lock(`webhook:${toId(id)}`);
      const current = await this.findWebhook(id);
      if (!current) return null;
      const given = Object.entries(changes).filter(([, value]) => value !== undefined);
      const definition = JSON.stringify(readDefinition({ ...current, ...Object.fromEntries(given) }));
      const row = await this.#change('update mortise_webhooks set definition = ? where id = ?', [definition, toId(id)]);
      return row ? toWebhook(row) : null;
    });
  }

  /** The webhook's undelivered messages are deleted too. */
  deleteWebhook(id: string | number): Promise<Webhook | null> {
    const { db } = this.#strapi;
    return db.transaction(async () => {
      for (const name of [DELIVER, TEST]) await this.#strapi.jobs.remove({ name, group: String(toId(id)) });
      const row = await this.#change('delete from mortise_webhooks where id = ?', [toId(id)]);
      return row ? toWebhook(row) : null;
    });
  }

  async #row(id: string | number): Promise<Row | undefined> {
    return (await this.#strapi.db.select<Row>('select * from mortise_webhooks where id = ?', [toId(id)]))[0];
  }

  #rows(): Promise<Row[]> {
    return this.#strapi.db.select<Row>('select * from mortise_webhooks order by id');
  }

  #change(sql: string, values: (string | number)[]): Promise<Row | undefined> {
    const { db } = this.#strapi;
    return db.transaction(async () => {
      const [row] = await db.write<Row>(`${sql} returning *`, values);
      await this.#cache.invalidate();
      return row;
    });
  }
}
