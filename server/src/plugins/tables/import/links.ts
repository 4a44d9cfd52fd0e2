import { foldCase, itemsOf, remember, SCALARS, storageOf, type Content } from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';
import { readInHalves } from '../../../shared/read-in-halves.ts';
import type { Column } from '../columns.ts';
import { invalid, quoted } from '../limits.ts';
import { nameOfLink } from '../values/write-cell.ts';
import type { Table } from './table.ts';

/** Names in another letter case cannot use an index, so only this many of a batch are tried. */
const MOST_LOOSE_NAMES = 500;

const split = (text: string, separator: RegExp): string[] =>
  text
    .split(separator)
    .map((name) => name.trim())
    .filter(Boolean);

/** Gives the ways to read a cell as names, the likeliest first. A comma parts names only if the whole is not one. */
export function namesIn({ field }: Column, text: string): string[][] {
  if (text === '' || !(field as Content.RelationField).many) return [text ? [text] : []];
  try {
    if (text.startsWith('[')) return [(JSON.parse(text) as unknown[]).map(String)];
  } catch {
    // A name may start with a bracket.
  }
  if (/[|\n]/.test(text)) return [split(text, /[|\n]/)];
  return /[;,]/.test(text) ? [[text], split(text, text.includes(';') ? /;/ : /,/)] : [[text]];
}

export const claimOf = ({ name }: Column, linked: string): string => `link ${name} ${foldCase(linked)}`;

/** Finds the documents that one batch's cells name in one column and locale, as far as the caller may read them. */
export class LinkFinder {
  readonly #table: Table;
  readonly #column: Column;
  readonly #field: Content.RelationField;
  readonly #locale: string | undefined;
  readonly #wanted = new Set<string>();
  readonly #found = new Map<string, Set<string>>();
  #loading: Promise<void> | undefined;

  constructor(table: Table, column: Column, locale: string | undefined) {
    this.#table = table;
    this.#column = column;
    this.#field = column.field as Content.RelationField;
    this.#locale = this.#field.target.localized ? (locale ?? table.locales.default) : undefined;
  }

  /** Announces a cell, so that one query serves the whole batch. */
  expect(text: string): void {
    for (const name of namesIn(this.#column, text).flat()) this.#wanted.add(name);
  }

  async #load(): Promise<void> {
    const { strapi, guard } = this.#table.type;
    const { uid } = this.#field.target;
    if (!strapi.content.access(uid, 'read', guard).allowed) return;
    const documents = strapi.documents.as(guard)(uid);
    const view = strapi.content.view(uid, guard);
    for (const isLoose of [false, true])
      for (const by of this.#column.by) {
        if (!view.sees(by) || (isLoose && (by.system || storageOf(by) !== 'text'))) continue;
        const keyOf = (value: unknown): string => (isLoose ? foldCase : String)(String(SCALARS[by.type].read(value)));
        const names = [...this.#wanted].filter(
          (name) => !this.#found.has(name) && SCALARS[by.type].read(name) !== undefined,
        );
        const matches = await readInHalves(isLoose ? names.slice(0, MOST_LOOSE_NAMES) : names, (some) => {
          const filters = isLoose
            ? { $or: some.map((name) => ({ [by.name]: { $eqi: name } })) }
            : { [by.name]: { $in: some } };
          return documents.findMany({ filters, fields: [by.name], locale: this.#locale });
        });
        const byKey = new Map<string, Set<string>>();
        for (const match of matches) remember(byKey, keyOf(match[by.name]), () => new Set()).add(match.documentId);
        for (const name of names) if (byKey.has(keyOf(name))) this.#found.set(name, byKey.get(keyOf(name))!);
      }
  }

  /** Gives the documentIds. In a check, the documents that earlier waves would have made are left out. */
  async find(text: string, current: unknown, checkedWave: number | undefined): Promise<string[]> {
    await (this.#loading ??= this.#load());
    const column = this.#column;
    const linked = new Map<string, Content.Item[]>();
    for (const item of itemsOf(current)) remember(linked, nameOfLink(item, column), () => []).push(item);
    const waveOf = (name: string): number | undefined => this.#table.scratch.waveOf(claimOf(column, name));
    const isComing = (name: string): boolean => (waveOf(name) ?? Infinity) < (checkedWave ?? 0);
    const isKnown = (name: string): boolean => linked.has(name) || this.#found.has(name) || isComing(name);
    const readings = namesIn(column, text);
    const what = this.#field.media ? 'file' : slugOf(this.#field.target.uid);
    const by = (column.by.length > 1 ? column.by.slice(0, -1) : column.by).map(({ name }) => name).join(' or ');
    return (readings.find((names) => names.every(isKnown)) ?? readings.at(-1)!).flatMap((name) => {
      // A name that several documents have means the one that is linked already.
      const kept = linked.get(name)?.shift();
      const ids = kept ? [kept.documentId as string] : [...(this.#found.get(name) ?? [])];
      if (ids.length > 1)
        throw invalid(`more than one ${what} has the ${by} ${quoted(name)}. Give its documentId, such as ${ids[0]}`);
      if (ids.length === 1 || isComing(name)) return ids;
      const why =
        waveOf(name) === undefined
          ? ''
          : '. Its own row is bad, or new rows link in a circle: import the table without this column first';
      throw invalid(
        `no ${what} that you may read has the ${by} ${quoted(name)}${this.#locale ? ` in the locale ${this.#locale}` : ''}${why}`,
      );
    });
  }
}
