import { isRecord, itemsOf, maskOf, modelOfItem, remember, type Content } from 'mortise-cms/internal';
import type { MarkdownConverter, MarkdownValue } from '../../../../shared/markdown/index.ts';
import { refuseAt, showPath, type Path } from '../../../../shared/paths.ts';

type Values = Content.Values;

/**
 * With "changes" and "merged", the input names what changes; "merged" fills each component up with what it has now.
 * With "whole", the input is all that should remain, so a key that is missing from it is erased.
 */
type Mode = 'changes' | 'merged' | 'whole';

/** Models sometimes send an object or a list as JSON text. */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

const withoutNulls = (values: Values): Values =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));

const isEmptied = (given: unknown, result: unknown): boolean =>
  isRecord(given) && isRecord(result) && Object.keys(given).length > 0 && Object.keys(result).length === 0;

function readLinks(value: unknown, path: Path): unknown {
  if (!isRecord(value)) return value;
  const links = Object.fromEntries(
    Object.entries(withoutNulls(value)).map(([verb, list]) => [verb, parseIfJson(list)]),
  );
  if (links.set !== undefined && (links.connect ?? links.disconnect) !== undefined)
    refuseAt(path, 'has "set" beside "connect" or "disconnect". Use "set" to replace all links, or only the others.');
  return links;
}

/** Gives a function that finds the current item which the engine will merge a given one into. */
function itemFinder(field: Content.ComponentField, current: unknown): (item: Values) => Values | undefined {
  const items = itemsOf(current);
  if (!field.many) return () => items[0];
  const byId = new Map<unknown, Values[]>();
  for (const item of items) remember(byId, item.id, () => []).push(item);
  return (item) => {
    const matches = byId
      .get(Number(item.id))
      ?.filter(({ __component }) => (item.__component || __component) === __component);
    return matches?.length === 1 ? matches[0] : undefined;
  };
}

/**
 * Turns what a model sent into the engine's `data`, in which null erases. Whatever is not understood is passed on, for
 * the engine to refuse.
 */
export class InputNormalizer {
  /** A null or "" was left out at these paths. */
  readonly skipped: Path[] = [];
  readonly #mode: Mode;
  /** Each Markdown value has an empty list in the result, which `readMarkdown` fills. */
  readonly #pendingMarkdown: (MarkdownValue & { blocks: unknown[] })[] = [];

  constructor(mode: Mode) {
    this.#mode = mode;
  }

  /** A field that none of the `masks` allows is treated like a name that does not exist. */
  values(model: Content.Model, given: Values, current: Values | undefined, masks: Content.Mask[], path: Path): Values {
    const entries: [string, unknown][] = [];
    for (const [name, sent] of Object.entries(given)) {
      // Models fill optional fields with "" as they do with null. A patch or a replacement means the "" that it leaves.
      const value = sent === '' && this.#mode !== 'whole' ? null : sent;
      const field = model.fields.get(name);
      const isPlain = field?.kind === 'scalar' && field.type !== 'blocks' && field.type !== 'json';
      if (field?.system || (!field && name === '__component') || (isPlain && value !== null)) {
        if (value !== null) entries.push([name, value]);
        continue;
      }
      const inner = field ? masks.flatMap((mask) => maskOf(mask, field) ?? []) : [];
      const here = [...path, name];
      const result = field && inner.length > 0 ? this.#value(field, value, current?.[name], inner, here) : value;
      if (result !== null) entries.push([name, result]);
      else if (current?.[name] !== null) this.skipped.push(here);
    }
    for (const { name } of this.#mode === 'whole' && current ? model.declared : [])
      if (current?.[name] != null && !Object.hasOwn(given, name)) entries.push([name, null]);
    return Object.fromEntries(entries);
  }

  /** Completes the result of `values` by converting all of its Markdown together. */
  async readMarkdown(converter: MarkdownConverter): Promise<void> {
    if (this.#pendingMarkdown.length === 0) return;
    const converted = await converter.toBlocks(this.#pendingMarkdown);
    for (const [index, { blocks }] of this.#pendingMarkdown.entries())
      for (const node of converted[index]!) blocks.push(node);
  }

  #blocks(given: unknown, current: unknown, path: Path): unknown {
    const unpacked = parseIfJson(given);
    if (typeof given !== 'string' || (Array.isArray(unpacked) && unpacked.every(isRecord))) return unpacked;
    const blocks: unknown[] = [];
    this.#pendingMarkdown.push({ markdown: given, path: showPath(path), current, blocks });
    return blocks;
  }

  #value(field: Content.Field, given: unknown, current: unknown, masks: Content.Mask[], path: Path): unknown {
    if (given === null || given === current) return given;
    if (field.kind === 'scalar') {
      if (field.type === 'blocks') return this.#blocks(given, current, path);
      return this.#mode === 'whole' ? parseIfJson(given) : this.#mergeJson(parseIfJson(given), current, path);
    }
    const value = parseIfJson(given);
    const result =
      field.kind === 'component' ? this.#items(field, value, current, masks, path) : readLinks(value, path);
    // An object of nothing but nulls says no more than null does.
    return isEmptied(value, result) ? null : result;
  }

  #items(field: Content.ComponentField, value: unknown, current: unknown, masks: Content.Mask[], path: Path): unknown {
    const findCurrent = itemFinder(field, current);
    const convert = (given: unknown, here: Path): unknown => {
      const item = parseIfJson(given);
      if (!isRecord(item)) return item;
      const before = findCurrent(item);
      const component = modelOfItem(field, before ?? item);
      // The engine would find the component by the id even for a caller who cannot read it, and erase with its nulls.
      if (!component && !item.__component)
        refuseAt(
          [...here, '__component'],
          `is missing. Use one of: ${field.components.map(({ uid }) => uid).join(', ')}.`,
        );
      if (!component) return item;
      const changes = this.values(component, item, before, masks, here);
      return this.#mode === 'merged' ? { ...before, ...changes } : changes;
    };
    if (!Array.isArray(value)) return convert(value, path);
    return value.map((item, index) => convert(item, [...path, String(index)]));
  }

  #mergeJson(given: unknown, current: unknown, path: Path): unknown {
    if (!isRecord(given) || !isRecord(current)) return given;
    const changes = Object.entries(given).flatMap(([key, value]): [string, unknown][] => {
      const before = Object.hasOwn(current, key) ? current[key] : null;
      if (value !== null || before === null) return [[key, this.#mergeJson(value, before, [...path, key])]];
      this.skipped.push([...path, key]);
      return [];
    });
    return { ...current, ...Object.fromEntries(changes) };
  }
}

/** Says whether the meaning of this value depends on what the field holds now. */
export function needsCurrent(field: Content.Field | undefined, given: unknown): boolean {
  if (field?.kind === 'scalar')
    return field.type === 'json' ? given !== null : field.type === 'blocks' && typeof given === 'string';
  if (field?.kind !== 'component') return false;
  return itemsOf(parseIfJson(given))
    .map(parseIfJson)
    .filter(isRecord)
    .some((item) => {
      // An item of a zone may be given by its id alone.
      const component = modelOfItem(field, item);
      return (
        !component || Object.entries(item).some(([name, value]) => needsCurrent(component.fields.get(name), value))
      );
    });
}
