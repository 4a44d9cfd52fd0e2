import type { Core } from 'mortise-cms/internal';
import { emailDelivery, emailPlugin } from '../../shared/email.ts';
import { applyDefaults, checkConfig } from './config.ts';
import { emailController } from './controller.ts';
import { findProvider, loadProvider, NOT_CONFIGURED } from './providers.ts';
import { emailService } from './service.ts';

export const email: Core.PluginDefinition = {
  config: { validator: checkConfig },
  services: { email: emailService },
  controllers: { email: emailController },
  // Apps add to and change these in place.
  get routes(): Record<string, Core.RouterConfig> {
    return { 'content-api': { type: 'content-api', routes: [{ method: 'POST', path: '/', handler: 'email.send' }] } };
  },

  register: ({ strapi }) => applyDefaults(strapi),

  // `mortise check` runs no bootstrap, and must still report a missing package.
  afterRegister: ({ strapi }) => findProvider(strapi),

  async bootstrap({ strapi }) {
    emailPlugin(strapi).provider = await loadProvider(strapi);
    // The check waits for the app's bootstrap, which may set a provider of its own.
    strapi.eventHub.once('server.listening', () => {
      if (emailDelivery(strapi) === 'refused') strapi.log.warn(NOT_CONFIGURED);
    });
  },

  destroy: ({ strapi }) => emailPlugin(strapi).provider?.close?.(),
};
