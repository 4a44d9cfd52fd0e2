import { createHash } from 'node:crypto';
import type { Content } from 'mortise-cms/internal';
import { textsOf, TITLE_SLOT, type SearchedType } from './fields.ts';
import { fold, wordsOf, type Term } from './words.ts';

// A word is filed under its field's slot, so a query can name exactly the fields that its caller may read.

/** Raise it when text is split or filed differently. Every index is then built again. */
const FORMAT = 1;
/** A PostgreSQL tsvector holds 1 MB. */
const MOST_BYTES = 900_000;

/** A word that one field has this often is filed a second time, so that a common word still finds the best documents. */
export const REPEATS = 3;
/** Stands for every word, in a document that has too many to file. */
export const ANY_WORD = '__any';

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

export const typeToken = (uid: string, locale: string = ''): string => `__type${digest(`${uid} ${locale}`)}`;
export const titleToken = (title: string): string => `__title${digest(wordsOf(fold(title)).join(' '))}`;
const wordToken = (slot: string, word: string, repeated: boolean): string => (repeated ? '_' : '') + slot + word;

export const signatureOf = ({ model, slots, fields }: SearchedType): string =>
  digest(JSON.stringify([FORMAT, model.uid, model.rewrites, [...slots], fields.map(({ column }) => column)]));

/** The tokens of a row, separated by spaces. */
export function tokensOf({ model, slots }: SearchedType, row: Content.Values): string {
  const marks = new Set([typeToken(model.uid), typeToken(model.uid, row.locale as string)]);
  const counts = new Map<string, number>();
  for (const { path, text } of textsOf(model, row)) {
    const slot = slots.get(path) as string;
    if (slot === TITLE_SLOT) marks.add(titleToken(text));
    for (const word of wordsOf(fold(text))) {
      const token = wordToken(slot, word, false);
      const count = (counts.get(token) ?? 0) + 1;
      counts.set(token, count);
      if (count === REPEATS) marks.add(wordToken(slot, word, true));
    }
  }
  const tokens = [...marks, ...counts.keys()].join(' ');
  if (Buffer.byteLength(tokens) < MOST_BYTES) return tokens;
  return [ANY_WORD, typeToken(model.uid), typeToken(model.uid, row.locale as string)].join(' ');
}

/** A condition on the tokens of a row. */
export type Match = { token: string; prefix?: boolean } | { all: Match[] } | { any: Match[] };

export const allTermsIn = (slots: readonly string[], terms: readonly Term[], repeated: boolean): Match => ({
  all: terms.map(({ text, kind }) => ({
    any: slots.map((slot) => ({ token: wordToken(slot, text, repeated), prefix: kind === 'prefix' })),
  })),
});
