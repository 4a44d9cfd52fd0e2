import { type Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { currentSetId, keyInSet } from '../change-sets/overlay.ts';
import { linkSource, rowSource, writableLinks } from '../change-sets/sources.ts';
import {
  itemsOf,
  modelOfItem,
  type Model,
  type MorphField,
  type RelationField,
  type StoredField,
  type StoredRow,
  type Values,
} from '../schema/model.ts';
import { splitReference, typedReference } from '../schema/morphs.ts';
import { insertAll, lockDocument } from './rows.ts';

/** Names a document in one locale. The locale is empty when its type is not localized. */
export interface Target {
  documentId: string;
  locale: string;
}

/**
 * This expression tells a row's links of one relation apart. Given the columns themselves, PostgreSQL may use the
 * index of targets, and read every link to a popular one.
 */
export const LINK_KEY = `item || ' ' || target || ' ' || target_locale`;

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

export function referencesIn(values: Values | undefined, field: RelationField | MorphField): string[] {
  const stored = (values?.[field.name] as string[] | null | undefined) ?? [];
  if (field.kind === 'morph' || !field.isBranch) return stored;
  return stored.map(splitReference).flatMap(([uid, reference]) => (uid === field.target.uid ? reference : []));
}

/** Gives what a field stores once it has these references. A branch leaves the links to other types in their places. */
export function storedLinks(values: Values, field: RelationField, references: string[]): string[] | null {
  let links = references;
  if (field.isBranch) {
    const { uid } = field.target;
    const wanted = new Set(references.map((reference) => typedReference(uid, reference)));
    const stored = (field.many || wanted.size === 0 ? (values[field.name] as string[] | null) : null) ?? [];
    links = [...new Set([...stored.filter((link) => splitReference(link)[0] !== uid || wanted.has(link)), ...wanted])];
  }
  return links.length > 0 ? links : null;
}

/** Gives the name of a field's links in `mortise_links`. */
export function relationName(root: Model, field: RelationField): string {
  const name = field.parent === root ? `${root.uid}/${field.name}` : `${root.uid}/${field.parent.uid}/${field.name}`;
  return field.isBranch ? `${name}/${field.target.uid}` : name;
}

type Link = [relation: string, item: number, target: string, targetLocale: string];

export function linksOf(root: Model, row: StoredRow | undefined): Map<string, Link> {
  const links = new Map<string, Link>();
  const add = (field: RelationField, reference: string, item: number, locale: string): void => {
    const target = targetOf(reference, field, locale);
    const link: Link = [relationName(root, field), item, target.documentId, target.locale];
    links.set(link.join(' '), link);
  };
  const collect = (model: Model, values: Values, item: number, locale: string): void => {
    for (const field of model.stored) {
      if (field.kind === 'component')
        for (const child of itemsOf(values[field.name])) {
          const component = modelOfItem(field, child);
          if (component) collect(component, child, child.id, locale);
        }
      if (field.kind === 'morph')
        for (const [uid, reference] of referencesIn(values, field).map(splitReference))
          if (field.branches.has(uid)) add(field.branches.get(uid)!, reference, item, locale);
      if (field.kind !== 'relation' || field.owningField) continue;
      for (const reference of referencesIn(values, field)) add(field, reference, item, locale);
    }
  };
  if (row) collect(root, row, 0, row.locale);
  return links;
}

/** Lists the relation of each link that a row holds. */
export const relationsIn = (model: Model, row: StoredRow): string[] =>
  [...linksOf(model, row).values()].map(([relation]) => relation);

let lastLinkedAt = 0;

/** Gives microseconds that never repeat in a process, so that the inverse side lists links in the order made. */
export const nextLinkedAt = (): number => (lastLinkedAt = Math.max(Date.now() * 1000, lastLinkedAt + 1));

/** The targets of such a field list their owners in the order in which the links were made. */
export const keepsOrder = (field: StoredField): field is RelationField =>
  field.kind === 'relation' && field.attribute.inversedBy !== undefined && !field.exclusive;

/** Notes the place that links have on their inverse side, so that a restore can put them back there. */
function keepFormerLinks(db: Database, relation: string, id: number, before: StoredRow, keys: string[]): void {
  const { table, only } = writableLinks();
  const owner = [keyInSet(before.documentId), before.locale, Number(before._draft), before._version];
  db.queue(
    `insert into mortise_former_links (document_id, locale, is_draft, version, removed_at, relation, target, target_locale, linked_at)
     select ?, ?, ?, ?, ?, relation, target, target_locale, linked_at
     from ${table} where ${only}relation = ? and row_id = ? and ${db.dialect.inList(LINK_KEY)}`,
    [...owner, Date.now(), relation, id, db.dialect.list(keys)],
  );
}

/** Updates the index with the difference between two states of one row. */
export function indexLinks(db: Database, model: Model, id: number, before?: StoredRow, after?: StoredRow): void {
  const [old, now] = [linksOf(model, before), linksOf(model, after)];
  const { table, only } = writableLinks();
  const removed = new Map<string, string[]>();
  for (const [key, [relation, ...rest]] of old)
    if (!now.has(key)) remember(removed, relation, () => []).push(rest.join(' '));
  for (const [relation, keys] of removed) {
    if (model.stored.some((field) => keepsOrder(field) && relationName(model, field) === relation))
      keepFormerLinks(db, relation, id, before!, keys);
    db.queue(`delete from ${table} where ${only}relation = ? and row_id = ? and ${db.dialect.inList(LINK_KEY)}`, [
      relation,
      id,
      db.dialect.list(keys),
    ]);
  }
  const added = [...now].filter(([key]) => !old.has(key)).map(([, link]) => [...link, id, nextLinkedAt()]);
  const setId = currentSetId();
  if (setId !== undefined) for (const link of added) link.push(setId);
  insertAll(db, `${table} (relation, item, target, target_locale, row_id, linked_at${only && ', change_set'})`, added);
}

/** Finds the other documents that link to a target, among the rows that have the status of `row`. */
export async function otherOwnersOf(
  db: Database,
  field: RelationField,
  row: StoredRow,
  target: Target,
): Promise<Target[]> {
  // Two documents that link to one target at the same time must take turns.
  await lockDocument(db, field.target, target.documentId);
  return db.select<Target>(
    `select t.document_id as "documentId", t.locale from ${linkSource(db.dialect, field.parent)} l join ${rowSource(db.dialect, field.parent)} t on t.id = l.row_id
     where l.target = ? and l.relation = ? and l.target_locale = ? and t._draft = ? and t.document_id <> ?`,
    [target.documentId, relationName(field.parent, field), target.locale, row._draft, row.documentId],
  );
}
