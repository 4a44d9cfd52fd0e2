import { isDeepStrictEqual } from 'node:util';
import { errors, outsideChangeSet, type Content } from 'mortise-cms/internal';
import { searchedFields, TITLE_SLOT } from '../fields.ts';
import { readInParts } from '../find.ts';
import { indexOf } from '../index.ts';
import { rank } from '../rank.ts';
import { readableType, type ReadableType } from '../readable-types.ts';
import { allTermsIn, ANY_WORD, typeToken, type Match } from '../tokens.ts';
import { MOST_TERMS, termsOf, type Term } from '../words.ts';
import { allOf, anyOf, FEW, idIn, refined, stagedIds, storedLocale } from './narrowing.ts';
import type { ListScope, Narrowing } from './narrowing.ts';

const READ_AT_ONCE = 100;

type Place = 'title' | 'anywhere';

/** The caller may read the text in these slots on the rows that meet `when`. */
interface SlotGroup {
  slots: string[];
  when: Content.Condition;
}

function slotGroups(view: Content.View, { type }: ReadableType, place: Place): SlotGroup[] {
  const readable = searchedFields(view);
  const groups: SlotGroup[] = [];
  for (const slot of place === 'title' ? [TITLE_SLOT] : new Set(type.slots.values())) {
    const paths = [...type.slots].flatMap(([path, its]) => (its === slot ? path : []));
    const fields = readable.filter(({ path }) => paths.includes(path));
    // Fields can share a slot, and a match must not give away the text of a hidden one.
    if (fields.length === 0 || new Set(fields.map(({ path }) => path)).size < paths.length) continue;
    const when = allOf(view.access.varies ? fields.map((field) => field.when) : []);
    const group = groups.find((other) => isDeepStrictEqual(other.when, when));
    if (group) group.slots.push(slot);
    else groups.push({ slots: [slot], when });
  }
  return groups;
}

function combine(join: typeof allOf, parts: Narrowing[]): Narrowing {
  const sample = parts.some((part) => part.sample) ? join(parts.map((part) => part.sample ?? part.where)) : undefined;
  return { where: join(parts.map(({ where }) => where)), sample };
}

/** Turns a search into a condition that keeps the rows with all its words, in the fields that the caller may read. */
export class TextFinder {
  readonly #scope: ListScope;
  readonly #readable: ReadableType;
  readonly #text: string;
  readonly #locale: string;

  private constructor(scope: ListScope, readable: ReadableType, text: string, locale: string) {
    this.#scope = scope;
    this.#readable = readable;
    this.#text = text;
    this.#locale = locale;
  }

  /** Gives undefined if the text has no word, or the index has no text of this type. */
  static async open(scope: ListScope, text: string): Promise<TextFinder | undefined> {
    const { strapi, uid, guard } = scope;
    const index = indexOf(strapi);
    const [type, { length }] = [index.types.get(uid), termsOf(text)];
    if (length > MOST_TERMS) throw new errors.ValidationError(`Search for at most ${MOST_TERMS} words.`);
    if (!type?.slots.size || length === 0) return undefined;
    await outsideChangeSet(() => index.catchUp());
    return new TextFinder(scope, readableType(strapi, type, guard), text, await storedLocale(scope));
  }

  /** If the caller would find nothing, the last word counts as one that is still being typed. */
  async narrow(place: Place): Promise<Narrowing> {
    const whole = await this.#narrowTo(termsOf(this.#text), place);
    const exists = (where: Content.Condition | undefined): Promise<number> | undefined =>
      where && this.#readable.documents.count({ locale: this.#locale, ...refined([where], 1) });
    if ((await exists(whole.sample)) || (await exists(whole.where))) return whole;
    return this.#narrowTo(termsOf(`${this.#text}*`), place);
  }

  async #narrowTo(terms: Term[], place: Place): Promise<Narrowing> {
    const { strapi, uid, guard } = this.#scope;
    const groups = slotGroups(strapi.content.view(uid, guard), this.#readable, place);
    const known = await this.#readUnindexed(terms, place);
    const parts: Narrowing[] = [];
    // Each word may be in another field, so words are looked up apart where the readable fields depend on the row.
    for (const some of groups.length > 1 ? terms.map((term) => [term]) : [terms]) {
      const ways: Narrowing[] = [];
      for (const { slots, when } of groups)
        ways.push(combine(allOf, [await this.#lookUp(allTermsIn(slots, some, false), known), { where: when }]));
      parts.push(combine(anyOf, ways));
    }
    return combine(allOf, parts);
  }

  #inScope(match: Match): Match {
    const { uid, localized } = this.#readable.type.model;
    return { all: [match, { token: typeToken(uid, localized && this.#locale !== '*' ? this.#locale : '') }] };
  }

  async #lookUp(words: Match, known: Map<number, boolean>): Promise<Narrowing> {
    const { engine } = indexOf(this.#scope.strapi);
    const { model } = this.#readable.type;
    const knownTo = (matches: boolean): number[] => [...known.keys()].filter((id) => known.get(id) === matches);
    const found = await engine.sample(this.#inScope(words), FEW);
    const some = idIn(model, [...found.filter((id) => !known.has(id)), ...knownTo(true)]);
    if (found.length < FEW) return { where: some };
    const indexed = allOf([idIn(model, knownTo(false), true), engine.test(words, model, this.#locale)]);
    return { where: anyOf([idIn(model, knownTo(true)), indexed]), sample: some };
  }

  /** Says by row id whether those rows match that the index cannot answer for: staged ones, huge ones, and one named by its id. */
  async #readUnindexed(terms: Term[], place: Place): Promise<Map<number, boolean>> {
    const { type } = this.#readable;
    const keys = {
      documentId: [this.#text, ...(await stagedIds(this.#scope))],
      id: await indexOf(this.#scope.strapi).engine.sample(this.#inScope({ token: ANY_WORD }), FEW),
    };
    const known = new Map<number, boolean>();
    for (const key of ['documentId', 'id'] as const)
      for (let start = 0; start < keys[key].length; start += READ_AT_ONCE)
        for await (const document of readInParts(this.#readable, key, keys[key].slice(start, start + READ_AT_ONCE))) {
          const { tiers } = rank(type, document, { terms, asTitle: '' });
          known.set(document.id, document.documentId === this.#text || tiers[place === 'title' ? 'inTitle' : place]);
        }
    return known;
  }
}
