import { errors } from '../../utils/index.ts';
import { differenceOf, type Difference } from '../compare/difference.ts';
import type { Engine } from '../engine.ts';
import { accessOf, type Access } from '../guard/access.ts';
import type { Guard } from '../guard/guard.ts';
import { maskOf } from '../guard/mask.ts';
import { groupBy } from '../read/linked-rows.ts';
import { maskForRow } from '../read/row-checks.ts';
import { readableRows, scanReadable, type ReadableRow, type ScanOptions } from '../read/scan.ts';
import type { Model, StoredField, StoredRow, Values } from '../schema/model.ts';
import { lockDocument } from '../storage/rows.ts';
import { saveRow } from '../storage/save.ts';
import { isEditable } from '../write/call.ts';
import { requirePermission } from '../write/permissions.ts';
import { inWriteTransaction } from '../write/write-row.ts';
import { findBaseline, readBaselines, saveBaseline, withBaselines, type Baseline } from './baselines.ts';
import { fieldsWithOtherText, localizedText, localizedTextFields } from './localized-text.ts';
import { editBaseline, sourceAmong, withFieldsOf } from './track.ts';

/** The texts of this many documents are in memory at a time. */
const TEXTS_PER_READ = 50;

/** Says what is left to translate in one document, among the locales and fields that the caller may read. */
export interface TranslationState {
  documentId: string;
  sourceLocale: string;
  missing: string[];
  /** `changes` leads from the source's text when the locale was translated to its text now. */
  outdated: { locale: string; changes: Difference[] }[];
}

export type ArchivedBaseline = Pick<Baseline, 'sourceLocale' | 'text'>;

type TranslationEngine = Engine & { model(uid: string): Model };

/** `strapi.content.translations`. It works on drafts, and inside the change set that is in force. */
export class Translations {
  readonly #engine: TranslationEngine;

  constructor(engine: TranslationEngine) {
    this.#engine = engine;
  }

