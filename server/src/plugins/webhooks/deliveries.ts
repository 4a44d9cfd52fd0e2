import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, type Core, type RunningJob } from 'mortise-cms/internal';
import { withoutErased } from './erase.ts';
import { send, type Delivery, type SendSettings } from './send.ts';
import type { SigningWebhook, WebhookStore } from './store.ts';

/** A job's group is its webhook's id, so that a slow receiver delays no other. Its title is the event. */
export const DELIVER = 'webhooks.deliver';
/** This job sends a test message, once, even while the webhook is off. */
export const TEST = 'webhooks.test';

const RETRY_AFTER_MS = [
  ...[1, 5, 30].map((seconds) => seconds * SECOND_MS),
  ...[2, 10].map((minutes) => minutes * MINUTE_MS),
  ...[1, 3, 8, 12].map((hours) => hours * HOUR_MS),
];
const KEPT_MS = 7 * DAY_MS;
const CONCURRENCY = 5;

export function defineDeliveries({ jobs }: Core.Strapi, store: WebhookStore, settings: SendSettings): void {
  const find = async (id: string): Promise<SigningWebhook | undefined> =>
    (await store.current()).find((webhook) => webhook.id === id);
  async function run({ group, input }: RunningJob<Delivery>): Promise<void> {
    // Another node may have made the webhook so recently that this node's cache lacks it.
    const webhook = (await find(group)) ?? (await store.findWithSecret(group));
    if (webhook) await send(webhook, input, settings);
  }

  jobs.define<Delivery>(DELIVER, {
    title: 'Webhook message',
    run,
    retryAfter: RETRY_AFTER_MS,
    concurrency: CONCURRENCY,
    isPaused: async (id) => (await find(id))?.isEnabled === false,
    onErase: ({ input }, documentId) => withoutErased(input, documentId),
  });
  jobs.define<Delivery>(TEST, { title: 'Webhook test', run, retryAfter: [], concurrency: CONCURRENCY });
  // The messages of a webhook that is off never finish, so the queue's own retention would not reach them.
  jobs.define('webhooks.prune', {
    title: 'Remove old webhook messages',
    every: HOUR_MS,
    run: () => jobs.remove({ name: DELIVER, createdBefore: new Date(Date.now() - KEPT_MS) }),
  });
}
