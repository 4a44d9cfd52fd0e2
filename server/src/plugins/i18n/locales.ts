import { env, errors, suggest, type Content, type Core } from 'mortise-cms/internal';

const UID = 'plugin::i18n.locale';
const CODE = '^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8}){0,4}$';

export const localeSchema = {
  collectionName: 'i18n_locale',
  info: { singularName: 'locale', pluralName: 'locales', displayName: 'Locale' },
  pluginOptions: { 'content-manager': { visible: false } },
  attributes: {
    name: { type: 'string', maxLength: 50 },
    code: { type: 'string', required: true, unique: true, regex: CODE },
  },
};

type Locale = Content.Document;
type Where = Content.Filters;
type DefaultListener = (formerCode: string) => Promise<void>;

export interface LocalesService {
  /** Gives the codes and the default, from a cache that every node drops when they change. */
  current: () => Promise<Content.Locales>;
  find(where?: Where): Promise<Locale[]>;
  findById(id: number): Promise<Locale | null>;
  findByCode(code: string): Promise<Locale | null>;
  count(where?: Where): Promise<number>;
  create(locale: { code: string; name?: string }): Promise<Locale>;
  update(where: Where, changes: { name?: string }): Promise<Locale | null>;
  delete(locale: { id: number }): Promise<Locale | null>;
  getDefaultLocale(): Promise<string>;
  /** An import passes `isSilent`, since what it brings already fits the new default. */
  setDefaultLocale(locale: { code: string }, options?: { isSilent?: boolean }): Promise<void>;
  /** The listener runs in the transaction that has changed the default, and gets the former one. */
  onDefaultChange(listener: DefaultListener): void;
  setIsDefault<Given extends Locale | Locale[] | null>(locales: Given): Promise<Given>;
  initDefaultLocale(): Promise<void>;
}

export function localesService({ strapi }: { strapi: Core.Strapi }): LocalesService {
  const rows = (): Content.EntityQuery => strapi.db.query(UID);
  const setting = strapi.store({ type: 'plugin', name: 'i18n', key: 'default_locale' });
  const firstCode = env('STRAPI_PLUGIN_I18N_INIT_LOCALE_CODE', 'en');
  async function load(): Promise<Content.Locales> {
    const codes = (await rows().findMany({ select: 'code' })).map(({ code }) => code as string);
    return { default: (await setting.get<string>()) ?? firstCode, codes: codes.length > 0 ? codes : [firstCode] };
  }
  const cache = strapi.db.cache('locales', load);
  strapi.content.unstagedTypes.add(UID);
  strapi.content.onChange(({ model }) => (model.uid === UID ? cache.invalidate() : undefined));

  /** Changes take turns on every node, and check what is stored, since the cache may be a moment behind. */
  const change = <Result>(work: () => Promise<Result>): Promise<Result> =>
    strapi.db.transaction(() => {
      strapi.db.lock('i18n:locales');
      return work();
    });

  async function refuseIfInUse(code: string): Promise<void> {
    if (code === (await load()).default)
      throw new errors.ValidationError(`"${code}" is the default locale. Make another the default first.`);
    const { changeSets } = strapi.content;
    const sets = await changeSets.list({ states: ['open', 'submitted', 'scheduled'], limit: Number.MAX_SAFE_INTEGER });
    for (const setId of [null, ...sets.map(({ id }) => id)])
      for (const { uid, localized } of strapi.content.contentTypes()) {
        const find = (): Promise<unknown> => strapi.db.query(uid).findOne({ where: { locale: code }, select: 'id' });
        if (localized && (await changeSets.run(setId, find)))
          throw new errors.ValidationError(
            `${uid} has documents in the locale "${code}"${setId ? `, in change set ${setId}` : ''}. Delete them first.`,
          );
      }
  }

  const defaultListeners: DefaultListener[] = [];
  const service: LocalesService = {
    current: () => cache.get(),
    find: (where) => rows().findMany({ where }),
    findById: (id) => rows().findOne({ where: { id } }),
    findByCode: (code) => rows().findOne({ where: { code } }),
    count: (where) => rows().count({ where }),
    create: ({ code, name = code }) =>
      change(async () => {
        // Language tags have no letter case, and neither have the paths that they prefix.
        const [same] = await service.find({ code: { $eqi: code ?? '' } });
        if (same) throw new errors.ValidationError(`The locale ${same.code as string} exists already.`);
        return strapi.documents(UID).create({ data: { code, name } });
      }),
    update: (where, { name }) => rows().update({ where, data: { name } }),
    delete: ({ id }) =>
      change(async () => {
        const locale = await service.findById(id);
        if (locale) await refuseIfInUse(locale.code as string);
        return locale && rows().delete({ where: { id } });
      }),
    getDefaultLocale: async () => (await cache.get()).default,
    setDefaultLocale: ({ code }, { isSilent } = {}) =>
      change(async () => {
        const { codes, default: former } = await load();
        if (!codes.includes(code))
          throw new errors.ValidationError(`There is no locale "${code}". ${suggest(code, codes)}`);
        await setting.set({ value: code });
        await cache.invalidate();
        if (code !== former && !isSilent) for (const listener of defaultListeners) await listener(former);
      }),
    onDefaultChange: (listener) => void defaultListeners.push(listener),
    async setIsDefault<Given extends Locale | Locale[] | null>(locales: Given) {
      const defaultCode = await service.getDefaultLocale();
      const mark = (locale: Locale): Locale => ({ ...locale, isDefault: locale.code === defaultCode });
      return (Array.isArray(locales) ? locales.map(mark) : locales && mark(locales)) as Given;
    },
    async initDefaultLocale() {
      if ((await service.count()) > 0) return;
      await change(async () => {
        if ((await service.count()) > 0) return;
        const language = new Intl.DisplayNames('en', { type: 'language' }).of(firstCode) ?? firstCode;
        await service.create({ code: firstCode, name: `${language} (${firstCode})` });
        await service.setDefaultLocale({ code: firstCode });
      });
    },
  };
  return service;
}
