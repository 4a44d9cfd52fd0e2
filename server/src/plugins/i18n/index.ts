import type { ContentTypeSchema, Core } from 'mortise-cms/internal';
import { localeSchema, localesService, type LocalesService } from './locales.ts';

export type { LocalesService };

const isLocalized = (schema: ContentTypeSchema | undefined): boolean => schema?.pluginOptions?.i18n?.localized === true;

export const i18n: Core.PluginDefinition = {
  contentTypes: { locale: { schema: localeSchema } },
  services: { locales: localesService, 'content-types': { isLocalizedContentType: isLocalized } },

  register({ strapi }) {
    for (const schema of Object.values(strapi.contentTypes)) {
      const common = { writable: true, private: !isLocalized(schema), configurable: false, visible: false };
      schema.attributes.locale = { ...common, type: 'string' };
      schema.attributes.localizations = {
        ...common,
        type: 'relation',
        relation: 'oneToMany',
        target: schema.uid,
        writable: false,
      };
    }
    strapi.content.locales = strapi.plugin('i18n').service<LocalesService>('locales').current;
  },

  bootstrap: ({ strapi }) => strapi.plugin('i18n').service<LocalesService>('locales').initDefaultLocale(),
};
