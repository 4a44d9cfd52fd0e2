// Turns two states of a document into what the panel's `Difference` shows, without what the admin may not read.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, itemsOf, modelOfItem, populateEverything, remember, type Content } from 'mortise-cms/internal';
import { displayName } from '../../../shared/content-types.ts';
import { MarkdownConverter } from '../../../shared/markdown/index.ts';
import { parsePath } from '../../../shared/paths.ts';
import { titleOf } from '../names.ts';
import type { FieldChange, ItemChange } from '../shapes/difference.ts';
import { align, type Aligned } from './align.ts';
import { linkChanges, type Reader } from './links.ts';

/** This stands in a recorded call for a value that the admin may not read. */
export const HIDDEN = '[hidden]';

interface Sides {
  name: string;
  before: unknown;
  after: unknown;
}

const withoutIds = (key: string, value: unknown): unknown => (key === 'id' ? undefined : value);

/** A list that was written anew has new ids, so its items are paired by content, and then by component. */
function alignItems(before: Content.Item[], after: Content.Item[]): Aligned<Content.Item>[] {
  const byId = (item: Content.Item): string => `${item.__component} ${item.id}`;
  const byContent = (item: Content.Item): string => JSON.stringify(item, withoutIds);
  const ids = new Set(before.map(byId));
  const keepsIds = after.some((item) => ids.has(byId(item)));
  return align(before, after, [...(keepsIds ? [byId] : []), byContent, ...(keepsIds ? [] : [byComponent])]);
}

const byComponent = (item: Content.Item): string => item.__component ?? '';

/** Copies a field's value with one side of each difference put in. It gives undefined if a path leads nowhere. */
function withSide(value: unknown, differences: readonly Content.Difference[], side: 'before' | 'after'): unknown {
  const root = { value: structuredClone(value) };
  for (const difference of differences) {
    const steps = ['value', ...parsePath(difference.path).slice(1)];
    const last = steps.pop()!;
    const holder = steps.reduce<unknown>((at, step) => (Object.hasOwn(at ?? {}, step) ? Object(at)[step] : null), root);
    if (typeof holder !== 'object' || holder === null) return undefined;
    Object.defineProperty(holder, last, { value: difference[side] ?? null, enumerable: true, configurable: true });
  }
  return root.value;
}

/** Populates what a comparison needs. The inverse side of a link shows in the document that owns it. */
export const populateForComparison = (view: Content.View, hasInverse: boolean = false): Content.Populate =>
  populateEverything(view, (field) => {
    if (field.kind === 'morph') return { fields: ['locale'] };
    if (field.kind !== 'relation' || (field.owningField && !hasInverse)) return false;
    return { fields: [field.target.localized ? 'locale' : 'documentId'] };
  });

/** One request has one of these. The values must have been read under the admin's guard. */
export class Differences {
  readonly #reader: Reader;
  readonly #markdown = new MarkdownConverter();

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  /** A state that does not exist counts as empty. */
  ofDocuments(uid: string, before?: Content.Values | null, after?: Content.Values | null): Promise<FieldChange[]> {
    return this.#ofValues(this.#view(uid), before, after);
  }

  /**
   * Takes differences that are listed by path, as a preview or a conflict has them. The rest of each field comes from
   * `document`, so that a list is compared whole and a change of order shows as one.
   */
  async ofPaths(
    uid: string,
    differences: readonly Content.Difference[],
    document?: Content.Values | null,
  ): Promise<FieldChange[]> {
    const byField = new Map<string, Content.Difference[]>();
    for (const difference of differences) remember(byField, parsePath(difference.path)[0]!, () => []).push(difference);
    const joined = [...byField].flatMap(([path, parts]) => {
      const [before, after] = [withSide(document?.[path], parts, 'before'), withSide(document?.[path], parts, 'after')];
      return before === undefined || after === undefined ? parts : { path, before, after };
    });
    const changes: FieldChange[] = [];
    for (const { path, before, after } of joined) {
      const steps = parsePath(path);
      const name = steps.map((step) => (/^\d+$/.test(step) ? Number(step) + 1 : step)).join('.');
      const found = fieldAt(this.#view(uid), steps);
      const change = found ? await this.#ofField(...found, { name, before, after }) : hidden(name);
      // A path that ends in a position leads to one entry, which has no list around it.
      if (change && 'isList' in change && /\.\d+$/.test(path)) change.isList = false;
      if (change) changes.push(change);
    }
    return changes;
  }

  #view(uid: string): Content.View {
    return this.#reader.strapi.content.view(uid, this.#reader.guard);
  }

  async #ofValues(
    view: Content.View,
    before: Content.Values | null | undefined,
    after: Content.Values | null | undefined,
  ): Promise<FieldChange[]> {
    const changes: FieldChange[] = [];
    for (const field of view.model.declared.filter((each) => view.sees(each))) {
      const { name } = field;
      const change = await this.#ofField(view, field, { name, before: before?.[name], after: after?.[name] });
      if (change) changes.push(change);
    }
    return changes;
  }

  async #ofField(view: Content.View, field: Content.StoredField, sides: Sides): Promise<FieldChange | undefined> {
    const { name, before = null, after = null } = sides;
    if ([before, after].includes(HIDDEN)) return hidden(name);
    if (isDeepStrictEqual(before, after)) return undefined;
    if (field.kind === 'component') return this.#ofItems(view, field, sides);
    if (field.kind !== 'scalar') return linkChanges(this.#reader, field, sides);
    const shown = async (value: unknown): Promise<unknown> =>
      field.type === 'blocks' && Array.isArray(value) ? (await this.#markdown.toMarkdown([value]))[0] : value;
    return { name, kind: 'value', type: field.type, before: await shown(before), after: await shown(after) };
  }

  async #ofItems(view: Content.View, field: Content.ComponentField, sides: Sides): Promise<FieldChange | undefined> {
    const known = (value: unknown): Content.Item[] =>
      itemsOf(value).filter((item) => isRecord(item) && modelOfItem(field, item));
    const entries = alignItems(known(sides.before), known(sides.after));
    const items: ItemChange[] = [];
    for (const { before, after, ...entry } of entries) {
      const inside = view.inside(field, modelOfItem(field, (after ?? before)!)!);
      const fields = await this.#ofValues(inside, before, after);
      if (entry.state === 'kept' && fields.length === 0) continue;
      items.push({
        ...entry,
        component: displayName(inside.model),
        title: titleOf(inside, (after ?? before)!),
        fields,
      });
    }
    if (items.length === 0) return undefined;
    return { name: sides.name, kind: 'items', isList: field.many, items, unchanged: entries.length - items.length };
  }
}

const hidden = (name: string): FieldChange => ({ name, kind: 'hidden' });

/** Finds the field that a path ends in, or ends inside of. In a zone, it tries each component. */
function fieldAt(
  view: Content.View,
  [name, ...rest]: readonly string[],
): [Content.View, Content.StoredField] | undefined {
  const field = view.model.declared.find((each) => each.name === name && view.sees(each));
  const inner = /^\d+$/.test(rest[0] ?? '') ? rest.slice(1) : rest;
  if (field?.kind !== 'component' || inner.length === 0) return field && [view, field];
  return field.components.map((component) => fieldAt(view.inside(field, component), inner)).find(Boolean);
}
