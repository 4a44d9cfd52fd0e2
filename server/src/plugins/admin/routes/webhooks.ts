import { errors, z, type Core } from 'mortise-cms/internal';
import type { Webhook } from '../../webhooks/definition.ts';
import type { Outbox } from '../../webhooks/outbox.ts';
import type { WebhookStore } from '../../webhooks/store.ts';
import { route, type PanelRequest } from '../route.ts';

const store = (strapi: Core.Strapi): WebhookStore => strapi.service('plugin::webhooks.store');

const webhookSchema = z.object({
  name: z.string(),
  url: z.string(),
  headers: z.record(z.string(), z.string()),
  events: z.array(z.string()),
  isEnabled: z.boolean(),
});

async function save({
  strapi,
  caller,
  params,
  input,
}: PanelRequest<z.output<typeof webhookSchema>>): Promise<Webhook & { secret?: string }> {
  await strapi.access.assertReadsEverything(caller.user);
  const saved = await (params.id ? store(strapi).updateWebhook(params.id, input) : store(strapi).createWebhook(input));
  if (!saved) throw new errors.NotFoundError('There is no such webhook.');
  return saved;
}

// Any header, and the address itself, may be a secret.
const saving = { input: webhookSchema, unrecorded: ['headers', 'url'], handle: save };

export const webhookRoutes = [
  route({
    method: 'GET',
    path: '/webhooks',
    permission: 'admin::webhooks.read',
    async handle({ strapi, caller }) {
      const outbox = strapi.service<Outbox>('plugin::webhooks.outbox');
      // Paths and headers often hold secrets, so an admin who may not change webhooks gets neither.
      const showsSecrets = caller.ability.can('admin::webhooks.update', 'all');
      const webhooks = (await store(strapi).findWebhooks()).map(async (webhook) => ({
        ...webhook,
        ...(await outbox.backlog(webhook.id)),
        ...(!showsSecrets && { url: new URL(webhook.url).origin, headers: {} }),
      }));
      return { webhooks: await Promise.all(webhooks), events: [...store(strapi).allowedEvents.values()] };
    },
  }),
  route({
    method: 'POST',
    path: '/webhooks',
    permission: 'admin::webhooks.create',
    audit: 'webhook.create',
    ...saving,
  }),
  route({
    method: 'PUT',
    path: '/webhooks/:id',
    permission: 'admin::webhooks.update',
    audit: 'webhook.update',
    ...saving,
  }),
  route({
    method: 'DELETE',
    path: '/webhooks/:id',
    permission: 'admin::webhooks.delete',
    audit: 'webhook.delete',
    handle: async ({ strapi, params, addAuditDetail }) =>
      addAuditDetail({ name: (await store(strapi).deleteWebhook(params.id!))?.name }),
  }),
];
