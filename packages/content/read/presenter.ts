import { blankRecord, remember } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import { collectRichText, type RichTextPlace } from '../images/images.ts';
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
import type { ReadBudget } from './budget.ts';
import { enforcePopulated, type Holder } from './holders.ts';
import { linkedCounts, linkedRows } from './linked-rows.ts';
import { selectItems } from './row-checks.ts';
import { maskOfSelected, sizeOf } from './select.ts';
import { Turns } from './turns.ts';

/** A field of the output that waits for the database. */
interface Slot extends Holder {
  output: Values;
  mask: Mask;
}

/** With more fields than this, a document is quicker to copy from a blank than to build. */
const WIDE = 12;
/** The fields of a level that are read at once. Each may load rows before the others have counted theirs. */
const FIELDS_AT_ONCE = 8;
/** What a statement for the items of one list counts as, in bytes of content. */
const STATEMENT_BYTES = 5000;
const blanks = new WeakMap<Selection, Values>();

const blankOf = (selection: Selection): Values =>
  remember(blanks, selection, () =>
    blankRecord([...selection.scalars, ...selection.children.map(({ field }) => field)].map(({ name }) => name)),
  );

/** Turns rows into documents. Relations are filled a level at a time, with one statement for each populated field. */
export class Presenter {
  readonly #engine: Engine;
  readonly #visibility: Visibility;
  readonly #budget: ReadBudget | undefined;
  readonly #turns = new Turns();
  readonly #richText: RichTextPlace[] = [];
  #waiting = new Map<Child, Slot[]>();
  #populated = 0;

  constructor(engine: Engine, visibility: Visibility, budget: ReadBudget | undefined) {
    this.#budget = budget;
    this.#engine = engine;
    this.#visibility = visibility;
  }

  /** `masks` has the readable fields of each row. */
  async present(selection: Selection, rows: readonly StoredRow[], masks: readonly Mask[]): Promise<Document[]> {
    const documents: Document[] = [];
    for (const row of rows) {
      if (this.#count(row)) await this.#turns.next();
      documents.push(this.#add(selection, row, masks[documents.length]!));
    }
    while (this.#waiting.size > 0) {
      const level = [...this.#waiting];
      this.#waiting = new Map();
      for (let start = 0; start < level.length; start += FIELDS_AT_ONCE) {
        if (start > 0) await this.#turns.next();
        await Promise.all(
          level
            .slice(start, start + FIELDS_AT_ONCE)
            .map(([child, slots]) => ('query' in child ? this.#fillLinks(child, slots) : this.#fill(child, slots))),
        );
      }
    }
    if (this.#richText.length > 0) await this.#engine.images.show(this.#richText, this.#budget);
    return documents;
  }

  /** Counts a row that is about to be shown, and says whether other callers should have a turn first. */
  #count(row: StoredRow): boolean {
    const bytes = sizeOf(row);
    this.#budget?.show(bytes);
    return this.#turns.isOver(bytes);
  }

  #add(selection: Selection, row: StoredRow, mask: Mask): Document {
    const document = this.#shape(selection, { model: selection.model, row, values: row }, mask);
    if (document.locale === '') document.locale = null;
    return document as Document;
  }

  #shape(selection: Selection, holder: Holder, mask: Mask): Values {
    const { scalars, children } = selection;
    const isWide = mask === true && scalars.length + children.length > WIDE;
    const output: Values = isWide ? { ...blankOf(selection) } : {};
    const { model, row, values } = holder;
    for (const field of scalars) if (maskOf(mask, field)) output[field.name] = values[field.name] ?? null;
    collectRichText(scalars, output, this.#richText);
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
      if ('items' in child && this.#turns.isOver(STATEMENT_BYTES + sizeOf(slot.row))) await this.#turns.next();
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
    const found = await linkedRows(db, child, slots, this.#visibility, this.#budget);
    const many = field.kind === 'localizations' || field.many;
    const lists = many ? found : found.map((list) => list.slice(0, 1));
    enforcePopulated((this.#populated += lists.reduce((sum, { length }) => sum + length, 0)));
    for (const [index, { output }] of slots.entries()) {
      const documents: Document[] = [];
      for (const row of lists[index]!) {
        if (this.#count(row)) await this.#turns.next();
        documents.push(this.#add(query.selection, row, maskOfSelected(query.access, row)));
      }
      output[field.name] = many ? documents : (documents[0] ?? null);
    }
  }
}
