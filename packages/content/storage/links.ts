import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import {
  itemsOf,
  modelOfItem,
  type Model,
  type RelationField,
  type StoredField,
  type StoredRow,
  type Values,
} from '../schema/model.ts';

/** A document in one locale. The locale is empty when its type is not localized. */
export interface Target {
  documentId: string;
  locale: string;
}

const ROWS_A_STATEMENT = 10;
/**
 * Tells a row's links of one relation apart. Given the columns themselves, PostgreSQL may go by the index of targets,
 * and read every link to a popular one.
 */
export const WITHIN_ROW = `item || ' ' || target || ' ' || target_locale`;

/**
 * A row stores a link as a reference: the target's documentId. A localized row links within its own locale; a row
 * without one names the locale of a localized target, as "documentId:locale".
 */
export const referenceTo = (target: Target, holderLocale: string): string =>
  target.locale && !holderLocale ? `${target.documentId}:${target.locale}` : target.documentId;

/** References rely on an id having no colon. */
export const isDocumentId = (value: unknown): value is string =>
  typeof value === 'string' && /^[\w.~-]{1,255}$/.test(value);

export function targetOf(reference: string, field: RelationField, holderLocale: string): Target {
  if (!field.target.localized) return { documentId: reference, locale: '' };
  const [documentId = '', locale = holderLocale] = reference.split(':');
  return { documentId, locale };
}

export const referencesIn = (values: Values | undefined, field: RelationField): string[] =>
  (values?.[field.name] as string[] | null | undefined) ?? [];

/** The name of a field's links in `mortise_links`. */
export const relationName = (root: Model, field: RelationField): string =>
  field.parent === root ? `${root.uid}/${field.name}` : `${root.uid}/${field.parent.uid}/${field.name}`;

type Link = [relation: string, item: number, target: string, targetLocale: string];

function linksOf(root: Model, row: StoredRow | undefined): Map<string, Link> {
  const links = new Map<string, Link>();
  const collect = (model: Model, values: Values, item: number, locale: string): void => {
    for (const field of model.stored) {
      if (field.kind === 'component')
        for (const child of itemsOf(values[field.name])) {
          const component = modelOfItem(field, child);
          if (component) collect(component, child, child.id, locale);
        }
      if (field.kind !== 'relation' || field.owningField) continue;
      for (const reference of referencesIn(values, field)) {
        const target = targetOf(reference, field, locale);
        const link: Link = [relationName(root, field), item, target.documentId, target.locale];
        links.set(link.join(' '), link);
      }
    }
  };
  if (row) collect(root, row, 0, row.locale);
  return links;
}

let lastLinkedAt = 0;

/** Microseconds that never repeat in a process, so that the inverse side lists links in the order they were made. */
export const nextLinkedAt = (): number => (lastLinkedAt = Math.max(Date.now() * 1000, lastLinkedAt + 1));

/** Whether the targets of a type's own field list their owners, in the order in which the links were made. */
export const keepsOrder = (field: StoredField): field is RelationField =>
  field.kind === 'relation' && field.attribute.inversedBy !== undefined && !field.exclusive;

/** Notes the place that links have on their inverse side, so that a restore can put them back there. */
function keepFormerLinks(db: Database, relation: string, id: number, before: StoredRow, keys: string[]): void {
  db.queue(
    `insert into mortise_former_links (document_id, locale, is_draft, version, removed_at, relation, target, target_locale, linked_at)
     select ?, ?, ?, ?, ?, relation, target, target_locale, linked_at
     from mortise_links where relation = ? and row_id = ? and ${db.dialect.inList(WITHIN_ROW)}`,
    [
      before.documentId,
      before.locale,
      Number(before._draft),
      before._version,
      Date.now(),
      relation,
      id,
      db.dialect.list(keys),
    ],
  );
}

/** Updates the index with the difference between two states of one row. */
export function indexLinks(db: Database, model: Model, id: number, before?: StoredRow, after?: StoredRow): void {
  const [old, now] = [linksOf(model, before), linksOf(model, after)];
  const removed = new Map<string, string[]>();
  for (const [key, [relation, ...rest]] of old)
    if (!now.has(key)) remember(removed, relation, () => []).push(rest.join(' '));
  for (const [relation, keys] of removed) {
    if (model.stored.some((field) => keepsOrder(field) && relationName(model, field) === relation))
      keepFormerLinks(db, relation, id, before!, keys);
    db.queue(`delete from mortise_links where relation = ? and row_id = ? and ${db.dialect.inList(WITHIN_ROW)}`, [
      relation,
      id,
      db.dialect.list(keys),
    ]);
  }
  const added = [...now].filter(([key]) => !old.has(key)).map(([, link]) => [...link, id, nextLinkedAt()]);
  for (let start = 0; start < added.length; start += ROWS_A_STATEMENT) {
    const batch = added.slice(start, start + ROWS_A_STATEMENT);
    db.queue(
      `insert into mortise_links (relation, item, target, target_locale, row_id, linked_at)
       values ${batch.map(() => '(?, ?, ?, ?, ?, ?)').join(', ')} on conflict do nothing`,
      batch.flat(),
    );
  }
}