  /** Gives the state of each readable document by its id, in two statements if no source has changed. */
  async of(uid: string, documentIds: readonly string[], guard?: Guard): Promise<Map<string, TranslationState>> {
    const access = accessOf(guard, 'read', this.#engine.model(uid));
    const states = access.model.localized ? await this.#states(access, await this.#drafts(access, documentIds)) : [];
    return new Map(states.map((state) => [state.documentId, state]));
  }

  /** Yields the documents that have a missing or outdated locale, in the order of their documentIds. */
  async *unfinished(uid: string, options: ScanOptions, guard?: Guard): AsyncGenerator<TranslationState> {
    const access = accessOf(guard, 'read', this.#engine.model(uid));
    if (!access.model.localized) return;
    for await (const rows of scanReadable(this.#engine.db, { access, visibility: 'draft' }, options))
      yield* (await this.#states(access, rows)).filter(({ missing, outdated }) => missing.length + outdated.length > 0);
  }

  /** Records that a translation is still right. It gets a revision, and stays published or modified as it was. */
  async confirm(
    uid: string,
    { documentId, locale }: { documentId: string; locale: string },
    guard?: Guard,
  ): Promise<void> {
    const engine = this.#engine;
    const call = { engine, model: engine.model(uid), guard };
    const { model } = call;
    const reader = accessOf(guard, 'read', model);
    await inWriteTransaction(call, async () => {
      const drafts: StoredRow[] = [];
      for (const row of await lockDocument(engine.db, model, documentId))
        if (isEditable(model, row) && (await maskForRow(engine.db, reader, row))) drafts.push(row);
      const row = drafts.find((draft) => draft.locale === locale);
      if (!row) throw new errors.NotFoundError(`There is no such document in the locale "${locale.slice(0, 40)}".`);
      const source = sourceAmong(drafts, (await engine.locales()).default)!;
      if (source === row)
        throw new errors.ValidationError(`"${locale}" is this document's source. Give the locale of a translation.`);
      const masks = [await requirePermission(call, 'update', row), (await maskForRow(engine.db, reader, source))!];
      // Nobody vouches for a field that they cannot read in the source, or could not correct.
      const names = localizedTextFields(model)
        .filter((field) => masks.every((mask) => maskOf(mask, field)))
        .map(({ name }) => name);
      await saveRow(engine, model, 'update', row, { ...row, _version: row._version + 1 });
      await editBaseline(engine, model, { source, locale }, (old, current) => withFieldsOf(old, names, current));
    });
  }

  /** @internal Finds the outdated translations among those that an earlier release stored, up to the time `since`. */
  async recoverFromHistory(since: string, signal?: AbortSignal): Promise<void> {
    const { recoverBaselines } = await import('./from-history.ts');
    await recoverBaselines(this.#engine, since, signal);
  }

  /** @internal Gives what an archive must say of each of these rows, so that an outdated translation stays so. */
  async exportBaselines(model: Model, rows: readonly StoredRow[]): Promise<Map<StoredRow, ArchivedBaseline[]>> {
    const drafts = model.localized ? rows.filter((row) => isEditable(model, row)) : [];
    const ids = drafts.map(({ documentId }) => documentId);
    const all = ids.length > 0 ? await readBaselines(this.#engine.db, model, ids) : [];
    const byRow = groupBy(all, ({ documentId, locale }) => `${documentId} ${locale}`);
    const found = new Map<StoredRow, ArchivedBaseline[]>();
    for (const row of drafts) {
      const own = byRow.get(`${row.documentId} ${row.locale}`);
      if (own)
        found.set(
          row,
          own.map(({ sourceLocale, text }) => ({ sourceLocale, text })),
        );
    }
    return found;
  }

  /** @internal Call it after the translation's row has been saved. */
  importBaseline(model: Model, documentId: string, locale: string, { sourceLocale, text }: ArchivedBaseline): void {
    if (!model.localized) return;
    saveBaseline(
      this.#engine.db,
      model,
      { documentId, locale, sourceLocale, text: localizedText(model, text) },
      'replace',
    );
  }

  /** Runs a mechanical edit, after which whatever was outdated still is. Call it with the document locked. */
  async keepingOutdated<Result>(uid: string, documentId: string, edit: () => Promise<Result>): Promise<Result> {
    const engine = this.#engine;
    const model = engine.model(uid);
    const baselines = model.localized ? await readBaselines(engine.db, model, [documentId]) : [];
    if (baselines.length === 0) return edit();
    const readSource = async (): Promise<StoredRow> => {
      const drafts = (await lockDocument(engine.db, model, documentId)).filter((row) => isEditable(model, row));
      return sourceAmong(drafts, (await engine.locales()).default)!;
    };
    const before = await readSource();
    const result = await edit();
    const source = await readSource();
    for (const locale of new Set(baselines.map((baseline) => baseline.locale))) {
      const old = findBaseline(baselines, locale, source.locale)?.text;
      const names = old ? fieldsWithOtherText(old, localizedText(model, before)) : [];
      if (names.length > 0)
        await editBaseline(engine, model, { source, locale }, (baseline) => withFieldsOf(baseline, names, old!));
    }
    return result;
  }

  #drafts(access: Access, documentIds: readonly string[], fields?: StoredField[]): Promise<ReadableRow[]> {
    return readableRows(this.#engine.db, {
      access,
      visibility: 'draft',
      fields,
      where: (sql) => sql.inList('t.document_id', documentIds),
    });
  }

  async #states(access: Access, rows: readonly ReadableRow[]): Promise<TranslationState[]> {
    const { db } = this.#engine;
    const { model } = access;
    const { default: usual, codes } = await this.#engine.locales();
    const wanted = codes.filter((code) => access.locales?.includes(code) ?? true);
    const documents = groupBy(
      rows.map(({ row }) => row),
      (row) => row.documentId,
    );
    const states = new Map<string, TranslationState>();
    for (const [documentId, drafts] of documents) {
      const missing = wanted.filter((code) => !drafts.some(({ locale }) => locale === code));
      states.set(documentId, { documentId, sourceLocale: sourceAmong(drafts, usual)!.locale, missing, outdated: [] });
    }

    const changed = await withBaselines(db, model, [...states.keys()]);
    for (let start = 0; start < changed.length; start += TEXTS_PER_READ) {
      const ids = changed.slice(start, start + TEXTS_PER_READ);
      const baselines = groupBy(await readBaselines(db, model, ids), (baseline) => baseline.documentId);
      for (const { row, mask } of await this.#drafts(access, ids, localizedTextFields(model))) {
        const state = states.get(row.documentId)!;
        if (row.locale !== state.sourceLocale) continue;
        for (const { locale } of documents.get(row.documentId)!) {
          const old = findBaseline(baselines.get(row.documentId) ?? [], locale, row.locale)?.text;
          const changes = old ? textChanges(localizedText(model, old, mask), localizedText(model, row, mask)) : [];
          if (changes.length > 0) state.outdated.push({ locale, changes });
        }
      }
    }
    return [...states.values()];
  }
}

const textChanges = (before: Values, after: Values): Difference[] =>
  differenceOf({ declared: fieldsWithOtherText(before, after).map((name) => ({ name })) }, before, after);
