import type { Database } from '../../database/index.ts';
import { merged, remember } from '../../utils/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import type { Engine } from '../engine.ts';
import type { Access } from '../guard/access.ts';
import { maskOf, NO_FIELDS, type Mask } from '../guard/mask.ts';
import { alternativeTextIn } from '../images/alternative-text.ts';
import { collectRichText, type RichTextPlace } from '../images/images.ts';
import type { Document, DocumentState, VersionSummary } from '../query/params.ts';
import { narrow, parseQuery } from '../query/parse-query.ts';
import {
  ALWAYS,
  fieldIs,
  type Child,
  type ComponentChild,
  type JoinChild,
  type MorphChild,
  type Query,
  type Selection,
  type Visibility,
} from '../query/tree.ts';
import {
  FILE_UID,
  itemsOf,
  modelOfItem,
  type Item,
  type ScalarField,
  type StoredRow,
  type Values,
} from '../schema/model.ts';
import { ReadBudget } from './budget.ts';
import { filterItems } from './filter-items.ts';
import { enforcePopulated, groupBy, linkedCounts, linkedRows, type Holder } from './linked-rows.ts';
import { morphEntries } from './morph-entries.ts';
import { maskForRow } from './row-checks.ts';
import { lookUpRows, maskOfSelected, sizeOf } from './select.ts';
import { Yielder } from './yielder.ts';

/** `locale` is that of the row, or else of the nearest document above it that has one. */
type LocalizedHolder = Holder & { locale: string };

interface PendingField extends LocalizedHolder {
  output: Values;
  key: string;
  mask: Mask;
}

/** Only this many fields are read at once, since each may load rows before the budget has counted the others. */
const FIELDS_AT_ONCE = 8;

/** Turns rows into documents. Relations are filled a level at a time, with one statement for each populated field. */
class Presenter {
  readonly #engine: Engine;
  readonly #visibility: Visibility;
  readonly #budget: ReadBudget | undefined;
  readonly #yielder = new Yielder();
  readonly #richText: RichTextPlace[] = [];
  #waiting = new Map<Child, PendingField[]>();
  #populated = 0;
  /** This is filled only inside a change set. */
  #files: Values[] | undefined;

  constructor(engine: Engine, visibility: Visibility, budget: ReadBudget | undefined) {
    this.#budget = budget;
    this.#engine = engine;
    this.#visibility = visibility;
  }

