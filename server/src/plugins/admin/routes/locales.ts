import { errors, z, type Core } from 'mortise-cms/internal';
import type { LocalesService } from '../../i18n/index.ts';
import { route } from '../route.ts';

const locales = (strapi: Core.Strapi): LocalesService => strapi.plugin('i18n').service('locales');

function found<Locale>(locale: Locale | null): Locale {
  if (!locale) throw new errors.NotFoundError('There is no such locale.');
  return locale;
}

export const localeRoutes = [
  route({
    method: 'GET',
    path: '/locales',
    permission: 'plugin::i18n.locale.read',
    handle: async ({ strapi }) => locales(strapi).setIsDefault(await locales(strapi).find()),
  }),
  route({
    method: 'POST',
    path: '/locales',
    permission: 'plugin::i18n.locale.create',
    audit: 'locale.create',
    input: z.object({ code: z.string().trim(), name: z.string().trim().min(1) }),
    handle: ({ strapi, input }) => locales(strapi).create(input),
  }),
  route({
    method: 'PUT',
    path: '/locales/:id(\\d{1,15})',
    permission: 'plugin::i18n.locale.update',
    audit: 'locale.update',
    input: z.object({ name: z.string().trim().min(1).max(50), isDefault: z.boolean() }),
    handle: ({ strapi, params, input: { name, isDefault } }) =>
      strapi.db.transaction(async () => {
        const locale = found(await locales(strapi).update({ id: Number(params.id) }, { name }));
        if (isDefault) await locales(strapi).setDefaultLocale({ code: locale.code as string });
      }),
  }),
  route({
    method: 'DELETE',
    path: '/locales/:id(\\d{1,15})',
    permission: 'plugin::i18n.locale.delete',
    audit: 'locale.delete',
    handle: async ({ strapi, params }) => found(await locales(strapi).delete({ id: Number(params.id) })),
  }),
];
