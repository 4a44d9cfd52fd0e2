import {
  itemsOf,
  modelOfItem,
  referencesIn,
  targetOf,
  type Model,
  type RelationField,
  type StoredField,
  type StoredRow,
  type Target,
  type Values,
} from '../../content/index.ts';
import { quoteName } from '../../database/index.ts';
import { BATCH_ROWS, type ImportJob } from './job.ts';

const rowKey = (model: Model, { documentId, locale, _draft }: StoredRow): string =>
  [model.uid, documentId, locale, _draft].join(' ');

/** Handles links from imported entries to types that the import leaves as they are. */
export class OutsideLinks {
  readonly #job: ImportJob;
  readonly #imported: readonly Model[];

  constructor(job: ImportJob, imported: readonly Model[]) {
    this.#job = job;
    this.#imported = imported;
    job.scratch.run('create table outside_links (type text, document_id text, locale text, field text)');
    job.scratch.run('create index outside_links_target on outside_links (type, document_id)');
    job.scratch.run('create table replaced_rows (key text primary key, row text)');
  }

  record(field: RelationField, references: readonly string[], holderLocale: string): void {
    if (field.target.external || this.#imported.includes(field.target)) return;
    for (const reference of references) {
      const { documentId, locale } = targetOf(reference, field, holderLocale);
      const link = [field.target.uid, documentId, locale, `${field.parent.uid}.${field.name}`];
      this.#job.scratch.run('insert into outside_links values (?, ?, ?, ?)', ...link);
    }
  }

  /** Reports the links whose target the site lacks. They are stored all the same, since a link names a document. */
  async noteMissing(): Promise<void> {
    const { scratch, site, report } = this.#job;
    const { db, content } = site;
    const next = `select distinct document_id as id from outside_links where type = ? and document_id > ?
      order by 1 limit ${BATCH_ROWS}`;
    const remove = 'delete from outside_links where type = ? and document_id = ? and locale = ?';
    for (const { uid, table } of content.contentTypes())
      for (let last: string | undefined = ''; last !== undefined;) {
        const ids: string[] = scratch.all<{ id: string }>(next, uid, last).map(({ id }) => id);
        const found = await db.select<Target>(
          `select document_id as "documentId", locale from ${quoteName(table)} where ${db.dialect.inList('document_id')}`,
          [db.dialect.list(ids)],
        );
        for (const { documentId, locale } of found) scratch.run(remove, uid, documentId, locale);
        last = ids[BATCH_ROWS - 1];
      }
    const missing = 'select field, type, count(*) as total from outside_links group by field, type';
    for (const { field, type, total } of scratch.each<{ field: string; type: string; total: number }>(missing))
      report.note(
        `Links of ${field} lead to entries of ${type} that this site lacks, and show once those are imported`,
        total,
      );
  }

  /** Remembers rows that are about to be replaced, if they can hold links that the archive knows nothing of. */
  rememberReplaced(model: Model, rows: readonly StoredRow[]): void {
    if (!this.#hasUnknownLinks(model)) return;
    for (const row of rows)
      this.#job.scratch.run('insert into replaced_rows values (?, ?)', rowKey(model, row), JSON.stringify(row));
  }

  keepFromReplaced(model: Model, row: StoredRow): void {
    const found = this.#job.scratch.get<{ row: string }>(
      'select row from replaced_rows where key = ?',
      rowKey(model, row),
    );
    if (found) this.keep(model, row, JSON.parse(found.row) as Values);
  }

  /** Copies the links that the archive knows nothing of from the site's row or component to the archive's. */
  keep(model: Model, archived: Values, current: Values): void {
    for (const field of model.declared) {
      if (this.#isUnknown(field) && current[field.name] != null) {
        archived[field.name] = current[field.name];
        if (!field.owningField)
          this.#job.report.note(
            `Kept this site's links of ${model.uid}.${field.name}, since the archive lacks the type that they lead to`,
            referencesIn(current, field).length,
          );
      }
      if (field.kind !== 'component') continue;
      const keyOf = (item: Values): string => (field.many ? JSON.stringify([item.__component, item.id]) : '');
      const items = new Map(itemsOf(current[field.name]).map((item) => [keyOf(item), item]));
      for (const item of itemsOf(archived[field.name]))
        if (items.has(keyOf(item))) this.keep(modelOfItem(field, item)!, item, items.get(keyOf(item))!);
    }
  }

  /**
   * An export that leaves a type out also lacks the order of the links from that type. Unless it lists its types, as
   * Mortise's do, it lacks the links to that type as well.
   */
  #isUnknown(field: StoredField): field is RelationField {
    const { exportedTypes, totals } = this.#job;
    if (field.kind !== 'relation' || field.target.external || (exportedTypes && !field.owningField)) return false;
    return !totals.has(field.target.uid) && (this.#job.merge || !this.#imported.includes(field.target));
  }

  #hasUnknownLinks(model: Model): boolean {
    return model.declared.some((field) =>
      field.kind === 'component' ? field.components.some((one) => this.#hasUnknownLinks(one)) : this.#isUnknown(field),
    );
  }
}
