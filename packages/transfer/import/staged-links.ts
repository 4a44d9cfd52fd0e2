import {
  referenceTo,
  typedReference,
  type Model,
  type MorphField,
  type RelationField,
  type StoredRow,
  type Target,
} from '../../content/index.ts';
import { quoted } from '../archive/limits.ts';
import type { ImportJob } from './job.ts';
import type { OutsideLinks } from './outside-links.ts';

interface StagedLink extends Target {
  field: string;
  type: string;
  unpublished: number;
  /** The target has this many rows in its locale. */
  versions: number;
}

const TARGET = 'entities t on t.type = l.target_type and t.id = l.target_id';
const HOLDER = 'entities h on h.type = l.holder_type and h.id = l.holder_id';

const FORWARD = `select l.field, t.type, t.document_id as documentId, t.locale, t.unpublished,
    (select count(*) from entities p indexed by entities_document
      where p.type = t.type and p.document_id = t.document_id and p.locale = t.locale) as versions
  from links l cross join ${TARGET} where l.holder_type = ? and l.holder_id = ? order by l.field, l.position, l.rowid`;

/** Early releases of Strapi 5 gave a locale to rows of types that have none, and later ones may lack it. */
export const localeOf = (model: Model, locale: unknown, defaultLocale: string): string =>
  model.localized ? (locale as string | null) || defaultLocale : '';

const sum = (a: number, b: number): number => a + b;

/** Strapi links rows, so a holder without drafts links to both rows of a target. The published order wins. */
function mergeStatuses(references: string[], published: Set<string>): string[] {
  const inOrder = published.values();
  return [...new Set(references)].map((reference) => (published.has(reference) ? inOrder.next().value! : reference));
}

/** Turns Strapi's links between rows into Mortise's references to documents. */
export class StagedLinks {
  readonly #job: ImportJob;
  readonly #defaultLocale: string;
  readonly #outside: OutsideLinks;

  constructor(job: ImportJob, defaultLocale: string, outside: OutsideLinks) {
    this.#job = job;
    this.#defaultLocale = defaultLocale;
    this.#outside = outside;
  }

