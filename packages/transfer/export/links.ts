import {
  FILE_UID,
  referencesIn,
  splitReference,
  targetOf,
  type LinkTime,
  type Model,
  type MorphField,
  type RelationField,
  type StoredRow,
} from '../../content/index.ts';
import type { Report } from '../report.ts';
import type { Scope } from '../scope.ts';
import type { Scratch } from '../scratch.ts';

// `field` is an index into the collector's list. `draft` is the status of the rows that a link leads to, or null for both.
export const LINK_TABLES = `
  create table rows (type text, document_id text, locale text, draft integer, id integer,
    primary key (type, document_id, locale, draft)) without rowid;
  create table links (field integer, holder_id integer, holder text, position integer,
    document_id text, locale text, draft integer, linked_at integer);
  create index links_field on links (field);
  create table ranks (field integer, row_id integer, holder text, rank integer, primary key (field, row_id, holder)) without rowid;
  create table items (component text, id integer, primary key (component, id)) without rowid;`;

const IS_TARGET = 't.type = ? and t.document_id = l.document_id and t.locale = l.locale';

/** These choose the target's rows `t`. A link is pending while its target exists only in the other status. */
const IS_SHOWN = 'l.draft is null or t.draft = l.draft';
const IS_PENDING = `t.draft <> l.draft and not exists (select 1 from rows same
    where (same.type, same.document_id, same.locale, same.draft) = (t.type, t.document_id, t.locale, l.draft))`;

/** Strapi reads only the first folder, since it has no form for a pending link, or one to an entry outside the archive. */
const FOLDERS = {
  links: { condition: IS_SHOWN, label: 'links' },
  'pending-links': { condition: IS_PENDING, label: 'links to unpublished entries, which only Mortise imports' },
  'outside-links': {
    condition: `${IS_SHOWN} or ${IS_PENDING}`,
    label: 'links to types that were left out, which only Mortise imports',
  },
};

type Folder = keyof typeof FOLDERS;

export const LINK_FOLDERS = Object.keys(FOLDERS) as Folder[];

function resolveLinksSql({ attribute }: RelationField, folder: Folder): string {
  const columns = 'l.holder_id as holderId, l.position, t.id as targetId';
  const joined = `links l cross join rows t on ${IS_TARGET} and (${FOLDERS[folder].condition})`;
  if (!attribute.inversedBy) return `select ${columns} from ${joined} where l.field = ?`;
  return `select ${columns},
      row_number() over (partition by t.id order by r.rank nulls last, l.linked_at, l.holder_id) as inversePosition
    from ${joined} left join ranks r on r.field = l.field and r.row_id = t.id and r.holder = l.holder where l.field = ?`;
}

interface ResolvedLink {
  holderId: number;
  position: number;
  targetId: number;
  inversePosition?: number;
}

const timeKey = (rowId: number, documentId: string, locale: string): string => `${rowId} ${documentId} ${locale}`;

/** Gathers references to documents as rows go by, and then gives them as Strapi's links between rows. */
export class LinkCollector {
  /** Exported entries link to these types, which the export leaves out. */
  readonly outsideTypes: Set<Model> = new Set();
  readonly #scope: Scope;
  readonly #scratch: Scratch;
  readonly #fields: RelationField[] = [];
  readonly #times = new Map<RelationField, Map<string, number>>();
  #spareItemId = 2 ** 31;

  constructor(scratch: Scratch, scope: Scope) {
    this.#scope = scope;
    this.#scratch = scratch;
  }

  addRow(model: Model, { documentId, locale, _draft, id }: StoredRow): void {
    this.#scratch.run('insert into rows values (?, ?, ?, ?, ?)', model.uid, documentId, locale, +_draft, id);
  }

  /** Of a row that is left out, only its identity and the order of its inverse sides are of use. */
  addOutsideRow(model: Model, row: StoredRow): void {
    this.addRow(model, row);
    for (const field of model.declared)
      if (field.kind === 'relation' && field.owningField) this.add(field, row.id, referencesIn(row, field), model, row);
  }

  /** The inverse side is ordered by when its links were made. */
  setLinkTimes(field: RelationField, times: LinkTime[]): void {
    this.#times.set(field, new Map(times.map((time) => [timeKey(time.rowId, time.documentId, time.locale), time.at])));
  }

