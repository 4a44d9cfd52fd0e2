// Text is split here and not by the databases, so that both match the same words in every script.

/** These scripts put no space between words, or join particles to them, so they are matched by pairs of characters. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{Script=${script}}`)
  .join('');
const UNSPACED_LETTER = `[[\\p{L}\\p{M}\\p{N}]&&[${UNSPACED}ー]]`;
const LETTER = `[[\\p{L}\\p{M}\\p{N}]--[${UNSPACED}ー]]`;
const RUNS = new RegExp(`(${LETTER}+)(\\*?)|(${UNSPACED_LETTER}+)`, 'gv');
const WORD_HERE = new RegExp(`(?<!${LETTER})${LETTER}+`, 'yv');

/** Matching ignores accents, Hebrew and Arabic vowel signs, soft hyphens, joiners and variation selectors. */
const IGNORED =
  /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670\ufe00-\ufe0f]|\u0640|\u00ad|\u200c|\u200d/g;
const SPELLINGS: Record<string, string> = { ς: 'σ', ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i' };
const LONGEST_WORD = 60;

export const MOST_TERMS = 32;

export interface Term {
  text: string;
  kind: 'word' | 'prefix' | 'characters';
}

/** Removes differences of case, accent and width. */
export function fold(text: string): string {
  if (!/[\u0080-\uffff]/.test(text)) return text.toLowerCase();
  const bare = text.normalize('NFKD').toLowerCase().replace(IGNORED, '');
  return bare.replace(/[ςßæœøłđı]/g, (letter) => SPELLINGS[letter] ?? letter).normalize('NFC');
}

/** A final s or es is dropped, which makes most plurals of English, French and Spanish meet their singular. */
function stem(word: string): string {
  if (word.length > LONGEST_WORD) return word.slice(0, LONGEST_WORD).replace(/[\ud800-\udbff]$/, '');
  const last = word.at(-1);
  return last === 's' || last === 'e' ? word.replace(/(?<=..x|.[cs]h|.ss)es?$|(?<=..[^s])s$/, '') : word;
}

const pairsOf = (characters: string[]): string[] => characters.slice(1).map((next, at) => characters[at] + next);

/** Lists every word that the folded text can be found by, repeats included. */
export function wordsOf(folded: string): string[] {
  // For plain ASCII, this pattern gives the same result several times faster.
  if (!/[\u0080-\uffff]/.test(folded)) return (folded.match(/[a-z0-9]+/g) ?? []).map(stem);
  const words: string[] = [];
  for (const [run, word] of folded.matchAll(RUNS))
    if (word) words.push(stem(word));
    else {
      const characters = Array.from(run);
      for (const part of characters.concat(pairsOf(characters))) words.push(part);
    }
  return words;
}

export function termsOf(query: string): Term[] {
  const terms = [...fold(query).matchAll(RUNS)].flatMap(([run, word, star]): Term[] => {
    if (word) return [{ text: stem(word), kind: star ? 'prefix' : 'word' }];
    const characters = Array.from(run);
    return (characters.length > 1 ? pairsOf(characters) : characters).map((text) => ({ text, kind: 'characters' }));
  });
  return [...new Map(terms.map((term) => [term.kind + term.text, term])).values()];
}

function matchesAt(folded: string, at: number, { text, kind }: Term): boolean {
  if (kind === 'characters') return true;
  WORD_HERE.lastIndex = at;
  const word = stem(WORD_HERE.exec(folded)?.[0] ?? '');
  return kind === 'prefix' ? word.startsWith(text) : word === text;
}

/** Finds the first 50 positions of the term in the folded text, which are enough for ranking. */
export function positionsOf(folded: string, term: Term): number[] {
  const positions: number[] = [];
  for (let at = folded.indexOf(term.text); at >= 0 && positions.length < 50; at = folded.indexOf(term.text, at + 1))
    if (matchesAt(folded, at, term)) positions.push(at);
  return positions;
}
