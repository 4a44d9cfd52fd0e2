import { HOUR_MS, repeat, type Core, type Repeating } from 'mortise-cms/internal';
import type { Delivery, Outbox } from './outbox.ts';
import { send, type SendSettings } from './send.ts';
import type { SigningWebhook, WebhookStore } from './store.ts';

const POLL_MS = 1000;
const PRUNE_EVERY_MS = HOUR_MS;
const CONCURRENCY = 5;

/** Sends the messages that are due. Each webhook has its own worker, so that a slow receiver delays no other. */
export class Dispatcher {
  readonly #strapi: Core.Strapi;
  readonly #store: WebhookStore;
  readonly #outbox: Outbox;
  readonly #settings: SendSettings;
  readonly #workers = new Map<string, Promise<void>>();
  readonly #jobs: Repeating[];
  #isStopped = false;

  constructor(strapi: Core.Strapi, settings: SendSettings) {
    this.#strapi = strapi;
    this.#settings = settings;
    this.#store = strapi.service('plugin::webhooks.store');
    this.#outbox = strapi.service('plugin::webhooks.outbox');
    this.#outbox.onAdded = () => strapi.db.detached(() => this.#startWorkers());
    this.#jobs = [
      repeat(strapi.log, 'Looking for webhook messages', POLL_MS, () => this.#startWorkers()),
      repeat(strapi.log, 'Removing old webhook messages', PRUNE_EVERY_MS, () => this.#outbox.prune()),
    ];
  }

  /** Waits for the requests in flight. The rest stays in the outbox. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all(this.#jobs.map((job) => job.stop()));
    await Promise.all(this.#workers.values());
  }

  async #startWorkers(): Promise<void> {
    for (const { id, isEnabled } of await this.#store.current()) {
      if (!isEnabled || this.#isStopped || this.#workers.has(id)) continue;
      const worker = this.#drain(id)
        .catch((error: unknown) => this.#strapi.log.warn(`Sending to webhook ${id} failed`, error))
        .finally(() => this.#workers.delete(id));
      this.#workers.set(id, worker);
    }
  }

  async #drain(id: string): Promise<void> {
    while (!this.#isStopped) {
      const webhook = (await this.#store.current()).find((one) => one.id === id);
      if (!webhook?.isEnabled) return;
      const deliveries = await this.#outbox.claim(id, CONCURRENCY, 3 * this.#settings.timeout);
      if (deliveries.length === 0) return;
      await Promise.all(deliveries.map((delivery) => this.#deliver(webhook, delivery)));
    }
  }

  async #deliver(webhook: SigningWebhook, delivery: Delivery): Promise<void> {
    const error = await send(webhook, delivery, this.#settings);
    if (error === undefined) return this.#outbox.remove(delivery);
    const failure = `The webhook "${webhook.name}" did not take ${delivery.event} on attempt ${delivery.attempts}`;
    if (await this.#outbox.retryLater(delivery, error)) this.#strapi.log.warn(`${failure}: ${error}`);
    else this.#strapi.log.error(`${failure}, which was the last: ${error}`);
  }
}
