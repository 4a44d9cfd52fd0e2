import { setImmediate as nextTurn } from 'node:timers/promises';
import { errors, pacer, remember, type Content } from 'mortise-cms/internal';
import type { Hit, TextEngine } from './engines.ts';
import { TITLE_SLOT } from './fields.ts';
import { bestFirst, rank, TIERS, type Query, type Ranked, type Tier } from './rank.ts';
import type { ReadableType } from './readable-types.ts';
import { allTermsIn, ANY_WORD, typeToken, type Match } from './tokens.ts';

/** Of each tier, this many of the most recently written matches are ranked. */
const CANDIDATES = 100;
const LARGEST_PAGE = 100_000;
const LARGEST_READ = 1000;

export interface Search {
  query: Query;
  types: readonly ReadableType[];
  locale: string | undefined;
  offset: number;
  limit: number;
  /** The change set in force holds these documents, whose text the index does not have. */
  staged: readonly { type: string; documentId: string }[];
  signal: AbortSignal;
}

const isTooLarge = (error: unknown): boolean =>
  error instanceof errors.ValidationError && (error.details as { limit?: string }).limit === 'resultBytes';

const keyOf = ({ type, document }: Ranked): string => `${type.model.uid} ${document.id}`;

/** Yields documents with their text as the caller may read it, and lets other requests run between them. */
export async function* readInParts(
  readable: ReadableType,
  key: 'id' | 'documentId',
  values: (number | string)[],
): AsyncGenerator<Content.Document> {
  const params = { filters: { [key]: { $in: values } }, locale: '*', populate: readable.populate.text };
  let found: Content.Document[];
  try {
    found = await readable.documents.findMany(key === 'id' ? { limit: values.length, ...params } : params);
  } catch (error) {
    if (values.length === 1 || !isTooLarge(error)) throw error;
    const half = values.length >> 1;
    for (const part of [values.slice(0, half), values.slice(half)]) yield* readInParts(readable, key, part);
    return;
  }
  const pause = pacer();
  for (const document of found) {
    yield document;
    await pause();
  }
}

function scopeOf({ type: { model }, locales }: ReadableType, locale: string | undefined): Match[] {
  const wanted = model.localized && locale ? [locale].filter((code) => locales?.includes(code) ?? true) : locales;
  return (wanted ?? ['']).map((code) => ({ token: typeToken(model.uid, code) }));
}

function wordsFor(tier: Tier, slots: readonly string[], { terms, asTitle }: Query): Match {
  if (tier === 'wholeTitle') return { token: asTitle };
  return allTermsIn(slots, terms, tier === 'repeated');
}

/** Types that are readable in the same way share one clause. */
function matchFor(tier: Tier, { types, locale, query }: Search): Match | undefined {
  const groups = new Map<string, { slots: Set<string>; scopes: Match[] }>();
  const titleOnly = tier === 'wholeTitle' || tier === 'inTitle';
  for (const readable of types) {
    const slots = readable.slots.filter((slot) => !titleOnly || slot === TITLE_SLOT);
    const scopes = scopeOf(readable, locale);
    if (slots.length === 0 || scopes.length === 0) continue;
    const seesAll = titleOnly || slots.length === new Set(readable.type.slots.values()).size;
    const group = remember(groups, seesAll ? '' : slots.join(''), () => ({ slots: new Set<string>(), scopes: [] }));
    for (const slot of slots) group.slots.add(slot);
    group.scopes.push(...scopes);
  }
  const any = [...groups.values()].map(({ slots, scopes }) => ({
    all: [{ any: [wordsFor(tier, [...slots], query), { token: ANY_WORD }] }, { any: scopes }],
  }));
  return any.length > 0 ? { any } : undefined;
}

/**
 * The index only proposes rows. Each is then read as the caller, and counts only if what the caller gets matches, so
 * nothing that is hidden can take a place among the candidates.
 */
class CandidateReader {
  readonly #engine: TextEngine;
  readonly #search: Search;
  /** This holds the rows read so far by entry id, with null for one that is hidden, gone or no match. */
  readonly #read = new Map<number, Ranked | null>();

  constructor(engine: TextEngine, search: Search) {
    this.#engine = engine;
    this.#search = search;
  }

