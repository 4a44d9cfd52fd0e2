// Finds a phrase in the drafts of a type, as the caller reads them, and replaces it with ordinary updates.
import { allowsPath, populateEverything, remember, type Content } from 'mortise-cms/internal';
import { toPointer } from '../../../../shared/paths.ts';
import { readInHalves } from '../../../../shared/read-in-halves.ts';
import type { GuardedType } from '../guarded-type.ts';
import { planUpdate } from '../writes.ts';
import type { Phrase } from './phrase.ts';
import { holdsText, valuesWith, type TextValue } from './values.ts';

export interface TextSearch {
  phrase: Phrase;
  locale: string | undefined;
  /** Each entry is a documentId, or a documentId, a colon and a path. */
  except: ReadonlySet<string>;
  /** The matches will be replaced, so those that the caller may not change are skipped. */
  isReplacing: boolean;
}

export interface DocumentMatches {
  documentId: string;
  /** The default locale comes first, and a shared field is listed in only one locale. */
  locales: { locale: string | undefined; values: TextValue[] }[];
}

function readTexts(type: GuardedType, documentIds: string[], locale: string = '*'): Promise<Content.Document[]> {
  const view = type.view();
  const scalars = view.visibleFields().filter((field) => field.kind === 'scalar' && holdsText(field));
  const fields = [type.model.localized ? 'locale' : 'documentId', ...scalars.map(({ name }) => name)];
  const populate = populateEverything(view, () => false);
  return readInHalves(documentIds, (some) =>
    type.documents.findMany({ filters: { documentId: { $in: some } }, locale, fields, populate, sort: 'id' }),
  );
}

async function matchesIn(type: GuardedType, documentIds: string[], search: TextSearch): Promise<DocumentMatches[]> {
  const { phrase, except, isReplacing } = search;
  const { default: usual } = await type.strapi.content.locales();
  const { grants } = type.access('update');
  const mayChange = (locale: string, { fields }: TextValue): boolean =>
    grants.some(({ locales, mask }) => (locales?.includes(locale) ?? true) && allowsPath(mask, fields));
  const found = new Map<string, { locale: string; value: TextValue }[]>();
  for (const document of await readTexts(type, documentIds, search.locale))
    for (const value of valuesWith(phrase, type.model, document))
      remember(found, document.documentId, () => []).push({ locale: (document.locale as string | null) ?? '', value });

  return documentIds.flatMap((documentId) => {
    const all = found.get(documentId)?.sort((a, b) => Number(b.locale === usual) - Number(a.locale === usual));
    if (!all) return [];
    const sharedIn = new Map<string, string>();
    for (const { locale, value } of [...all.filter((one) => mayChange(one.locale, one.value)), ...all])
      if (value.fields[0]!.shared) remember(sharedIn, value.path.join('.'), () => locale);
    const byLocale = new Map<string, TextValue[]>();
    for (const { locale, value } of all) {
      const path = value.path.join('.');
      if ((sharedIn.get(path) ?? locale) !== locale) continue;
      const isExcepted = except.has(documentId) || except.has(`${documentId}:${path}`);
      const reason = isExcepted ? 'except' : isReplacing && !mayChange(locale, value) ? 'no permission' : undefined;
      for (const match of value.matches) match.skipped ??= reason;
      remember(byLocale, locale, () => []).push(value);
    }
    return { documentId, locales: [...byLocale].map(([locale, values]) => ({ locale: locale || undefined, values })) };
  });
}

/** Yields the matches of one range of documents after another, with the last documentId of that range. */
export async function* findPhrase(
  type: GuardedType,
  search: TextSearch,
  options: { after?: string; signal: AbortSignal },
): AsyncGenerator<{ found: DocumentMatches[]; last: string }> {
  for await (const ids of type.strapi.content.documentIds(type.model.uid, options, type.guard))
    yield { found: await matchesIn(type, ids, search), last: ids.at(-1)! };
}

export const countMatches = ({ locales }: DocumentMatches, skipped: boolean): number =>
  locales.flatMap(({ values }) => values.flatMap(({ matches }) => matches)).filter((one) => !one.skipped !== skipped)
    .length;

/** Replaces the phrase in all locales of a document, and gives how often. It must run in a transaction. */
export async function replacePhrase(type: GuardedType, documentId: string, search: TextSearch): Promise<number> {
  await type.documents.lock({ documentId });
  const [found] = await matchesIn(type, [documentId], search);
  if (!found) return 0;
  await type.strapi.content.translations.keepingOutdated(type.model.uid, documentId, async () => {
    for (const { locale, values } of found.locales) {
      const patch = values
        .filter(({ matches }) => matches.some(({ skipped }) => !skipped))
        .map((value) => ({ op: 'replace' as const, path: toPointer(value.path), value: value.replaced() }));
      if (patch.length > 0) await (await planUpdate(type, { documentId, locale, patch, fields: ['id'] })).run();
    }
  });
  return countMatches(found, false);
}
