import { hash } from 'node:crypto';
import { remember, type Content } from 'mortise-cms/internal';
import { textsOf, TITLE_SLOT, type SearchedType } from './fields.ts';
import { fold, wordsOf, type Term } from './words.ts';

// Each word is prefixed with its field's slot, so that a query can name exactly the fields that its caller may read.

/** Raise this when text is tokenized differently. Every index is then built again. */
const FORMAT = 1;
/** A PostgreSQL tsvector holds 1 MB. */
const MOST_BYTES = 900_000;

/** A word that one field has this often gets a second token, so that a common word still finds the best documents. */
export const REPEATS = 3;
/** This token matches every word. A document gets it when it has too many words to index. */
export const ANY_WORD = '__any';

const digest = (text: string): string => hash('sha256', text).slice(0, 16);

export const typeToken = (uid: string, locale: string = ''): string => `__type${digest(`${uid} ${locale}`)}`;
export const titleToken = (title: string): string => `__title${digest(wordsOf(fold(title)).join(' '))}`;
const wordToken = (slot: string, word: string, repeated: boolean): string => (repeated ? '_' : '') + slot + word;

export const signatureOf = ({ model, slots, fields }: SearchedType): string =>
  digest(JSON.stringify([FORMAT, model.uid, model.rewrites, [...slots], fields.map(({ column }) => column)]));

const PIECE_LENGTH = 20_000;
/** This cuts a long text into pieces, and never inside a word. */
const PIECES = new RegExp(`[^]{1,${PIECE_LENGTH}}[^\\s。，、]*`, 'g');

/** Gives the tokens of a row, separated by spaces. It awaits `pause` after each piece's worth of text. */
export async function tokensOf(
  { model, slots }: SearchedType,
  row: Content.Values,
  pause: () => Promise<void> | undefined,
): Promise<string> {
  const typeTokens = [typeToken(model.uid), typeToken(model.uid, row.locale as string)];
  const extraTokens = new Set(typeTokens);
  const wordTokens: string[] = [];
  const countsBySlot = new Map<string, Map<string, number>>();
  let sincePause = 0;
  for (const { path, text } of textsOf(model, row)) {
    const slot = slots.get(path) as string;
    const counts = remember(countsBySlot, slot, () => new Map());
    if (slot === TITLE_SLOT) extraTokens.add(titleToken(text));
    for (const piece of text.match(PIECES) ?? []) {
      for (const word of wordsOf(fold(piece))) {
        const count = (counts.get(word) ?? 0) + 1;
        counts.set(word, count);
        if (count === 1) wordTokens.push(wordToken(slot, word, false));
        if (count === REPEATS) extraTokens.add(wordToken(slot, word, true));
      }
      if ((sincePause += piece.length) < PIECE_LENGTH) continue;
      sincePause = 0;
      await pause();
    }
  }
  await pause();
  const tokens = [...extraTokens, ...wordTokens].join(' ');
  return Buffer.byteLength(tokens) < MOST_BYTES ? tokens : [ANY_WORD, ...typeTokens].join(' ');
}

/** A match is a condition on the tokens of a row. */
export type Match = { token: string; prefix?: boolean } | { all: Match[] } | { any: Match[] };

export const allTermsIn = (slots: readonly string[], terms: readonly Term[], repeated: boolean): Match => ({
  all: terms.map(({ text, kind }) => ({
    any: slots.map((slot) => ({ token: wordToken(slot, text, repeated), prefix: kind === 'prefix' })),
  })),
});
