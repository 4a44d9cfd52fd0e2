import type { Content } from 'mortise-cms/internal';
import { textsOf, TITLE_SLOT, titleFieldOf, type SearchedType } from './fields.ts';
import { REPEATS, titleToken } from './tokens.ts';
import { fold, positionsOf, type Term } from './words.ts';

// A score comes from one document as its caller may read it. It uses no counts over all documents, as BM25 would,
// since those would let hidden text change the order.

const TITLE_WEIGHT = 3;
const PHRASE_WEIGHT = 2;
/** A field of this many characters counts half as much as a very short one. */
const HALVING_LENGTH = 4000;
const SNIPPET = { before: 60, length: 200 };

export interface Query {
  terms: Term[];
  /** A title that equals the query has this token. */
  asTitle: string;
}

/** These are the ways to match, from the best down. A document that lacks the last is no match. */
export const TIERS = ['wholeTitle', 'inTitle', 'repeated', 'anywhere'] as const;
export type Tier = (typeof TIERS)[number];

export interface Ranked {
  type: SearchedType;
  /** This has only the fields that name and order it, since hundreds of candidates are kept and each may be large. */
  document: Content.Document;
  tiers: Record<Tier, boolean>;
  score: number;
  /** The snippet comes from the text that matched best, other than the title. */
  snippet: string | undefined;
}

interface Matched {
  slot: string | undefined;
  text: string;
  folded: string;
  /** Each term has a list of positions. */
  positions: number[][];
  score: number;
}

/** Gives the share of terms that come right after the term before them. */
function phraseShare(terms: readonly Term[], positions: readonly number[][]): number {
  const joined = terms.slice(1).filter((_term, at) => {
    const maxDistance = (terms[at] as Term).text.length + 3;
    return positions[at]?.some((first) =>
      positions[at + 1]?.some((next) => next > first && next - first <= maxDistance),
    );
  });
  return joined.length / terms.length;
}

function matchText(slot: string | undefined, text: string, terms: readonly Term[]): Matched {
  const folded = fold(text);
  const positions = terms.map((term) => positionsOf(folded, term));
  const frequency = positions.reduce((sum, { length }) => sum + length / (length + 1.5), 0) / terms.length;
  const weight = (slot === TITLE_SLOT ? TITLE_WEIGHT : 1) / Math.sqrt(1 + (3 * text.length) / HALVING_LENGTH);
  return { slot, text, folded, positions, score: weight * (frequency + PHRASE_WEIGHT * phraseShare(terms, positions)) };
}

function isRepeated(matches: readonly Matched[], term: number): boolean {
  const counts = new Map<string | undefined, number>();
  for (const { slot, positions } of matches) counts.set(slot, (counts.get(slot) ?? 0) + (positions[term]?.length ?? 0));
  return [...counts.values()].some((count) => count >= REPEATS);
}

export function rank(type: SearchedType, document: Content.Document, { terms, asTitle }: Query): Ranked {
  const matches = textsOf(type.model, document)
    .map(({ path, text }) => matchText(type.slots.get(path), text, terms))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const title = matches.find(({ slot }) => slot === TITLE_SLOT);
  const inTitle = title?.positions.every(({ length }) => length > 0) ?? false;
  const tiers = {
    wholeTitle: inTitle && titleToken(title?.text ?? '') === asTitle,
    inTitle,
    repeated: terms.every((_term, at) => isRepeated(matches, at)),
    anywhere: terms.every((_term, at) => matches.some(({ positions }) => positions[at]?.length)),
  };
  // Further fields add less and less, so that a long page of many parts does not win by its length.
  const score = matches.reduce((sum, match, at) => sum + match.score / (at + 1), 0);
  const best = matches.find((match) => match !== title);
  const names = ['id', 'documentId', 'locale', 'updatedAt', titleFieldOf(type.model)?.name ?? 'id'];
  const named = Object.fromEntries(names.map((name) => [name, document[name]])) as Content.Document;
  return { type, document: named, tiers, score, snippet: best && snippetOf(best) };
}

export const bestFirst = (a: Ranked, b: Ranked): number =>
  Number(b.tiers.wholeTitle) - Number(a.tiers.wholeTitle) ||
  Number(b.tiers.inTitle) - Number(a.tiers.inTitle) ||
  b.score - a.score ||
  String(b.document.updatedAt).localeCompare(String(a.document.updatedAt)) ||
  b.document.id - a.document.id;

/** Cuts out the words around the first match. */
function snippetOf({ text, folded, positions }: Matched): string {
  const foldedAt = Math.min(...positions.flatMap((found) => found.slice(0, 1)));
  // Folding can change a text's length, so the place is found again in the original.
  let at = folded.length === text.length ? foldedAt : 0;
  for (let seen = at; at < text.length; at += 20) if ((seen += fold(text.slice(at, at + 20)).length) > foldedAt) break;
  const start = Math.max(0, at - SNIPPET.before);
  const end = start + SNIPPET.length;
  let snippet = text.slice(start, end).replace(/\s+/g, ' ');
  if (start > 0) snippet = `…${snippet.replace(/^\S{0,20} |^[\udc00-\udfff]/, '')}`;
  if (end < text.length) snippet = `${snippet.replace(/ \S{0,20}$|[\ud800-\udbff]$/, '')}…`;
  // A slice of a string would keep the whole text in memory.
  return Buffer.from(snippet.trim()).toString();
}
