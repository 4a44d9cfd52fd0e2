import jsonPatch from 'fast-json-patch';
import { errors, isRecord, type Content } from 'mortise-cms/internal';
import type { MarkdownConverter } from '../../../../shared/markdown/index.ts';
import {
  holderOf,
  isEmptyAt,
  parsePath,
  refuseAt,
  showPath,
  toPointer,
  valueAt,
  type Path,
} from '../../../../shared/paths.ts';
import { bytesOf } from '../../../../shared/result-size.ts';

/** Copies and replacements multiply their input, so a small call could otherwise fill the memory. */
const MOST_GROWTH = 10_000_000;

export interface PatchOperation {
  op: 'add' | 'remove' | 'replace' | 'move' | 'copy' | 'test';
  path: string;
  from?: string | null;
  value?: unknown;
}

export interface Replacement {
  path: string;
  find: string;
  replace: string;
  all?: boolean | null;
}

const isBlocks = (value: unknown): value is unknown[] =>
  Array.isArray(value) && value.length > 0 && value.every((node) => isRecord(node) && Array.isArray(node.children));

function pointersTo(find: string, value: unknown, pointer: string): string[] {
  const text = isBlocks(value) ? JSON.stringify(value) : value;
  if (typeof text === 'string') return text.includes(find) ? [pointer] : [];
  return Object.entries(value ?? {}).flatMap(([key, inner]) =>
    key === '__component' ? [] : pointersTo(find, inner, pointer + toPointer([key])),
  );
}

function whyNoText(value: unknown, find: string, pointer: string): string {
  if (typeof value !== 'object' || value === null) return 'holds no text.';
  const found = pointersTo(find, value, pointer).slice(0, 10);
  const example =
    found.length > 0 ? `: ${found.join(', ')}` : `, as in ${pointer}${Array.isArray(value) ? '/0' : ''}/FIELD`;
  return `is ${Array.isArray(value) ? 'a list' : 'an object'}, and "path" must lead to one text inside it${example}. replace_text replaces a phrase at any depth.`;
}

/** Edits a copy of a document, as a read shows it. Erasing a value removes its key. */
export class InPlaceEdit {
  readonly document: Content.Values;
  readonly #converter: MarkdownConverter;
  /** Blocks under edit are kept as Markdown, by JSON Pointer, so that each value is converted only once. */
  readonly #asMarkdown = new Map<string, string>();
  #growth = 0;

  constructor(document: Content.Values, converter: MarkdownConverter) {
    this.#converter = converter;
    this.document = structuredClone(document);
  }

  clear(path: Path): void {
    if (isEmptyAt(this.document, path.slice(0, -1))) return;
    valueAt(this.document, path);
    const holder = holderOf(this.document, path);
    if (Array.isArray(holder)) refuseAt(path, 'is an item of a list. Remove it with "patch".');
    delete holder[path.at(-1)!];
  }

  patch({ op, path: target, from: origin, value }: PatchOperation): void {
    const path = parsePath(target);
    const from = op === 'move' || op === 'copy' ? parsePath(origin ?? refuseAt(path, `needs "from" for ${op}.`)) : [];
    if ([...path, ...from].includes('__proto__')) refuseAt(path, 'may not name __proto__.');
    valueAt(this.document, ['add', 'move', 'copy'].includes(op) ? path.slice(0, -1) : path);
    const source = valueAt(this.document, from);
    if (op === 'copy') this.#grow(bytesOf(source));
    if (op === 'move' && toPointer(path).startsWith(`${toPointer(from)}/`)) refuseAt(from, 'cannot move into itself.');
    const operation = { op, path: toPointer(path), from: toPointer(from), value: structuredClone(value) };
    try {
      jsonPatch.applyOperation(this.document, operation as jsonPatch.Operation, true);
    } catch (error) {
      const problem = (error as Error).message.split('\n')[0];
      if ((error as Error).name !== 'TEST_OPERATION_FAILED') refuseAt(path, `cannot take this ${op}. ${problem}`);
      throw new errors.ConflictError(`The test at ${target.slice(0, 300)} failed, so nothing was written.`);
    }
  }

  /** Call `finish` after the last one. */
  async replaceText(replacement: Replacement): Promise<void> {
    const path = parsePath(replacement.path);
    const pointer = toPointer(path);
    const overlaps = (other: string): boolean => other.startsWith(`${pointer}/`) || pointer.startsWith(`${other}/`);
    if ([...this.#asMarkdown.keys()].some(overlaps)) await this.finish();
    const value = valueAt(this.document, path);
    if (!this.#asMarkdown.has(pointer) && isBlocks(value))
      this.#asMarkdown.set(pointer, (await this.#converter.toMarkdown([value]))[0]!);
    const text = this.#asMarkdown.get(pointer) ?? value;
    if (typeof text !== 'string') refuseAt(path, whyNoText(value, replacement.find, pointer));
    // Models write line breaks as \n, whatever the text that they read had.
    const needsReturns = !text.includes(replacement.find) && text.includes('\r\n');
    const spell = (given: string): string => (needsReturns ? given.replace(/\r?\n/g, '\r\n') : given);
    const [find, replace] = [spell(replacement.find), spell(replacement.replace)];
    const parts = text.split(find);
    const matches = parts.length - 1;
    const quoted = JSON.stringify(find.slice(0, 100));
    if (matches === 0) refuseAt(path, `does not contain ${quoted}. Read it again and copy the text exactly.`);
    if (matches > 1 && !replacement.all)
      refuseAt(path, `contains ${quoted} ${matches} times. Add the text around one to "find", or set "all": true.`);
    this.#grow(matches * (replace.length - find.length));
    const edited = parts.join(replace);
    if (this.#asMarkdown.has(pointer)) this.#asMarkdown.set(pointer, edited);
    else this.#set(path, edited);
  }

  /** Turns the edited Markdown into blocks again. */
  async finish(): Promise<void> {
    if (this.#asMarkdown.size === 0) return;
    const paths = [...this.#asMarkdown.keys()].map(parsePath);
    const edited = [...this.#asMarkdown.values()].map((markdown, index) => ({
      markdown,
      path: showPath(paths[index]!),
    }));
    this.#asMarkdown.clear();
    for (const [index, blocks] of (await this.#converter.toBlocks(edited)).entries()) this.#set(paths[index]!, blocks);
  }

  #set(path: Path, value: unknown): void {
    holderOf(this.document, path)[path.at(-1)!] = value;
  }

  #grow(bytes: number): void {
    if ((this.#growth += bytes) > MOST_GROWTH)
      throw new errors.PayloadTooLargeError(`These edits would add more than ${MOST_GROWTH / 1e6} MB to the document.`);
  }
}
