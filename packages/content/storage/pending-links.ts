// A link is pending when it was changed from its inverse side and the owner's published row does not have the change.
// The mark is on the draft's link when it was added and on the published link when it was removed, so whatever removes
// that link from the index, such as an edit from the owner's side, removes the mark too.
import { type Database } from '../../database/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import { linkSource, rowSource, writableLinks } from '../change-sets/sources.ts';
import type { Model, RelationField, StoredRow } from '../schema/model.ts';
import { isOneLink } from './link-order.ts';
import { referencesIn, relationName, targetOf, type Target } from './links.ts';

/** Names the link between a document and one owner. `field` is the inverse side. */
export interface InverseLink {
  field: RelationField;
  owner: Target;
}

export interface PendingLink extends InverseLink {
  /** This is the locale of the document on the inverse side. */
  locale: string;
  /** The inverse side added the link, rather than removed it. */
  wasAdded: boolean;
}

/** Gives the inverse sides whose links can differ between an owner's draft and its published version. */
export const draftedInverseFields = (model: Model): RelationField[] =>
  model.declared.filter(
    (field): field is RelationField => field.kind === 'relation' && !!field.owningField && field.target.draftAndPublish,
  );

/** Without the hint, SQLite reads every link of the relation through the primary key. */
function pendingSource({ dialect }: Database, owner: Model): string {
  const takesHint = dialect.name === 'sqlite' && currentSetId() === undefined;
  return takesHint ? 'mortise_links l indexed by mortise_links_pending' : `${linkSource(dialect, owner)} l`;
}

/** A union takes no such hint, so inside a change set the relation is marked as a poor key. */
const isRelation = ({ dialect }: Database): string =>
  currentSetId() === undefined ? 'l.relation = ?' : dialect.unselective('l.relation = ?');

export function markLink(db: Database, field: RelationField, rowId: number, target: Target, isPending: boolean): void {
  const [where, ...params] = isOneLink(db, field, rowId, target);
  db.queue(`update ${writableLinks().table} set pending = ? where ${where}`, [Number(isPending), ...params]);
}

/** Marks the links again that an owner's published row loses or regains when the publishing of links is taken back. */
export function markUndoneLinks(
  db: Database,
  model: Model,
  draft: StoredRow,
  before: StoredRow,
  live: StoredRow,
): void {
  for (const field of model.declared) {
    if (field.kind !== 'relation' || field.attribute.inversedBy === undefined) continue;
    const linksIn = (row: StoredRow): Set<string> => new Set(referencesIn(row, field));
    const [wanted, had, has] = [linksIn(draft), linksIn(before), linksIn(live)];
    const mark = (row: StoredRow, link: string): void =>
      markLink(db, field, row.id, targetOf(link, field, row.locale), true);
    for (const link of had) if (wanted.has(link) && !has.has(link)) mark(draft, link);
    // A single link that another has replaced leaves when that one goes live.
    if (field.many || wanted.size === 0)
      for (const link of has) if (!wanted.has(link) && !had.has(link)) mark(live, link);
  }
}

/** Gives the pending links of a document in all locales, oldest first. Its statements share one round trip. */
export async function pendingLinks(
  db: Database,
  fields: readonly RelationField[],
  documentId: string,
): Promise<PendingLink[]> {
  const ofField = async (field: RelationField): Promise<PendingLink[]> => {
    const rows = await db.select<Target & { targetLocale: string; isDraft: boolean | number }>(
      `select t.document_id as "documentId", t.locale, l.target_locale as "targetLocale", t._draft as "isDraft", l.linked_at
       from ${pendingSource(db, field.target)} cross join ${rowSource(db.dialect, field.target)} t
       where l.target = ? and ${isRelation(db)} and l.pending = 1 and t.id = l.row_id order by t._draft, l.linked_at`,
      [documentId, relationName(field.target, field.owningField!)],
    );
    return rows.map(({ targetLocale, isDraft, documentId: ownerId, locale }) => ({
      field,
      owner: { documentId: ownerId, locale },
      locale: targetLocale,
      wasAdded: !!isDraft,
    }));
  };
  return (await Promise.all(fields.map(ofField))).flat();
}

/** Says whether any owner's draft differs from its published version in a pending link. */
export async function hasLinksToPublish(db: Database, model: Model, { documentId, locale }: Target): Promise<boolean> {
  for (const field of draftedInverseFields(model)) {
    const table = rowSource(db.dialect, field.target);
    const found = await db.select(
      `select 1 from ${pendingSource(db, field.target)} cross join ${table} t
       where l.target = ? and ${isRelation(db)} and l.target_locale = ? and l.pending = 1 and t.id = l.row_id
         and not exists (select 1 from ${table} other cross join ${linkSource(db.dialect, field.target)} same
           where other.document_id = t.document_id and other.id <> t.id and other.locale || '' = t.locale
             and same.relation = l.relation and same.row_id = other.id
             and same.item = 0 and same.target = l.target and same.target_locale = l.target_locale)
       limit 1`,
      [documentId, relationName(field.target, field.owningField!), locale],
    );
    if (found.length > 0) return true;
  }
  return false;
}
