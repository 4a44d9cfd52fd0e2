import { randomUUID } from 'node:crypto';
import { errors, type Core, type Job, type JobSummary } from 'mortise-cms/internal';
import { isSubscribed } from './definition.ts';
import { DELIVER, TEST } from './deliveries.ts';
import type { Delivery } from './send.ts';
import type { WebhookStore } from './store.ts';

/** This is longer than the longest timeout that a webhook can have. */
const TEST_WAIT_MS = 130_000;

export interface Backlog {
  waiting: number;
  failed: number;
  lastError: string | null;
}

/** A message with a key replaces the unsent one that has the same key. */
export interface MessageOptions {
  key?: string;
  at?: number;
}

const newMessageId = (): string => `msg_${randomUUID()}`;

/** The service `plugin::webhooks.outbox` turns events into jobs, and reads those jobs as each webhook's log. */
export class Outbox {
  readonly #jobs: Core.Strapi['jobs'];
  readonly #store: WebhookStore;

  constructor(strapi: Core.Strapi) {
    this.#jobs = strapi.jobs;
    this.#store = strapi.service('plugin::webhooks.store');
  }

  /** Joins the caller's transaction, so a message exists exactly if its change does. */
  async add(
    event: string,
    uid: string | undefined,
    payload: () => object | undefined,
    { key, at }: MessageOptions = {},
  ): Promise<void> {
    const webhooks = (await this.#store.current()).filter((webhook) => isSubscribed(webhook, event, uid));
    if (webhooks.length === 0) return;
    const message = { event, createdAt: new Date(), ...(await Promise.resolve(payload())) };
    for (const { id: group } of webhooks) {
      const options = { group, title: event, at, key: key && `${key}:${group}` };
      await this.#jobs.enqueue(DELIVER, { id: newMessageId(), message }, options);
    }
  }

  /** Takes back the messages that were added with this key. */
  async withdraw(event: string, key: string): Promise<void> {
    for (const webhook of await this.#store.current())
      if (isSubscribed(webhook, event, undefined))
        await this.#jobs.remove({ name: DELIVER, key: `${key}:${webhook.id}`, state: 'waiting' });
  }

  async backlog(group: string): Promise<Backlog> {
    const jobs = this.#jobs;
    const [latest] = await jobs.list({ name: DELIVER, group, state: ['waiting', 'failed'], hasError: true, limit: 1 });
    return {
      waiting: await jobs.count({ name: DELIVER, group, state: ['waiting', 'running'] }),
      failed: await jobs.count({ name: DELIVER, group, state: 'failed' }),
      lastError: latest?.error ?? null,
    };
  }

  /** Lists a webhook's messages, the newest first. */
  async log(group: string, page: { before?: number; limit: number; hasError?: boolean }): Promise<JobSummary[]> {
    const lists = await Promise.all([DELIVER, TEST].map((name) => this.#jobs.list({ name, group, ...page })));
    return lists
      .flat()
      .sort((a, b) => b.id - a.id)
      .slice(0, page.limit);
  }

  async find(webhookId: string, id: number | string): Promise<Job<Delivery>> {
    const job = await this.#jobs.get<Delivery>(id);
    if (job?.input && job.group === webhookId && [DELIVER, TEST].includes(job.name)) return job;
    throw new errors.NotFoundError('This message is no longer kept.');
  }

  /** The message keeps its `webhook-id`, as it does for a retry. */
  async sendAgain(group: string, id: number | string): Promise<void> {
    const { name, state, input } = await this.find(group, id);
    if (state === 'done') await this.#jobs.enqueue(name, input, { group, title: input.message.event });
    else await this.#jobs.retry(id);
  }

  /** Sends the event that Strapi uses for a test, and waits for the receiver's answer. */
  async sendTest(group: string): Promise<Job | null> {
    const message = { event: 'trigger-test', createdAt: new Date() };
    const id = await this.#jobs.enqueue(TEST, { id: newMessageId(), message }, { group, title: message.event });
    return this.#jobs.waitFor(id, { timeout: TEST_WAIT_MS });
  }
}
