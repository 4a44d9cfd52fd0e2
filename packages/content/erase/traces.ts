// Recognises a document's values in other text, such as the arguments of a call. Both sides are reduced to lower-case
// words, so that quoting, escaping and cutting do not hide a value, and a text is checked in one pass.
import { isRecord, remember } from '../../utils/index.ts';
import { itemsOf, modelOfItem, type Model, type Values } from '../schema/model.ts';

/** A long text is recognised by any of the runs of this many words that it is cut into. */
const RUN = 6;
/** A value with fewer letters could be part of anything, so it counts only where it stands alone in quotes. */
const DISTINCT_LENGTH = 8;
const TEXT_TYPES = new Set(['string', 'text', 'richtext', 'email', 'uid', 'blocks', 'json']);
/** The values of these keys say what kind of thing something is, or describe another document. */
const GENERIC_KEYS = new Set(['type', 'format', 'language', 'image', 'mime', 'ext', 'provider', 'folderPath']);
/** A reference or a phone number identifies something even without the words around it. */
const CODE = /^(?=.*\d).{7,}$/;

const wordsOf = (text: string): string[] =>
  text
    .normalize()
    .toLowerCase()
    .replace(/\\+[nrt]/g, ' ')
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

export class Traces {
  readonly #phrases = new Set<string>();
  /** For each first word, this has the lengths of the phrases that start with it. */
  readonly #lengths = new Map<string, Set<number>>();
  readonly #shortValues = new Set<string>();

  addRow(model: Model, values: Values): void {
    for (const field of model.stored) {
      const value = values[field.name];
      if (field.kind === 'scalar' && TEXT_TYPES.has(field.type) && !GENERIC_KEYS.has(field.name)) this.add(value);
      if (field.kind !== 'component') continue;
      for (const item of itemsOf(value)) {
        const component = modelOfItem(field, item);
        if (component) this.addRow(component, item);
      }
    }
    this.add(values._former);
  }

  add(value: unknown): void {
    if (typeof value === 'string') for (const line of value.split('\n')) this.#addLine(line);
    else if (Array.isArray(value)) for (const item of value) this.add(item);
    else if (isRecord(value)) for (const key in value) if (!GENERIC_KEYS.has(key)) this.add(value[key]);
  }

  /** The keys of JSON are left out, since they are names of fields and not values. */
  areIn(json: string): boolean {
    const text = json.replace(/"\w{1,64}":/g, ' ');
    const words = wordsOf(text);
    for (const [at, word] of words.entries())
      for (const length of this.#lengths.get(word) ?? [])
        if (this.#phrases.has(words.slice(at, at + length).join(' '))) return true;
    for (const [, quoted] of text.matchAll(/["'`]([^"'`\\]{2,20})(?=\\*["'`])/g))
      if (this.#shortValues.has(wordsOf(quoted!).join(' '))) return true;
    return false;
  }

  #addLine(line: string): void {
    const words = wordsOf(line);
    const whole = words.join(' ');
    if (whole.length < DISTINCT_LENGTH && whole.length > 1) this.#shortValues.add(whole);
    for (let at = 0; at < words.length; at += RUN) {
      // The last run reaches back, so that it is as long as the others.
      const start = Math.max(0, Math.min(at, words.length - RUN));
      if (whole.length >= DISTINCT_LENGTH) this.#addPhrase(words.slice(start, start + RUN));
    }
    for (const word of words) if (CODE.test(word)) this.#addPhrase([word]);
  }

  #addPhrase(words: string[]): void {
    this.#phrases.add(words.join(' '));
    remember(this.#lengths, words[0]!, () => new Set()).add(words.length);
  }
}
