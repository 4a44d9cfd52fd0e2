import { errors, suggest, type Content, type McpCallContext } from 'mortise-cms/internal';
import { HOW_TO_ADD_LOCALE } from '../../../shared/locales.ts';
import { bytesOf } from '../../../shared/result-size.ts';
import type { GuardedType } from './guarded-type.ts';
import { sitePage, typesToSearch, type DocumentRows, type PageArgs, type SitePage } from './site-pages.ts';

const LONGEST_TEXT = 1500;
const CHANGES_BYTES = 10_000;

export interface TranslationArgs extends PageArgs {
  type?: string;
  locale?: string;
  state?: 'missing' | 'outdated';
}

/** Checks a locale that narrows a search of several types. "*" is the same as none. */
export async function localeAmong(
  types: readonly GuardedType[],
  given: string | undefined,
): Promise<string | undefined> {
  if (given === undefined || given === '*') return undefined;
  const codes = [...new Set((await Promise.all(types.map((type) => type.locales(['read'])))).flat())];
  if (codes.includes(given)) return given;
  throw new errors.ValidationError(
    `The locale "${given.slice(0, 40)}" is not one that you can read. ${suggest(given, codes)} ${HOW_TO_ADD_LOCALE}`,
  );
}

/** Of two long texts, it keeps the lines from the first change to the last. */
function aroundChange({ path, before, after }: Content.Difference): Content.Difference {
  if (typeof before !== 'string' || typeof after !== 'string' || before.length + after.length < LONGEST_TEXT)
    return { path, before, after };
  const [old, now] = [before, after].map((text) => text.split(/(?<=\n|[.!?] )/)) as [string[], string[]];
  let [start, end] = [0, 0];
  while (start < old.length && old[start] === now[start]) start++;
  while (start + end < Math.min(old.length, now.length) && old.at(-1 - end) === now.at(-1 - end)) end++;
  const cut = (parts: string[]): string =>
    `${start ? '…' : ''}${parts.slice(start, parts.length - end).join('')}${end ? '…' : ''}`;
  return { path, before: cut(old), after: cut(now) };
}

function withinRoom(changes: readonly Content.Difference[]): object[] {
  let room = CHANGES_BYTES;
  return changes.map(aroundChange).map((change) => {
    if (bytesOf(change) > room) return { path: change.path, note: 'Too long to show. Read this field of the source.' };
    room -= bytesOf(change);
    return change;
  });
}

export async function listTranslations(
  call: McpCallContext,
  args: TranslationArgs,
): Promise<SitePage & { note?: string }> {
  const types = typesToSearch(call, args.type).filter(({ model }) => model.localized);
  if (types.length === 0) return { results: [], note: 'Nothing here has locales.' };
  const only = await localeAmong(types, args.locale);
  const isWanted = (state: string, locale: string): boolean =>
    (args.state ?? state) === state && (only ?? locale) === locale;
  return sitePage(call, types, args, async function* ({ model, guard }, options): AsyncGenerator<DocumentRows> {
    for await (const state of call.strapi.content.translations.unfinished(model.uid, options, guard)) {
      const missing = state.missing.filter((locale) => isWanted('missing', locale));
      const outdated = state.outdated
        .filter(({ locale }) => isWanted('outdated', locale))
        .map(({ locale, changes }) => ({ locale, changes: withinRoom(changes) }));
      const rows = [
        ...(missing.length > 0 ? [{ missing }] : []),
        ...outdated.map(({ locale, changes }) => ({ outdated: locale, changes })),
      ];
      if (rows.length > 0)
        yield { documentId: state.documentId, rows: rows.map((row) => ({ locale: state.sourceLocale, ...row })) };
    }
  }).then(({ results, nextCursor }) => ({
    results: results.map(({ locale, ...row }) => ({ ...row, sourceLocale: locale })),
    nextCursor,
  }));
}
