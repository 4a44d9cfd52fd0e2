import type { Core } from '../../../host/index.ts';
import type { FileRetention, FileStorage, Site, PendingUploads, WebhookStore } from '../../../transfer/index.ts';

interface LocalesService {
  setDefaultLocale(locale: { code: string }, options: { isSilent: boolean }): Promise<void>;
}

export function siteOf(strapi: Core.Strapi): Site {
  const upload = strapi.plugin('upload');
  const storage = upload.service<FileStorage>('storage');
  return {
    db: strapi.db,
    content: strapi.content,
    files: {
      providerName: storage.providerName,
      readsByName: 'readStream' in (Reflect.get(upload, 'provider') as object),
      read: (object) => storage.read(object),
      write: (object, bytes) => storage.write(object, bytes),
    },
    retention: upload.service<FileRetention>('retention'),
    pendingUploads: upload.service<PendingUploads>('pendingUploads'),
    setImport: upload.service<Site['setImport']>('setImport'),
    settings: {
      entries: () => strapi.store.entries(),
      // Without a type, the key is taken whole.
      set: (setting) => strapi.store.set({ ...setting, type: '' }),
    },
    webhooks: strapi.service<WebhookStore | undefined>('plugin::webhooks.store'),
    setDefaultLocale: (code) =>
      strapi.plugin('i18n').service<LocalesService>('locales').setDefaultLocale({ code }, { isSilent: true }),
    importAdmins: (source) => strapi.access.importFromStrapi(source),
  };
}
