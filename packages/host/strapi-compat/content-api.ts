import type { Route } from '../../kernel/index.ts';
import { createFactories, type ContentApi, type Factories } from '../../rest/index.ts';
import type { Strapi } from '../strapi.ts';
import { sanitizers, visitors } from './utils/sanitizers.ts';

export const factories: Factories<Strapi> = createFactories(() => globalThis.strapi);

/** `sanitize.contentAPI` is the spelling that Strapi 4 had. */
export const sanitize = {
  sanitizers,
  visitors,
  get contentAPI(): ContentApi['sanitize'] {
    return strapi.contentAPI.sanitize;
  },
  createAPISanitizers: (): ContentApi['sanitize'] => strapi.contentAPI.sanitize,
};

export const validate = {
  get contentAPI(): ContentApi['validate'] {
    return strapi.contentAPI.validate;
  },
  createAPIValidators: (): ContentApi['validate'] => strapi.contentAPI.validate,
};

export function localesRoute(strapi: Strapi): Route {
  return {
    method: 'GET',
    path: '/i18n/locales',
    config: { auth: { scope: ['plugin::i18n.locales.listLocales'] } },
    async handler() {
      const locales = strapi.plugin('i18n').service('locales');
      const schema = strapi.contentType('plugin::i18n.locale');
      return locales.setIsDefault(await strapi.contentAPI.sanitize.output(await locales.find(), schema));
    },
  };
}
