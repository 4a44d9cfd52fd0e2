import { inChangeSet } from '../api/change-set.ts';

interface Address {
  uid: string;
  documentId?: string;
  locale?: string | null;
  changeSet?: number;
}

/** Gives the address of a document's editor. Files, folders, locales and admins have none. */
export function documentAddress({ uid, documentId, locale, changeSet }: Address): string | undefined {
  if (!documentId || /^(plugin::(upload|i18n)\.|admin::)/.test(uid)) return undefined;
  return inChangeSet(
    `/content/${uid}/${documentId}${locale ? `?locale=${encodeURIComponent(locale)}` : ''}`,
    changeSet,
  );
}
