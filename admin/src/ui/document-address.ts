interface Address {
  uid: string;
  documentId?: string;
  locale?: string | null;
}

/** Gives the address of a document's editor. Files, folders, locales and admins have none. */
export function documentAddress({ uid, documentId, locale }: Address, changeSet?: string): string | undefined {
  if (!documentId || /^(plugin::(upload|i18n)\.|admin::)/.test(uid)) return undefined;
  const query = String(new URLSearchParams({ ...(locale && { locale }), ...(changeSet && { changeSet }) }));
  return `/content/${uid}/${documentId}${query && `?${query}`}`;
}
