// Finds a phrase in the pieces of a text, and replaces it so that each word keeps its marks.
import type { Piece } from './pieces.ts';

const CONTEXT = 40;
/** These scripts put no spaces between words, or join particles to them. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;
const SPACE = '(?:[^\\S\\r\\n]+|[^\\S\\r\\n]{0,9}\\r?\\n[^\\S\\r\\n]{0,9})';

export interface PhraseOptions {
  find: string;
  replace?: string;
  ignoreCase?: boolean;
  insideWords?: boolean;
}

export interface Match {
  start: number;
  end: number;
  /** This is the match in its surroundings, between ⟦ and ⟧. */
  text: string;
  skipped?: string;
}

interface Edit {
  start: number;
  end: number;
  text: string;
}

const isWordAt = (text: string): boolean => /^[\p{L}\p{N}\p{M}_]+$/u.test(text) && !UNSPACED.test(text);
const wordsOf = (text: string): string[] => text.match(/\s+|\S+/g) ?? [];
const patternOf = (text: string): string =>
  wordsOf(text)
    .map((word) => (word.trim() ? word.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&') : SPACE))
    .join('');

/** Splits a replacement into edits of single words where it can, and leaves out the words that stay. */
function editsOf(found: string, start: number, replacement: string): Edit[] {
  const [old, now] = [wordsOf(found), wordsOf(replacement)];
  const isSame = (a: string, b: string): boolean => a === b || (a + b).trim() === '';
  if (old.length === now.length)
    return old.flatMap((word, index) => {
      start += word.length;
      return isSame(word, now[index]!) ? [] : { start: start - word.length, end: start, text: now[index]! };
    });
  // One word is always left on both sides, so that added words have a place.
  const mayTrim = (at: number): boolean => old.length > 1 && now.length > 0 && isSame(old.at(at)!, now.at(at)!);
  while (mayTrim(0)) start += (now.shift(), old.shift()!).length;
  while (mayTrim(-1)) for (const words of [old, now]) words.pop();
  return [{ start, end: start + old.join('').length, text: now.join('') }];
}

export class Phrase {
  readonly #options: PhraseOptions;
  readonly #anyCase: RegExp;
  readonly #exact: RegExp;
  readonly #longestWord: RegExp;
  /** The replacement holds the phrase at this offset, so a text may have the new name already. */
  readonly #offsetInReplacement: number;

  constructor(options: PhraseOptions) {
    const { find, replace = '' } = options;
    const pattern = [...new Set([find, find.normalize('NFC'), find.normalize('NFD')])].map(patternOf).join('|');
    this.#options = options;
    this.#anyCase = new RegExp(pattern, 'giu');
    this.#exact = new RegExp(`^(?:${pattern})$`, 'u');
    const [longest = ''] = (find.match(/[a-z\d]+/gi) ?? find.match(/\p{Lo}+/gu) ?? []).toSorted(
      (a, b) => b.length - a.length,
    );
    this.#longestWord = new RegExp(longest, 'i');
    this.#offsetInReplacement = replace.indexOf(find);
  }

  isIn(text: string): boolean {
    return text.search(this.#anyCase) >= 0;
  }

  /** Rules out most texts at a fraction of the cost of cutting them into pieces. */
  mayBeInMarkdown(markdown: string): boolean {
    const bare = markdown.replace(/\]\([^()\n]*\)|\]\[[^[\]\n]*\]|<[^<>]*>|[*_~[\]]/g, '');
    return this.#longestWord.test(markdown) || this.#longestWord.test(bare) || markdown.includes('&#');
  }

  matches(pieces: readonly Piece[]): Match[] {
    const text = pieces.map((piece) => piece.text).join('');
    let [first, offset] = [0, 0];
    return Array.from(text.matchAll(this.#anyCase), ({ 0: found, index: start }) => {
      const end = start + found.length;
      while (offset + pieces[first]!.text.length <= start) offset += pieces[first++]!.text.length;
      let skipped: string | undefined;
      for (let [index, at] = [first, offset]; at < end; at += pieces[index++]!.text.length) {
        const { kept, text: own } = pieces[index]!;
        // A name such as Node.js looks like an address, and is meant if the phrase has all of it.
        const isNamedWhole = kept === 'url' && at >= start && at + own.length <= end && /^[\w-]+(\.\w+)+$/.test(own);
        if (!isNamedWhole) skipped ??= kept;
      }
      const shown = `${text.slice(Math.max(0, start - CONTEXT), start)}⟦${found}⟧${text.slice(end, end + CONTEXT)}`;
      return { start, end, text: shown.toWellFormed(), skipped: skipped ?? this.#objection(text, start, end) };
    });
  }

  /** Changes the pieces in place, and gives those that it changed. */
  replace(
    pieces: readonly Piece[],
    matches: readonly Match[],
    escape?: (text: string, startsLine: boolean) => string,
  ): Set<Piece> {
    const text = pieces.map((piece) => piece.text).join('');
    const edits = matches
      .filter(({ skipped }) => !skipped)
      .flatMap(({ start, end }) => editsOf(text.slice(start, end), start, this.#options.replace ?? ''));
    const cuts = new Map<Piece, Edit[]>();
    let [first, offset] = [0, 0];
    for (const { start, end, text: added } of edits) {
      while (offset + pieces[first]!.text.length <= start) offset += pieces[first++]!.text.length;
      const touched: [Piece, number][] = [];
      for (let [index, at] = [first, offset]; at < end; at += pieces[index++]!.text.length)
        if (pieces[index]!.text) touched.push([pieces[index]!, at]);
      // The new text goes into a link if the old one had any, so that no link is lost.
      const [receiver] = touched.find(([piece]) => piece.isLinked) ?? touched[0]!;
      const written = escape?.(added, start === 0 || text[start - 1] === '\n') ?? added;
      for (const [piece, at] of touched) {
        const isWhole = piece.raw !== piece.text;
        const cut = {
          start: Math.max(start - at, 0),
          end: isWhole ? Infinity : end - at,
          text: piece === receiver ? written : '',
        };
        if (!cuts.get(piece)?.push(cut)) cuts.set(piece, [cut]);
      }
    }
    for (const [piece, own] of cuts) {
      const parts = own.map(({ start, text }, index) => piece.raw.slice(own[index - 1]?.end ?? 0, start) + text);
      piece.raw = parts.join('') + piece.raw.slice(own.at(-1)!.end);
    }
    return new Set(cuts.keys());
  }

  #objection(text: string, start: number, end: number): string | undefined {
    const { ignoreCase, insideWords, replace = '' } = this.#options;
    const joinsAt = (at: number): boolean => at > 0 && at < text.length && isWordAt(text.slice(at - 1, at + 1));
    if (!insideWords && (joinsAt(start) || joinsAt(end))) return 'inside a word';
    if (!ignoreCase && !this.#exact.test(text.slice(start, end))) return 'other case';
    const from = start - Math.max(this.#offsetInReplacement, 0);
    const isDone = replace.length >= end - start && from >= 0 && text.startsWith(replace, from);
    return isDone && (insideWords || !joinsAt(from + replace.length)) ? 'already replaced' : undefined;
  }
}
