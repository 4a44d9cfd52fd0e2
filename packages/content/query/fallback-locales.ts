import { errors } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import type { LocalizationsField } from '../schema/model.ts';
import { parseLocales } from './parse-query.ts';
import { decodeNames } from './spellings.ts';
import { allOf, anyOf, fieldIs, type Condition } from './tree.ts';

const LONGEST_CHAIN = 10;

/** Keeps one row of each document: that of the first locale in the chain in which the caller may read it. */
export function firstLocaleOf(access: Access, asked: string[] | undefined, fallbackLocale: unknown): Condition {
  const { model } = access;
  const fallbacks = parseLocales(decodeNames(fallbackLocale, 'fallbackLocale'), '');
  if (asked?.length !== 1 || !fallbacks || fallbacks.length > LONGEST_CHAIN)
    throw new errors.ValidationError(
      `Invalid fallbackLocale. Give one code as locale, and at most ${LONGEST_CHAIN} codes to fall back on.`,
    );
  const chain = [...new Set([...asked, ...fallbacks])];
  const field = model.fields.get('localizations') as LocalizationsField;
  const lacks = (locales: string[]): Condition => ({
    type: 'not',
    term: { type: 'some', field, term: fieldIs(model, 'locale', locales), visible: access.where, orNone: false },
  });
  return anyOf(
    chain.map((locale, rank) =>
      allOf([fieldIs(model, 'locale', locale), ...(rank > 0 ? [lacks(chain.slice(0, rank))] : [])]),
    ),
  );
}
