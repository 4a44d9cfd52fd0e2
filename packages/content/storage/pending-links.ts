// A link is pending when it was changed from its inverse side and the owner's published row does not have the change.
// The mark is on the draft's link when it was added and on the published link when it was removed, so whatever removes
// that link from the index, such as an edit from the owner's side, removes the mark too.
import { quoteName, type Database } from '../../database/index.ts';
import type { Model, RelationField } from '../schema/model.ts';
import { isOneLink } from './link-order.ts';
import { relationName, type Target } from './links.ts';

/** The link between a document and one owner. `field` is the inverse side. */
export interface InverseLink {
  field: RelationField;
  owner: Target;
}

export interface PendingLink extends InverseLink {
  /** The locale of the document on the inverse side. */
  locale: string;
  /** The inverse side added the link, rather than removed it. */
  wasAdded: boolean;
}

/** The inverse sides whose links can differ between an owner's draft and its published version. */
export const draftedInverseFields = (model: Model): RelationField[] =>
  model.declared.filter(
    (field): field is RelationField => field.kind === 'relation' && !!field.owningField && field.target.draftAndPublish,
  );

export function markLink(db: Database, field: RelationField, rowId: number, target: Target, isPending: boolean): void {
  const [where, ...params] = isOneLink(db, field, rowId, target);
  db.queue(`update mortise_links set pending = ? where ${where}`, [Number(isPending), ...params]);
}

/** Gives the pending links of a document in all locales, oldest first. Its statements share one round trip. */
export async function pendingLinks(
  db: Database,
  fields: readonly RelationField[],
  documentId: string,
): Promise<PendingLink[]> {
  const ofField = async (field: RelationField): Promise<PendingLink[]> => {
    const rows = await db.select<Target & { targetLocale: string; isDraft: boolean | number }>(
      `select t.document_id as "documentId", t.locale, l.target_locale as "targetLocale", t._draft as "isDraft"
       from mortise_links l cross join ${quoteName(field.target.table)} t
       where l.target = ? and l.relation = ? and l.pending = 1 and t.id = l.row_id order by t._draft, l.linked_at`,
      [documentId, relationName(field.target, field.owningField!)],
    );
    return rows.map(({ targetLocale, isDraft, ...owner }) => ({
      field,
      owner,
      locale: targetLocale,
      wasAdded: !!isDraft,
    }));
  };
  return (await Promise.all(fields.map(ofField))).flat();
}

/** Whether publishing the document would change what is live of an owner. */
export async function hasLinksToPublish(db: Database, model: Model, { documentId, locale }: Target): Promise<boolean> {
  for (const field of draftedInverseFields(model)) {
    const table = quoteName(field.target.table);
    const found = await db.select(
      `select 1 from mortise_links l cross join ${table} t cross join ${table} other
       where l.target = ? and l.relation = ? and l.target_locale = ? and l.pending = 1 and t.id = l.row_id
         and other.document_id = t.document_id and other.locale = t.locale and other._draft <> t._draft
         and not exists (select 1 from mortise_links same where same.relation = l.relation and same.row_id = other.id
           and same.item = 0 and same.target = l.target and same.target_locale = l.target_locale)
       limit 1`,
      [documentId, relationName(field.target, field.owningField!), locale],
    );
    if (found.length > 0) return true;
  }
  return false;
}
