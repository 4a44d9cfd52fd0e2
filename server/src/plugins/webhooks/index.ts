import { entryEventName, entryEventPayload, readSettings, z, type Core } from 'mortise-cms/internal';
import { headersSchema } from './definition.ts';
import { defineDeliveries } from './deliveries.ts';
import { Outbox } from './outbox.ts';
import { announceStaleTags, CACHE_STALE } from './stale-tags.ts';
import { WebhookStore } from './store.ts';
import { migrations } from './tables.ts';

const settingsSchema = z.object({
  defaultHeaders: headersSchema.default({}),
  timeout: z.coerce.number().int().min(100).max(120_000).default(10_000),
});

export const webhooks: Core.PluginDefinition = {
  services: {
    store: ({ strapi }) => new WebhookStore(strapi),
    outbox: ({ strapi }) => new Outbox(strapi),
  },

  async register({ strapi }) {
    const settings = readSettings(strapi, 'server.webhooks', settingsSchema, 'webhooks in config/server');
    await strapi.db.migrate('webhooks', migrations);

    const outbox = strapi.service<Outbox>('plugin::webhooks.outbox');
    strapi.content.onChange((change) => {
      const event = entryEventName(change);
      return event ? outbox.add(event, change.model.uid, () => entryEventPayload(strapi, change)) : undefined;
    });
    const store = strapi.service<WebhookStore>('plugin::webhooks.store');
    store.addAllowedEvent('CACHE_REVALIDATE', 'cache.revalidate');
    store.addAllowedEvent('CACHE_STALE', CACHE_STALE);
    strapi.content.onChange(announceStaleTags(strapi, store));
    store.addAllowedEvent('MCP_APPROVAL_NEEDED', 'mcp.approval-needed');
    strapi.add('webhookStore', () => store);
    // Strapi apps tell the runner about each change to the store. Here every node follows the store by itself.
    strapi.add('webhookRunner', () => ({ add() {}, update() {}, remove() {} }));
    defineDeliveries(strapi, store, settings);
  },
};
