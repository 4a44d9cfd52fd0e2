import type { Core } from 'mortise-cms/internal';
import { Leases } from './leases.ts';
import { migrations } from './tables.ts';

export type { Lease, LeaseTarget, Leases } from './leases.ts';

export const leases: Core.PluginDefinition = {
  services: { leases: ({ strapi }) => new Leases(strapi) },

  async register({ strapi }) {
    await strapi.db.migrate('leases', migrations);
    const service = strapi.service<Leases>('plugin::leases.leases');
    strapi.content.onChange(({ model, documentId }) => service.assertFree({ uid: model.uid, documentId }));
    strapi.content.onErase(({ model, documentId }) => ({
      erase: () =>
        strapi.db.queue('delete from mortise_leases where type = ? and document_id = ?', [model.uid, documentId]),
    }));
    strapi.content.beforeLinkPublish(async (owner) =>
      (await service.isHeld(owner)) ? 'Someone else is editing it. Try again once it is closed.' : undefined,
    );
  },
};
