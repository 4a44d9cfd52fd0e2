// How text is compared without case, and how it is sorted. The rules are spelled out here, because SQLite has no
// collation that knows Unicode, and PostgreSQL's differ with its version. Indexes store their results, so a change to
// the sort rules needs a step in text-migrations.ts that rebuilds those indexes.

export type Replacements = readonly (readonly [from: string, to: string])[];

const ASCII = /^\p{ASCII}*$/u;

/** Separates the parts of a sort key. It sorts before any character, so a word comes before its extensions. */
const SEPARATOR = '\u0001';

/** How many characters of a text's letters an index holds. */
export const PREFIX_LENGTH = 128;

/** Follows a letter to make a new letter that comes directly after it in the alphabet. */
const NEXT = '\u{10ffff}';

/** What changing case leaves apart: the small form of "ẞ", the final sigma, and the dot that "İ" leaves behind. */
export const CASE_VARIANTS: Replacements = [
  ['ß', 'ss'],
  ['ς', 'σ'],
  ['i\u0307', 'i'],
];

/** The Cyrillic short i is a letter of its own, although Unicode decomposes it as if it had an accent. */
export const SHORT_I: Replacements = ['й', 'Й', 'и\u0306', 'И\u0306'].map((form) => [form, `и${NEXT}${NEXT}`]);

/** Where dictionaries file the letters and punctuation that Unicode does not decompose. */
export const SPELLINGS: Replacements = Object.entries({
  ss: 'ß',
  ae: 'æ',
  oe: 'œ',
  th: 'þ',
  d: 'đð',
  e: 'ə',
  h: 'ħ',
  l: 'ł',
  n: 'ŋ',
  o: 'ø',
  t: 'ŧ',
  г: 'ґ',
  [`д${NEXT}`]: 'ђ',
  [`е${NEXT}`]: 'є',
  [`з${NEXT}`]: 'ѕ',
  [`и${NEXT}`]: 'і',
  [`и${NEXT}${NEXT}${NEXT}`]: 'ј',
  [`л${NEXT}`]: 'љ',
  [`н${NEXT}`]: 'њ',
  [`т${NEXT}`]: 'ћ',
  [`ч${NEXT}`]: 'џ',
  "'": '‘’‚‹›',
  '"': '“”„«»',
  '-': '‐–—',
  '!': '¡',
  '?': '¿',
}).flatMap(([spelling, characters]) => characters.split('').map((character) => [character, spelling] as const));

/** Accents, the vowel signs of Hebrew and Arabic, the voicing marks of kana, and invisible characters. */
export const MARKS =
  '[\\u0300-\\u036f\\u0591-\\u05bd\\u05bf\\u05c1\\u05c2\\u064b-\\u065f\\u0670\\u3099\\u309a\\ufe00-\\ufe0f\\u00ad\\u200b-\\u200f\\ufeff]';

function replacer(replacements: Replacements): (text: string) => string {
  const table = new Map(replacements);
  const pattern = new RegExp([...table.keys()].join('|'), 'g');
  return (text) => text.replace(pattern, (found) => table.get(found)!);
}

const uniteCaseVariants = replacer(CASE_VARIANTS);
const keepShortI = replacer(SHORT_I);
const respell = replacer(SPELLINGS);
const marks = new RegExp(MARKS, 'g');

/** Gives one spelling to texts that differ only in case, or in whether their accents are composed. */
export const foldCase = (text: string): string =>
  ASCII.test(text) ? text.toLowerCase() : uniteCaseVariants(text.toUpperCase().toLowerCase()).normalize('NFC');

const decompose = (text: string): string =>
  keepShortI(text).normalize('NFKD').toUpperCase().toLowerCase().replaceAll('ς', 'σ').replaceAll(SEPARATOR, '');

const removeAccents = (decomposed: string): string => respell(decomposed.replace(marks, ''));

/** The text without case and accents, which is what a dictionary compares first. */
export const lettersOf = (text: string): string => removeAccents(decompose(text));

/** A plain text's letters are its lower case. */
export const isPlain = (text: string): boolean => ASCII.test(text) && !text.includes(SEPARATOR);

/**
 * A key whose order by code point is the text's order in a dictionary: by letters, then by accents, then by case
 * (apple, Apple, APPLE). It ends with the text itself, so different texts never tie.
 */
export function sortKey(text: string): string {
  const lower = text.toLowerCase();
  const last = `${SEPARATOR}${text === lower ? 0 : text === text.toUpperCase() ? 2 : 1}${text}`;
  if (isPlain(text)) return lower + SEPARATOR + last;
  const decomposed = decompose(text);
  return removeAccents(decomposed) + SEPARATOR + decomposed + last;
}

export const textOfSortKey = (key: string): string => key.slice(key.indexOf(SEPARATOR, key.indexOf(SEPARATOR) + 1) + 2);
