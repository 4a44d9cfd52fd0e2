// The index of links holds two things that rows do not: a link's place on its inverse side, and whether it is pending.
// A merge carries them over from the set, and keeps those that it replaces in `_links`, for a revert.
import type { Database } from '../../../database/index.ts';
import { remember } from '../../../utils/index.ts';
import type { Model, RelationField, StoredRow } from '../../schema/model.ts';
import { isOneLink } from '../../storage/link-order.ts';
import { referencesIn, relationName, targetOf, type Target } from '../../storage/links.ts';
import type { PlannedDocument } from './check.ts';

interface Mark extends Target {
  relation: string;
  at: number;
  pending: number;
}

type Identity = Pick<StoredRow, 'locale' | '_draft'>;

const keyOf = ({ relation, documentId, locale }: Omit<Mark, 'at' | 'pending'>): string =>
  `${relation} ${documentId} ${locale}`;

const byKey = (marks: readonly Mark[] = []): Map<string, Mark> => new Map(marks.map((mark) => [keyOf(mark), mark]));

const twinOf = <Row extends Identity>(rows: readonly Row[], { locale, _draft }: Identity): Row | undefined =>
  rows.find((row) => row.locale === locale && row._draft === _draft);

const markedFields = (model: Model): RelationField[] =>
  model.declared.filter(
    (field): field is RelationField => field.kind === 'relation' && field.attribute.inversedBy !== undefined,
  );

async function readMarks(db: Database, model: Model, ids: number[], setId?: number): Promise<Map<number, Mark[]>> {
  const source = setId === undefined ? 'mortise_links where' : 'mortise_change_set_links where change_set = ? and';
  const marks = new Map<number, Mark[]>();
  for (const field of ids.length > 0 ? markedFields(model) : []) {
    const rows = await db.select<Mark & { rowId: number }>(
      `select row_id as "rowId", relation, target as "documentId", target_locale as locale, linked_at as at, pending
       from ${source} relation = ? and ${db.dialect.inList('row_id')}`,
      [...(setId === undefined ? [] : [setId]), relationName(model, field), db.dialect.list(ids)],
    );
    for (const { rowId, ...mark } of rows) remember(marks, rowId, () => []).push(mark);
  }
  return marks;
}

/** Holds the marks of some documents of one type, from before their rows are written. */
export class LinkMarks {
  readonly #db: Database;
  readonly #model: Model;
  #live = new Map<number, Mark[]>();
  #staged: Map<number, Mark[]> | undefined;

  constructor(db: Database, model: Model) {
    this.#db = db;
    this.#model = model;
  }

  /** A revert gives no `setId`, and finds the marks that it wants in the rows. */
  async read(documents: readonly PlannedDocument[], setId?: number): Promise<this> {
    const idsOf = (side: 'before' | 'wanted'): number[] => documents.flatMap((one) => one[side].map(({ id }) => id));
    this.#live = await readMarks(this.#db, this.#model, idsOf('before'));
    if (setId !== undefined) this.#staged = await readMarks(this.#db, this.#model, idsOf('wanted'), setId);
    return this;
  }

  /** Call it once the document's rows are written. It gives the former rows with the marks that they lost. */
  apply({ before, after, wanted, wasChangedOutside }: PlannedDocument): StoredRow[] {
    const [db, model] = [this.#db, this.#model];
    const lost = new Map(before.map((row) => [row, byKey(this.#live.get(row.id))]));
    const wantedBy = (identity: Identity): Map<string, Mark> => {
      const row = twinOf(wanted, identity);
      return byKey(row && (this.#staged ? this.#staged.get(row.id) : (row._links as Mark[] | undefined)));
    };
    for (const row of markedFields(model).length > 0 ? after : []) {
      const had = lost.get(twinOf(before, row)!);
      const [own, ofDraft] = [wantedBy(row), wantedBy({ locale: row.locale, _draft: true })];
      for (const field of markedFields(model))
        for (const reference of referencesIn(row, field)) {
          const target = targetOf(reference, field, row.locale);
          const key = keyOf({ relation: relationName(model, field), ...target });
          const old = had?.get(key);
          // A link that the merge itself publishes takes its draft's place.
          const mark = own.get(key) ?? (old || !ofDraft.has(key) ? undefined : { ...ofDraft.get(key)!, pending: 0 });
          const isKept =
            old && ((wasChangedOutside && this.#staged) || (old.at === mark?.at && old.pending === mark.pending));
          if (!mark || isKept) {
            had?.delete(key);
            continue;
          }
          const [where, ...params] = isOneLink(db, field, row.id, target);
          db.queue(`update mortise_links set linked_at = ?, pending = ? where ${where}`, [
            mark.at,
            mark.pending,
            ...params,
          ]);
        }
    }
    return [...lost].map(([row, marks]) => (marks.size > 0 ? { ...row, _links: [...marks.values()] } : row));
  }
}