  /** Gives the references that one row or component holds, by field. */
  heldBy(root: Model, model: Model, id: number, locale: string): Record<string, string[]> {
    const { scratch, report, admins } = this.#job;
    const fields = model.declared.filter((field) => field.kind === 'relation' && !field.owningField) as RelationField[];
    const links = fields.length > 0 ? scratch.all<StagedLink>(FORWARD, model.uid, id) : [];
    const held: Record<string, string[]> = {};
    for (const field of fields) {
      const own = links.filter(
        (link) => link.field === field.name && link.type === field.target.uid && link.documentId,
      );
      const lacksTargets = field.target.external && !admins;
      if (lacksTargets)
        report.note(`Left ${model.uid}.${field.name} empty, since an archive holds no admin users or roles`);
      if (lacksTargets || own.length === 0) continue;
      const targets = own.map((link) => this.#identify(field.target, link));
      if (locale && targets.some((target) => target.locale && target.locale !== locale))
        report.note(`Links of ${model.uid}.${field.name} to another locale now lead to their holder's locale`);
      const all = targets.map((target) => referenceTo(target, locale));
      const references = mergeStatuses(all, new Set(all.filter((_, index) => !own[index]!.unpublished)));
      if (sharesLinks(root, field.target))
        report.note(
          `Links of ${model.uid}.${field.name} that led only to a draft or only to its published version now lead to both`,
          [...new Map(all.map((reference, index) => [reference, own[index]!.versions])).values()].reduce(sum) -
            all.length,
        );
      if (!field.many) report.note(`Skipped surplus links of ${model.uid}.${field.name}`, references.splice(1).length);
      this.#outside.record(field, references, locale);
      held[field.name] = references;
    }
    for (const field of model.declared) {
      const typed = field.kind === 'morph' ? this.#typedLinks(field, id, locale) : [];
      if (typed.length > 0) held[field.name] = typed;
    }
    return held;
  }

  /** Strapi gives the place of a polymorphic link on its target's side. */
  #typedLinks(field: MorphField, id: number, locale: string): string[] {
    const { scratch, report } = this.#job;
    const found = scratch.all<Target & { type: string }>(
      `select t.type, t.document_id as documentId, t.locale from links l cross join ${TARGET}
       where l.holder_type = ? and l.holder_id = ? and l.field = ? order by l.inverse_position, l.rowid`,
      field.parent.uid,
      id,
      field.name,
    );
    const links = new Set<string>();
    for (const link of found) {
      const branch = field.branches.get(link.type);
      if (!branch || !link.documentId) {
        report.note(`Skipped links of ${field.parent.uid}.${field.name} to types that this site lacks`, 1);
        continue;
      }
      const reference = referenceTo(this.#identify(branch.target, link), locale);
      this.#outside.record(branch, [reference], locale);
      links.add(typedReference(link.type, reference));
    }
    return [...links].slice(0, field.many ? undefined : 1);
  }

  /** The inverse side lists its links in the order they were made, which is by id. This sets any other order. */
  *reorderedLinks({
    parent,
    name,
    target,
  }: RelationField): Generator<{ rowId: number; target: Target; position: number }> {
    const sql = `
      with placed as (
        select h.id as rowId, t.document_id as documentId, t.locale, t.id as list, l.inverse_position as place,
          h.unpublished and ? as draft
        from links l cross join ${HOLDER} cross join ${TARGET}
        where l.holder_type = ? and l.field = ? and l.target_type = ? and l.inverse_position is not null
          and not (? and t.unpublished and exists (select 1 from entities p
            where p.type = t.type and p.document_id = t.document_id and p.locale = t.locale and not p.unpublished))),
      numbered as (
        select *, row_number() over ordered as position, rowId < lag(rowId) over ordered as descends
        from placed window ordered as (partition by list, draft order by place, rowId))
      select * from (select *, max(descends) over (partition by list, draft) as differs from numbered) where differs`;
    const params = [+parent.draftAndPublish, parent.uid, name, target.uid, +sharesLinks(parent, target)];
    for (const link of this.#job.scratch.each<Target & { rowId: number; position: number }>(sql, ...params))
      yield { rowId: link.rowId, target: this.#identify(target, link), position: link.position };
  }

  /** Where a draft and its published row share their links, a draft that lists them differently keeps its own order. */
  draftOrder(field: RelationField, row: StoredRow): string[] | null {
    const { scratch } = this.#job;
    const { parent, target, owningField } = field;
    if (!row._draft || !field.many || !sharesLinks(target, parent)) return null;
    scratch.run('create index if not exists links_target on links (target_type, target_id)');
    const owners = scratch.all<Target & { unpublished: number }>(
      `select h.document_id as documentId, h.locale, t.unpublished
       from entities t indexed by entities_document cross join links l on l.target_type = t.type and l.target_id = t.id
         cross join ${HOLDER}
       where t.type = ? and t.document_id = ? and (? = '' or t.locale = ?) and l.holder_type = ? and l.field = ?
       order by l.inverse_position, h.id`,
      parent.uid,
      row.documentId,
      row.locale,
      row.locale,
      target.uid,
      owningField!.name,
    );
    const [published, draft] = [0, 1].map((unpublished) =>
      owners
        .filter((owner) => owner.unpublished === unpublished)
        .map((owner) => referenceTo(this.#identify(target, owner), row.locale)),
    ) as [string[], string[]];
    return published.length > 0 && draft.length > 0 && draft.join() !== published.join() ? draft : null;
  }

  /** Reports the links of the imported types that have nowhere to go. */
  noteSkipped(imported: readonly Model[]): void {
    const { scratch, site, report } = this.#job;
    const groups = scratch.each<{ holder: string; field: string; total: number; found: number; held: number }>(
      `select holder_type as holder, field, count(*) as total, count(t.id) as found,
         count(iif(t.id, h.id, null)) as held
       from links l left join ${TARGET} left join ${HOLDER} group by holder_type, field`,
    );
    for (const { holder, field, total, found, held } of groups) {
      if (!holder) report.note('Skipped links that name no entry as their holder', total);
      const model = site.content.models.get(holder);
      if (!model || (model.kind !== 'component' && !imported.includes(model))) continue;
      if (['relation', 'morph'].includes(model.fields.get(field)?.kind ?? '')) {
        report.note(`Skipped links of ${holder}.${field} to entries that the archive lacks`, total - found);
        if (model.kind !== 'component')
          report.note(`Skipped links of ${holder}.${field} from entries that the archive lacks`, found - held);
      } else if (Object.hasOwn(this.#job.schemas.get(holder)?.attributes ?? {}, field))
        report.note(`Skipped links of ${holder} in ${quoted(field)}, an attribute that this site lacks`, total);
    }
  }

  #identify(model: Model, { documentId, locale }: Target): Target {
    return { documentId, locale: localeOf(model, locale, this.#defaultLocale) };
  }
}

/** An owner without drafts has one link for both rows of a target that has them. */
const sharesLinks = (owner: Model, target: Model): boolean => !owner.draftAndPublish && target.draftAndPublish;
