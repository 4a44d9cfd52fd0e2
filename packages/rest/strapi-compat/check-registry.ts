import { remember } from '../../utils/index.ts';

/** It gets a schema, and gives a function that takes the data of one document. */
type Check = (schema: object) => (data: unknown) => unknown;

/** `strapi.sanitizers` and `strapi.validators`, where plugins add their own checks to the Content API. */
export class CheckRegistry {
  readonly #checks = new Map<string, Check[]>();

  get(path: string): Check[] {
    return remember(this.#checks, path, () => []);
  }

  has(path: string): boolean {
    return this.get(path).length > 0;
  }

  add(path: string, check: Check): this {
    this.get(path).push(check);
    return this;
  }

  set(path: string, checks: Check[] = []): this {
    this.#checks.set(path, checks);
    return this;
  }

  /** Passes a document, or each of a list, through the checks in order. */
  async run(path: string, schema: object, data: unknown): Promise<unknown> {
    if (data == null) return data;
    if (Array.isArray(data)) return Promise.all(data.map((entry) => this.run(path, schema, entry)));
    for (const check of this.get(path)) data = (await check(schema)(data)) ?? data;
    return data;
  }
}
