import { errors, z, type Core } from 'mortise-cms/internal';
import type { LocalesService } from '../../i18n/index.ts';
import { route } from '../route.ts';
import { unlessStale, withVersion } from '../stale-saves.ts';

const locales = (strapi: Core.Strapi): LocalesService => strapi.plugin('i18n').service('locales');

// oxlint-disable-next-line typescript/explicit-function-return-type -- The panel infers its types from this.
const listed = async (strapi: Core.Strapi) => locales(strapi).setIsDefault(await locales(strapi).find());

function found<Locale>(locale: Locale | null): Locale {
  if (!locale) throw new errors.NotFoundError('There is no such locale.');
  return locale;
}

export const localeRoutes = [
  route({
    method: 'GET',
    path: '/locales',
    permission: 'plugin::i18n.locale.read',
    handle: async ({ strapi }) => (await listed(strapi)).map(withVersion),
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
    handle(request) {
      const { strapi, params, input } = request;
      const id = Number(params.id);
      return unlessStale(request, {
        read: async () => (await listed(strapi)).find((locale) => locale.id === id),
        async write() {
          const locale = found(await locales(strapi).update({ id }, { name: input.name }));
          if (input.isDefault) await locales(strapi).setDefaultLocale({ code: locale.code as string });
        },
      });
    },
  }),
  route({
    method: 'DELETE',
    path: '/locales/:id(\\d{1,15})',
    permission: 'plugin::i18n.locale.delete',
    audit: 'locale.delete',
    handle: async ({ strapi, params }) => found(await locales(strapi).delete({ id: Number(params.id) })),
  }),
];
