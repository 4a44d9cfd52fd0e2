// A baseline is the source's text as it was when a locale was translated. A translation that has none is up to date, so
// the first change of the source stores one. It is kept apart from the revisions, which expire.
import type { Database, Migration, SqlValue } from '../../database/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import type { Model, Values } from '../schema/model.ts';
import { sqlType } from '../storage/columns.ts';

export const createBaselinesTable: Migration = async (_knex, db) => {
  const text = sqlType('text', db.dialect);
  // `change_set` is 0 for the live site.
  await db.write(
    `create table mortise_translations (
       change_set bigint not null, type ${text} not null, document_id ${text} not null, locale ${text} not null,
       source_locale ${text} not null, baseline text not null, former text, merged_from bigint,
       primary key (change_set, type, document_id, locale, source_locale))`,
  );
  await db.write('create index mortise_translations_document on mortise_translations (document_id)');
};

export interface BaselineKey {
  documentId: string;
  locale: string;
  sourceLocale: string;
}

export interface Baseline extends BaselineKey {
  text: Values;
  /** A change set has worked on the translation, and this is the baseline that its revert brings back. */
  former?: Values | null;
  mergedFrom?: number | null;
}

/** Gives the baselines in force. Those of the set come first, so the first one that is found for a key counts. */
export async function readBaselines(
  db: Database,
  model: Model,
  documentIds: readonly string[],
  setIds: number[] = [currentSetId() ?? 0, 0],
): Promise<Baseline[]> {
  const { dialect } = db;
  const rows = await db.select(
    `select document_id as "documentId", locale, source_locale as "sourceLocale", baseline as text, former,
       merged_from as "mergedFrom" from mortise_translations
     where ${dialect.inList('document_id')} and type = ? and ${dialect.inList('change_set + 0')} order by change_set + 0 desc`,
    [dialect.list(documentIds), model.uid, dialect.list(setIds)],
  );
  for (const row of rows) for (const name of ['text', 'former']) row[name] = JSON.parse(row[name] as string);
  return rows as unknown as Baseline[];
}

export const findBaseline = (all: readonly Baseline[], locale: string, sourceLocale: string): Baseline | undefined =>
  all.find((one) => one.locale === locale && one.sourceLocale === sourceLocale);

/** Lists those of these documents that have a baseline, without reading it. */
export async function withBaselines(db: Database, model: Model, documentIds: readonly string[]): Promise<string[]> {
  const rows = await db.select<{ id: string }>(
    `select distinct document_id as id from mortise_translations where ${db.dialect.inList('document_id')} and type = ?`,
    [db.dialect.list(documentIds), model.uid],
  );
  return rows.map(({ id }) => id);
}

const keyOf = (model: Model, { documentId, locale }: Omit<BaselineKey, 'sourceLocale'>): SqlValue[] => [
  currentSetId() ?? 0,
  model.uid,
  documentId,
  locale,
];

export function saveBaseline(db: Database, model: Model, baseline: Baseline, existing: 'keep' | 'replace'): void {
  const { sourceLocale, text, former, mergedFrom = null } = baseline;
  const replace =
    'update set baseline = excluded.baseline, former = excluded.former, merged_from = excluded.merged_from';
  db.queue(
    `insert into mortise_translations values (?, ?, ?, ?, ?, ?, ?, ?)
     on conflict (change_set, type, document_id, locale, source_locale) do ${existing === 'keep' ? 'nothing' : replace}`,
    [...keyOf(model, baseline), sourceLocale, JSON.stringify(text), former ? JSON.stringify(former) : null, mergedFrom],
  );
}

export function deleteBaselines(db: Database, model: Model, key: Omit<BaselineKey, 'sourceLocale'>): void {
  const sql = 'delete from mortise_translations where change_set = ? and type = ? and document_id = ? and locale = ?';
  db.queue(sql, keyOf(model, key));
}