  async present(selection: Selection, rows: readonly StoredRow[], masks: readonly Mask[]): Promise<Document[]> {
    const documents: Document[] = [];
    for (const row of rows) {
      if (this.#count(row)) await this.#yielder.pause();
      documents.push(this.#toDocument(selection, row, masks[documents.length]!));
    }
    while (this.#waiting.size > 0) {
      const level = [...this.#waiting];
      this.#waiting = new Map();
      for (let start = 0; start < level.length; start += FIELDS_AT_ONCE) {
        if (start > 0) await this.#yielder.pause();
        await Promise.all(
          level
            .slice(start, start + FIELDS_AT_ONCE)
            .map(([child, pending]) =>
              'query' in child ? this.#fillLinks(child, pending) : this.#fill(child, pending),
            ),
        );
      }
    }
    if (this.#files) await this.#engine.images.showStaged(this.#files);
    if (this.#richText.length > 0) await this.#engine.images.show(this.#richText, this.#budget);
    return documents;
  }

  /** Counts a row that is about to be shown, and says whether to pause for other requests first. */
  #count(row: StoredRow): boolean {
    const bytes = sizeOf(row);
    this.#budget?.show(bytes);
    return this.#yielder.isDue(bytes);
  }

  #toDocument(selection: Selection, row: StoredRow, mask: Mask, outerLocale: string = ''): Document {
    const holder = { model: selection.model, row, values: row, locale: row.locale || outerLocale };
    const document = this.#toOutput(selection, holder, mask);
    // `strapi.db.query` gives rows as they are stored.
    if (selection.model.uid === FILE_UID && this.#visibility !== 'any' && currentSetId() !== undefined)
      (this.#files ??= []).push(document);
    if (document.locale === '') document.locale = null;
    return document as Document;
  }

  #toOutput(selection: Selection, holder: LocalizedHolder, mask: Mask): Values {
    const { scalars, secrets, children } = selection;
    const output: Values = {};
    const { model, row, values, locale } = holder;
    for (const field of scalars) if (maskOf(mask, field)) output[field.name] = values[field.name] ?? null;
    if (locale && selection.model.uid === FILE_UID && 'alternativeText' in output)
      output.alternativeText = alternativeTextIn(locale, values);
    if (secrets) for (const { name } of secrets) Object.defineProperty(output, name, { enumerable: false });
    collectRichText(scalars, output, this.#richText);
    for (const child of children) {
      const { field } = child;
      const inner = maskOf(mask, field);
      if (!inner) continue;
      const key = child.alias ?? field.name;
      output[key] = null;
      if (field.kind === 'creator' && values[field.name] == null) continue;
      const slot: PendingField = { model, row, values, locale, output, key, mask: inner };
      if ('items' in child && !child.narrowed) this.#setItems(child, slot, itemsOf(values[field.name]));
      else remember(this.#waiting, child, () => []).push(slot);
    }
    return output;
  }

  #setItems(
    { field, items: queries, count }: ComponentChild,
    { model, row, locale, output, key, mask }: PendingField,
    items: readonly Item[],
  ): void {
    const shaped: Values[] = [];
    for (const values of items) {
      const component = modelOfItem(field, values);
      const query = component && queries.get(component);
      if (!query) continue;
      const item = this.#toOutput(query.selection, { model, row, values, locale }, mask);
      if (field.zone) item.__component = component.uid;
      shaped.push(item);
    }
    output[key] = count ? { count: shaped.length } : field.many ? shaped : (shaped[0] ?? null);
  }

  async #fill(child: Exclude<Child, JoinChild>, pending: PendingField[]): Promise<void> {
    if ('queryOf' in child) return this.#fillMorph(child, pending);
    if ('items' in child) {
      const lists = await filterItems(this.#engine.db, this.#visibility, child, pending, this.#yielder);
      for (const [index, slot] of pending.entries()) {
        if (this.#yielder.isDue(sizeOf(slot.row))) await this.#yielder.pause();
        this.#setItems(child, slot, lists[index]!);
      }
      return;
    }
    for (const { output, key, values } of pending)
      output[key] = (await this.#engine.creator(values[child.field.name] as number)) ?? null;
  }

  async #fillMorph(child: MorphChild, pending: PendingField[]): Promise<void> {
    const { many } = child.field;
    const lists = await morphEntries(this.#engine.db, child, pending, this.#visibility, this.#budget);
    enforcePopulated((this.#populated += lists.reduce((sum, { length }) => sum + length, 0)));
    for (const [index, { output, key, locale }] of pending.entries()) {
      const shown: Values[] = [];
      for (const entry of child.count ? [] : lists[index]!) {
        const { row, values, selection, mask } = entry;
        if (this.#count(row)) await this.#yielder.pause();
        const linked =
          values === row
            ? this.#toDocument(selection, row, mask, locale)
            : this.#toOutput(selection, { ...entry, locale: row.locale }, mask);
        shown.push(Object.assign(linked, { __type: selection.model.uid }));
      }
      output[key] = child.count ? { count: lists[index]!.length } : many ? shown : (shown[0] ?? null);
    }
  }

  async #fillLinks(child: JoinChild, pending: PendingField[]): Promise<void> {
    const { field, query } = child;
    const { db } = this.#engine;
    if (child.count) {
      const counts = await linkedCounts(db, child, pending, this.#visibility);
      pending.forEach(({ output, key }, index) => (output[key] = { count: counts[index] }));
      return;
    }
    const found = await linkedRows(db, child, pending, this.#visibility, this.#budget);
    const many = field.kind === 'localizations' || field.many;
    const lists = many ? found : found.map((list) => list.slice(0, 1));
    enforcePopulated((this.#populated += lists.reduce((sum, { length }) => sum + length, 0)));
    for (const [index, { output, key, locale }] of pending.entries()) {
      const documents: Document[] = [];
      for (const row of lists[index]!) {
        if (this.#count(row)) await this.#yielder.pause();
        documents.push(this.#toDocument(query.selection, row, maskOfSelected(query.access, row), locale));
      }
      output[key] = many ? documents : (documents[0] ?? null);
    }
  }
}

interface Presentation {
  query: Query;
  visibility: Visibility;
  withState?: boolean;
  /** A write that has had all the document's rows locked passes them here, which saves a statement. */
  otherRows?: readonly StoredRow[];
}

export async function presentMasked(
  engine: Engine,
  { query, visibility, withState, otherRows }: Presentation,
  rows: readonly StoredRow[],
  masks: readonly Mask[],
): Promise<Document[]> {
  const presenter = new Presenter(engine, visibility, ReadBudget.of(query.access));
  const [states, documents] = await Promise.all([
    withState && statesOf(engine.db, query.access, rows, otherRows),
    presenter.present(query.selection, rows, masks),
  ]);
  return states
    ? documents.map((document, index) => merged(document, { _state: states[index] }) as Document)
    : documents;
}

export const presentSelected = (engine: Engine, how: Presentation, rows: readonly StoredRow[]): Promise<Document[]> =>
  presentMasked(
    engine,
    how,
    rows,
    rows.map((row) => maskOfSelected(how.query.access, row)),
  );

/** Presents whole rows from memory. Of a row that the caller may write but not read, it gives only ids and times. */
export async function presentWhole(engine: Engine, how: Presentation, rows: readonly StoredRow[]): Promise<Document[]> {
  const masks: Mask[] = [];
  for (const row of rows) masks.push((await maskForRow(engine.db, how.query.access, row)) ?? NO_FIELDS);
  return presentMasked(engine, how, rows, masks);
}

const summaryQueries = new WeakMap<Access, Query>();

function summaryQuery(access: Access): Query {
  const query = parseQuery(access, { fields: 'id' });
  const scalars = ['createdAt', 'publishedAt'].map((name) => access.model.fields.get(name) as ScalarField);
  return { ...query, selection: { ...query.selection, scalars } };
}

function statusOf(row: StoredRow, versions: readonly StoredRow[]): DocumentState['status'] {
  if (!row._draft) return 'published';
  const published = versions.find(({ locale, _draft }) => locale === row.locale && !_draft);
  if (!published) return 'draft';
  return row.updatedAt > published.updatedAt ? 'modified' : 'published';
}

function summarise(row: StoredRow, versions: readonly StoredRow[]): VersionSummary {
  const { id, documentId, locale, createdAt, updatedAt, publishedAt } = row;
  return { id, documentId, locale: locale || null, status: statusOf(row, versions), createdAt, updatedAt, publishedAt };
}

/** Reads the documents' rows that the caller may see. It may leave out the given rows themselves. */
function readVersions(db: Database, access: Access, rows: readonly StoredRow[]): Promise<StoredRow[]> | StoredRow[] {
  const { model } = access;
  if (rows.length === 0 || !(model.localized || model.draftAndPublish)) return [];
  const query = remember(summaryQueries, access, () => summaryQuery(access));
  const documentIds = rows.map(({ documentId }) => documentId);
  const visibility = !model.localized && rows.every(({ _draft }) => _draft) ? 'published' : 'any';
  return lookUpRows(db, narrow(query, fieldIs(model, 'documentId', documentIds)), visibility);
}

/** The version comes from the row itself, so it can never be newer than the content that was read with it. */
async function statesOf(
  db: Database,
  access: Access,
  rows: readonly StoredRow[],
  known: readonly StoredRow[] | undefined,
): Promise<DocumentState[]> {
  const seesAllKnown = known && (known.length === 0 || access.where === ALWAYS);
  const found = seesAllKnown ? known : await readVersions(db, access, rows);
  const byDocument = groupBy(found, ({ documentId }) => documentId);
  return rows.map((row) => {
    const others = (byDocument.get(row.documentId) ?? []).filter(({ id }) => id !== row.id).sort((a, b) => a.id - b.id);
    const versions = [row, ...others];
    return {
      version: row._version,
      status: statusOf(row, versions),
      others: others.map((other) => summarise(other, versions)),
    };
  });
}