  async candidates(tier: Tier): Promise<Ranked[]> {
    const found: Ranked[] = [];
    const match = matchFor(tier, this.#search);
    for await (const hits of match ? this.#batches(match) : []) {
      await this.#readAsCaller(hits.filter(({ id }) => !this.#read.has(id)));
      found.push(...hits.flatMap(({ id }) => this.#read.get(id) ?? []).filter(({ tiers }) => tiers[tier]));
      if (found.length >= CANDIDATES) break;
    }
    return found.slice(0, CANDIDATES);
  }

  /** Ranks every document of the change set. A hit of the index on one of them is read as the set has it, too. */
  async stagedMatches(): Promise<Ranked[]> {
    const { types, staged, locale } = this.#search;
    const found: Ranked[] = [];
    for (const readable of types) {
      const { uid, localized } = readable.type.model;
      const documentIds = staged.flatMap(({ type, documentId }) => (type === uid ? documentId : []));
      for (let start = 0; start < documentIds.length; start += CANDIDATES) {
        const ranked = await this.#rankAll(readable, 'documentId', documentIds.slice(start, start + CANDIDATES));
        const isWanted = ({ document }: Ranked): boolean => !localized || !locale || document.locale === locale;
        found.push(...ranked.filter((one) => one.tiers.anywhere && isWanted(one)));
        await nextTurn();
      }
    }
    return found;
  }

  /** Yields the matches that are not among `ranked`, newest first. It keeps none, since there may be very many. */
  async *others(ranked: ReadonlyMap<string, Ranked>): AsyncGenerator<Ranked> {
    for await (const hits of this.#batches(matchFor('anywhere', this.#search)!)) {
      this.#read.clear();
      await this.#readAsCaller(hits);
      const found = hits.flatMap(({ id }) => this.#read.get(id) ?? []);
      yield* found.filter((one) => one.tiers.anywhere && !ranked.has(keyOf(one)));
    }
  }

  /** The pages grow, because a caller's conditions may allow only a few of many matches. */
  async *#batches(match: Match): AsyncGenerator<Hit[]> {
    let below = Number.MAX_SAFE_INTEGER;
    let batch = CANDIDATES;
    for (let page = CANDIDATES; ; page = Math.min(page * 30, LARGEST_PAGE)) {
      const hits = await this.#engine.find(match, below, page);
      for (let start = 0; start < hits.length; start += batch, batch = Math.min(batch * 2, LARGEST_READ)) {
        yield hits.slice(start, start + batch);
        await nextTurn();
        this.#search.signal.throwIfAborted();
      }
      if (hits.length < page) return;
      below = (hits.at(-1) as Hit).id;
    }
  }

  async #readAsCaller(hits: readonly Hit[]): Promise<void> {
    for (const { id } of hits) this.#read.set(id, null);
    for (const readable of this.#search.types) {
      const own = hits.filter((hit) => hit.type === readable.type.model.uid);
      if (own.length === 0) continue;
      const entryIds = new Map(own.map((hit) => [hit.row_id, hit.id]));
      for (const ranked of await this.#rankAll(readable, 'id', [...entryIds.keys()])) {
        const entryId = entryIds.get(ranked.document.id);
        if (entryId !== undefined) this.#read.set(entryId, ranked);
      }
    }
  }

  async #rankAll(readable: ReadableType, key: 'id' | 'documentId', values: (number | string)[]): Promise<Ranked[]> {
    const ranked: Ranked[] = [];
    for await (const document of readInParts(readable, key, values)) {
      ranked.push(rank(readable.type, document, this.#search.query));
      this.#search.signal.throwIfAborted();
    }
    return ranked;
  }
}

/** Finds one page of matches. The ranked candidates come first, and then all others. */
export async function find(engine: TextEngine, search: Search): Promise<{ best: Ranked[]; more: boolean }> {
  const { offset, limit } = search;
  const reader = new CandidateReader(engine, search);
  const all = await reader.candidates('anywhere');
  // If the limit on candidates was reached, the better tiers may hold older documents that were not seen yet.
  const isAll = all.length < CANDIDATES;
  if (!isAll) for (const tier of TIERS.slice(0, -1)) all.push(...(await reader.candidates(tier)));
  for (const found of await reader.stagedMatches()) all.push(found);
  // A row that is written during the search can come twice.
  const ranked = new Map(all.map((found) => [keyOf(found), found]));
  const page = [...ranked.values()].sort(bestFirst).slice(offset, offset + limit + 1);
  let position = ranked.size;
  for await (const found of isAll || page.length > limit ? [] : reader.others(ranked)) {
    if (position++ >= offset) page.push(found);
    if (page.length > limit) break;
  }
  return { best: page.slice(0, limit), more: page.length > limit };
}
