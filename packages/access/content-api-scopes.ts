import type { Schemas } from './catalog.ts';
import { unknownName } from './input.ts';

export const draftsScope = (uid: string): string => `${uid}.readDrafts`;

export const isReadScope = (scope: string): boolean => /\.(find|findOne|readDrafts)$/.test(scope);

/** Lists the scopes that a custom token or an anonymous caller can be granted. */
export class ContentApiScopes {
  readonly #schemas: Schemas;
  readonly #sources: (() => Iterable<string>)[] = [];

  constructor(schemas: Schemas) {
    this.#schemas = schemas;
  }

  register(source: () => Iterable<string>): void {
    this.#sources.push(source);
  }

  /** A type without routes has `find` too, since populating a relation to it asks for that. */
  list(): string[] {
    const ofTypes = Object.keys(this.#schemas.contentTypes).flatMap((uid) => [`${uid}.find`, draftsScope(uid)]);
    return [...new Set([...this.#sources.flatMap((source) => [...source()]), ...ofTypes])].sort();
  }

  /** Gives the scopes without repeats, and refuses one that does not exist. */
  check(scopes: readonly string[]): string[] {
    const known = this.list();
    for (const scope of scopes) if (!known.includes(scope)) throw unknownName('Content API action', scope, known);
    return [...new Set(scopes)];
  }
}
