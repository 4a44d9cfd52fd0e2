import { errors, z, type Core } from 'mortise-cms/internal';
import type { Webhook } from '../../webhooks/definition.ts';
import type { Outbox } from '../../webhooks/outbox.ts';
import type { WebhookStore } from '../../webhooks/store.ts';
import { route, type PanelRequest } from '../route.ts';
import { unlessStale, versionOf } from '../stale-saves.ts';

const store = (strapi: Core.Strapi): WebhookStore => strapi.service('plugin::webhooks.store');
const outbox = (strapi: Core.Strapi): Outbox => strapi.service('plugin::webhooks.outbox');

const PAGE_SIZE = 25;

function found<Value>(webhook: Value | null): Value {
  if (webhook) return webhook;
  throw new errors.NotFoundError('There is no such webhook.');
}

const webhookOf = async ({ strapi, params }: PanelRequest): Promise<Webhook> =>
  found(await store(strapi).findWebhook(params.id!));

const webhookSchema = z.object({
  name: z.string(),
  url: z.string(),
  headers: z.record(z.string(), z.string()),
  events: z.array(z.string()),
  isEnabled: z.boolean(),
});

async function save(request: PanelRequest<z.output<typeof webhookSchema>>): Promise<Webhook & { secret?: string }> {
  const { strapi, caller, params, input } = request;
  await strapi.access.assertReadsEverything(caller.user);
  if (!params.id) return store(strapi).createWebhook(input);
  return unlessStale(request, {
    read: () => webhookOf(request),
    write: async () => found(await store(strapi).updateWebhook(params.id!, input)),
  });
}

// Any header, and the address itself, may be a secret.
const saving = { input: webhookSchema, unrecorded: ['headers', 'url'], handle: save };

export const webhookRoutes = [
  route({
    method: 'GET',
    path: '/webhooks',
    permission: 'admin::webhooks.read',
    async handle({ strapi, caller }) {
      // Paths and headers often hold secrets, so an admin who may not change webhooks gets neither.
      const showsSecrets = caller.ability.can('admin::webhooks.update', 'all');
      const webhooks = (await store(strapi).findWebhooks()).map(async (webhook) => ({
        ...webhook,
        ...(await outbox(strapi).backlog(webhook.id)),
        version: showsSecrets ? versionOf(webhook) : undefined,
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
  route({
    method: 'POST',
    path: '/webhooks/:id/secret',
    permission: 'admin::webhooks.update',
    audit: 'webhook.renew-secret',
    async handle({ strapi, params, addAuditDetail }) {
      const { name, secret } = found(await store(strapi).renewSecret(params.id!));
      addAuditDetail({ name });
      return { secret };
    },
  }),
  route({
    method: 'POST',
    path: '/webhooks/:id/test',
    permission: 'admin::webhooks.update',
    audit: 'webhook.test',
    async handle(request) {
      const { id, name } = await webhookOf(request);
      request.addAuditDetail({ name });
      const job = await outbox(request.strapi).sendTest(id);
      return { error: job?.state === 'done' ? null : (job?.error ?? 'The test message has not been sent.') };
    },
  }),
  route({
    method: 'GET',
    path: '/webhooks/:id/deliveries',
    permission: 'admin::webhooks.read',
    input: z.object({ before: z.coerce.number().int().optional(), show: z.enum(['all', 'failures']).optional() }),
    async handle(request) {
      const { before, show } = request.input;
      const page = { before, limit: PAGE_SIZE + 1, hasError: show === 'failures' };
      const jobs = await outbox(request.strapi).log((await webhookOf(request)).id, page);
      const deliveries = jobs.slice(0, PAGE_SIZE).map(({ id, title, state, attempts, error, runAt, createdAt }) => ({
        id,
        event: title,
        state,
        attempts,
        error,
        runAt,
        createdAt,
      }));
      return { deliveries, next: jobs[PAGE_SIZE] && jobs[PAGE_SIZE - 1]!.id };
    },
  }),
  route({
    method: 'GET',
    path: '/webhooks/:id/deliveries/:deliveryId',
    permission: 'admin::webhooks.update',
    async handle({ strapi, caller, params }) {
      // A message may hold any content.
      await strapi.access.assertReadsEverything(caller.user);
      return (await outbox(strapi).find(params.id!, params.deliveryId!)).input;
    },
  }),
  route({
    method: 'POST',
    path: '/webhooks/:id/deliveries/:deliveryId/send',
    permission: 'admin::webhooks.update',
    audit: 'webhook.send-again',
    async handle(request) {
      const { id, name, isEnabled } = await webhookOf(request);
      request.addAuditDetail({ name });
      if (!isEnabled) throw new errors.ConflictError('This webhook is off. Turn it on to send its messages.');
      await outbox(request.strapi).sendAgain(id, request.params.deliveryId!);
    },
  }),
];