  /** Adds the links of a polymorphic relation, each with its place among those of all types. */
  addTyped(field: MorphField, holderId: number, links: string[], root: Model, row: StoredRow): void {
    for (const [index, [uid, reference]] of links.map(splitReference).entries())
      if (field.branches.has(uid)) this.add(field.branches.get(uid)!, holderId, [reference], root, row, index);
  }

  add(
    field: RelationField,
    holderId: number,
    references: string[],
    root: Model,
    row: StoredRow,
    start: number = 0,
  ): void {
    const owning = field.owningField ?? field;
    if (!this.#fields.includes(owning)) this.#fields.push(owning);
    const index = this.#fields.indexOf(owning);
    if (!field.owningField && references.length > 0 && !field.target.external && !this.#scope.covers(field.target.uid))
      this.outsideTypes.add(field.target);
    const status = root.draftAndPublish && field.target.draftAndPublish ? +row._draft : null;
    for (const [position, reference] of references.entries()) {
      const { documentId, locale } = targetOf(reference, field, row.locale);
      if (field.owningField)
        this.#scratch.run(
          'insert or ignore into ranks values (?, ?, ?, ?)',
          index,
          row.id,
          `${documentId}:${locale}`,
          position,
        );
      else {
        const linkedAt = this.#times.get(field)?.get(timeKey(row.id, documentId, locale)) ?? null;
        this.#scratch.run(
          'insert into links values (?, ?, ?, ?, ?, ?, ?, ?)',
          index,
          holderId,
          `${row.documentId}:${row.locale}`,
          start + position + 1,
          documentId,
          locale,
          status,
          linkedAt,
        );
      }
    }
  }

  /** Links name a component by its id, which here a draft shares with its published row and its other locales. */
  uniqueItemId(component: Model, wanted: number): number {
    let id = wanted;
    while (!this.#scratch.run('insert or ignore into items values (?, ?)', component.uid, id)) id = --this.#spareItemId;
    return id;
  }

  *lines(folder: Folder, report: Report): Generator<object> {
    const advance = report.step('Exporting links');
    for (const [index, field] of this.#fields.entries()) {
      if (this.outsideTypes.has(field.target) !== (folder === 'outside-links')) continue;
      for (const link of this.#scratch.each<ResolvedLink>(resolveLinksSql(field, folder), field.target.uid, index)) {
        yield lineOf(field, link);
        report.count(FOLDERS[folder].label);
        advance(1);
      }
    }
  }

  /** Names the document behind each row that the outside links lead to. */
  *outsideLines(): Generator<object> {
    const sql = `select type, id, document_id as documentId, locale, draft from rows
      where type = ? and (document_id, locale) in (select document_id, locale from links)`;
    for (const { uid } of this.outsideTypes) yield* this.#scratch.each<object>(sql, uid);
  }

  noteSkipped(report: Report): void {
    for (const [index, field] of this.#fields.entries()) {
      const { total } = this.#scratch.get<{ total: number }>(
        `select count(*) as total from links l where l.field = ? and not exists (select 1 from rows t where ${IS_TARGET})`,
        index,
        field.target.uid,
      )!;
      const why = field.target.external ? ', since an archive holds no admin users or roles' : ' to deleted entries';
      report.note(`Skipped links of ${field.parent.uid}.${field.name}${why}`, total);
    }
  }
}

function lineOf(field: RelationField, { holderId, position, targetId, inversePosition }: ResolvedLink): object {
  const { parent, target, attribute } = field;
  const holder = { type: parent.uid, field: field.name, ref: holderId, pos: position };
  if (field.isBranch) {
    // Strapi lists a link on the inverse side only if the link names that side.
    const inverse = target.declared.find((other) => other.kind === 'relation' && other.owningField === field);
    return {
      kind: 'relation.morph',
      relation: attribute.relation,
      left: { type: parent.uid, field: field.name, ref: holderId },
      right: { type: target.uid, field: (inverse ?? field).name, ref: targetId, pos: position },
    };
  }
  if (field.media)
    return {
      kind: 'relation.morph',
      relation: 'morphToMany',
      left: { type: FILE_UID, field: 'related', ref: targetId },
      right: holder,
    };
  return {
    kind: parent === target ? 'relation.circular' : 'relation.basic',
    relation: attribute.relation,
    left: holder,
    right: { type: target.uid, field: attribute.inversedBy, ref: targetId, pos: inversePosition },
  };
}
