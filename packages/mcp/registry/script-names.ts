export const camelCase = (name: string): string =>
  name.replace(/(?<=[^-_])[-_]+([^-_])/g, (_, letter: string) => letter.toUpperCase());

/** A script calls a tool by its name, or by that name in camelCase if no other tool shares it. */
export class ScriptNames {
  readonly #tools = new Map<string, string | undefined>();

  constructor(names: readonly string[]) {
    for (const name of names) this.#tools.set(camelCase(name), this.#tools.has(camelCase(name)) ? undefined : name);
  }

  of(tool: string): string {
    return this.#tools.get(camelCase(tool)) === tool ? camelCase(tool) : tool;
  }

  toolFor(name: string): string {
    return this.#tools.get(name) ?? name;
  }
}
