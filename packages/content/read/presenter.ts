import { blankRecord, remember } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import type { Document } from '../query/params.ts';
import {
  narrowsItems,
  type Child,
  type ComponentChild,
  type JoinChild,
  type Selection,
  type Visibility,
} from '../query/tree.ts';
import { itemsOf, modelOfItem, type Item, type StoredRow, type Values } from '../schema/model.ts';
import { enforcePopulated, type Holder } from './holders.ts';
import { linkedCounts, linkedRows } from './linked-rows.ts';
import { selectItems } from './row-checks.ts';
import { maskOfSelected } from './select.ts';

/** A field of the output that waits for the database. */
interface Slot extends Holder {
  output: Values;
  mask: Mask;
}

/** With more fields than this, a document is quicker to copy from a blank than to build. */
const WIDE = 12;
const blanks = new WeakMap<Selection, Values>();

const blankOf = (selection: Selection): Values =>
  remember(blanks, selection, () =>
    blankRecord([...selection.scalars, ...selection.children.map(({ field }) => field)].map(({ name }) => name)),
  );

/** Turns rows into documents. Relations are filled a level at a time, with one statement for each populated field. */
export class Presenter {
  readonly #engine: Engine;
  readonly #visibility: Visibility;
  #waiting = new Map<Child, Slot[]>();
  #populated = 0;

  constructor(engine: Engine, visibility: Visibility) {
    this.#engine = engine;
    this.#visibility = visibility;
  }

  /** The document is whole once `finish` resolves. */
  add(selection: Selection, row: StoredRow, mask: Mask): Document {
    const document = this.#shape(selection, { model: selection.model, row, values: row }, mask);
    if (document.locale === '') document.locale = null;
    return document as Document;
  }

  async finish(): Promise<void> {
    while (this.#waiting.size > 0) {
      const level = [...this.#waiting];
      this.#waiting = new Map();
      await Promise.all(
        level.map(([child, slots]) => ('query' in child ? this.#fillLinks(child, slots) : this.#fill(child, slots))),
      );
    }
  }

  #shape(selection: Selection, holder: Holder, mask: Mask): Values {
    const { scalars, children } = selection;
    const isWide = mask === true && scalars.length + children.length > WIDE;
    const output: Values = isWide ? { ...blankOf(selection) } : {};
    const { model, row, values } = holder;
    for (const field of scalars) if (maskOf(mask, field)) output[field.name] = values[field.name] ?? null;
    for (const child of children) {
      const { field } = child;
      const inner = maskOf(mask, field);
      if (!inner) continue;
      output[field.name] = null;
      if (field.kind === 'creator' && values[field.name] == null) continue;
      const slot: Slot = { model, row, values, output, mask: inner };
      if ('items' in child && !child.narrowed) this.#place(child, slot, itemsOf(values[field.name]));
      else remember(this.#waiting, child, () => []).push(slot);
    }
    return output;
  }

  #place(
    { field, items: queries, count }: ComponentChild,
    { model, row, output, mask }: Slot,
    items: readonly Item[],
  ): void {
    const shaped: Values[] = [];
    for (const values of items) {
      const component = modelOfItem(field, values);
      const query = component && queries.get(component);
      if (!query) continue;
      const item = this.#shape(query.selection, { model, row, values }, mask);
      if (field.zone) item.__component = component.uid;
      shaped.push(item);
    }
    output[field.name] = count ? { count: shaped.length } : field.many ? shaped : (shaped[0] ?? null);
  }

  async #fill(child: Exclude<Child, JoinChild>, slots: Slot[]): Promise<void> {
    const { name } = child.field;
    for (const slot of slots) {
      if ('items' in child) this.#place(child, slot, await this.#narrow(child, slot));
      else slot.output[name] = (await this.#engine.creator(slot.values[name] as number)) ?? null;
    }
  }

  /** A zone keeps its own order; its components' filters only leave items out. */
  async #narrow({ field, items: queries }: ComponentChild, { model, row, values }: Slot): Promise<Item[]> {
    const items = itemsOf(values[field.name]);
    const kept: Item[] = [];
    for (const [component, query] of queries) {
      const own = items.filter((item) => modelOfItem(field, item) === component);
      const holder = { model, row, visibility: this.#visibility };
      kept.push(
        ...(own.length > 0 && narrowsItems(query) ? await selectItems(this.#engine.db, holder, own, query) : own),
      );
    }
    const chosen = new Set(kept);
    return field.zone ? items.filter((item) => chosen.has(item)) : kept;
  }

  async #fillLinks(child: JoinChild, slots: Slot[]): Promise<void> {
    const { field, query } = child;
    const { db } = this.#engine;
    if (child.count) {
      const counts = await linkedCounts(db, child, slots, this.#visibility);
      slots.forEach(({ output }, index) => (output[field.name] = { count: counts[index] }));
      return;
    }
    const lists = await linkedRows(db, child, slots, this.#visibility);
    const many = field.kind === 'localizations' || field.many;
    slots.forEach(({ output }, index) => {
      const rows = many ? lists[index]! : lists[index]!.slice(0, 1);
      enforcePopulated((this.#populated += rows.length));
      const documents = rows.map((row) => this.add(query.selection, row, maskOfSelected(query.access, row)));
      output[field.name] = many ? documents : (documents[0] ?? null);
    });
  }
}
