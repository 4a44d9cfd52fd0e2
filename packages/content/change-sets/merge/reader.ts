// Says what one caller may see of a set's rows, and shows only that.
import { isRecord, withChangeSet } from '../../../utils/index.ts';
import { changedFields, differenceOf } from '../../compare/difference.ts';
import type { Engine } from '../../engine.ts';
import { accessOf } from '../../guard/access.ts';
import type { Action, Guard } from '../../guard/guard.ts';
import { intersect, maskOf, type Mask } from '../../guard/mask.ts';
import { ALWAYS } from '../../query/tree.ts';
import { maskForRow } from '../../read/row-checks.ts';
import {
  isPassword,
  isSecret,
  itemsOf,
  modelOfItem,
  type Model,
  type MorphField,
  type RelationField,
  type StoredField,
  type StoredRow,
  type Values,
} from '../../schema/model.ts';
import { splitReference } from '../../schema/morphs.ts';
import { linkContext } from '../../write/call.ts';
import { keepHiddenLinks } from '../../write/edit-links.ts';
import type { SetDocument } from './load.ts';
import { WHOLE_ROW, type RowConflict } from './plan.ts';
import type { Comparison, SetConflict } from './types.ts';
import type { StoredMergeField } from './versions.ts';

/** Values are shown as those of this type and locale, within this mask. */
export interface Place {
  model: Model;
  locale: string;
  mask: Mask;
}

export class Reader {
  readonly engine: Engine;
  readonly guard: Guard | undefined;
  readonly #setId: number | undefined;

  /** `setId` is given while the set still holds its rows. */
  constructor(engine: Engine, guard: Guard | undefined, setId?: number) {
    this.engine = engine;
    this.guard = guard;
    this.#setId = setId;
  }

  /** A condition on a row that the set would write is judged in the set, where the documents that it links to exist. */
  permitted(model: Model, action: Action, row: StoredRow, isOutcome: boolean): Promise<Mask | undefined> {
    const access = accessOf(this.guard, action, model);
    const check = (): Promise<Mask | undefined> => maskForRow(this.engine.db, access, row);
    return isOutcome && access.grants.some(({ condition }) => condition !== ALWAYS) ? this.#inSet(check) : check();
  }

  /** A caller sees a locale as far as they may read its draft on every side. */
  async maskOf(document: SetDocument, locale: string): Promise<Mask | undefined> {
    if (!this.guard) return true;
    let mask: Mask = true;
    for (const rows of [document.theirs, document.base, document.mine])
      for (const row of rows) {
        if (row.locale !== locale) continue;
        const ofRow = await this.permitted(document.model, 'read', row, rows === document.mine);
        if (!ofRow) return undefined;
        mask = intersect(mask, ofRow);
      }
    return mask;
  }

  /** Gives what the caller may read inside a field, or undefined if they may not know of it. */
  inside({ model, mask }: Omit<Place, 'locale'>, field: StoredField): Mask | undefined {
    const access = accessOf(this.guard, 'read', model);
    if (isSecret(field) || (field.private && access.hidesPrivate)) return undefined;
    return field.kind === 'relation' && !access.through(field).allowed ? undefined : maskOf(mask, field);
  }

  async compare(place: Place, from: StoredRow | undefined, to: StoredRow | undefined): Promise<Comparison> {
    const changed = changedFields(place.model.declared, from, to);
    const [was, is] = [
      from && (await this.values(place, changed, from)),
      to && (await this.values(place, changed, to)),
    ];
    // A reviewer has to know that a password is set, though never to what.
    for (const field of changed)
      if (is && isPassword(field) && this.inside(place, field))
        is[field.name] = to![field.name] ? '(a new password)' : '(no password)';
    // A change that is all in hidden parts must not show as a changed field.
    const shown = changedFields(changed, was, is).map(({ name }) => name);
    const pick = (values: Values | undefined): Values | null =>
      values ? Object.fromEntries(shown.map((name) => [name, values[name] ?? null])) : null;
    return { before: pick(was), after: pick(is), difference: differenceOf(place.model, was, is) };
  }

  /** Gives the mask inside the last of a conflict's fields, if the caller may know of the conflict. */
  maskOfConflict({ model, mask }: Place, { fields }: RowConflict): Mask | undefined {
    let inner: Mask | undefined = mask;
    for (const { stored } of fields as StoredMergeField[])
      inner &&= stored.parent.fields.has(stored.name) ? this.inside({ model, mask: inner }, stored) : undefined;
    return inner;
  }

  async conflict(place: Place, documentId: string, conflict: RowConflict): Promise<SetConflict> {
    const { model } = place;
    const { locale, status, path } = conflict;
    const inner = { ...place, mask: this.maskOfConflict(place, conflict)! };
    const show = async (value: unknown): Promise<unknown> => {
      if (value === null) return null;
      if (path === WHOLE_ROW) return this.values(place, model.declared, value as Values);
      const shown = await this.#value(inner, (conflict.fields.at(-1) as StoredMergeField).stored, value);
      // The conflict may be about one item of a list.
      return isRecord(value) && Array.isArray(shown) ? shown[0] : shown;
    };
    const [base, mine, theirs] = [await show(conflict.base), await show(conflict.mine), await show(conflict.theirs)];
    const address = { type: model.uid, documentId, locale: locale || null };
    return { ...address, status: model.draftAndPublish ? status : 'published', path, base, mine, theirs };
  }

  /** Spells stored values as a caller would write them. */
  async values(place: Place, fields: readonly StoredField[], stored: Values): Promise<Values> {
    const values: Values = {};
    for (const field of fields) {
      const mask = isPassword(field) ? undefined : this.inside(place, field);
      if (mask) values[field.name] = await this.#value({ ...place, mask }, field, stored[field.name] ?? null);
    }
    return values;
  }

  async #value(place: Place, field: StoredField, value: unknown): Promise<unknown> {
    if (field.kind === 'scalar') return isPassword(field) ? null : value;
    const entries: Values[] = [];
    if (field.kind !== 'component')
      for (const link of await this.#readableLinks(place, field, (value ?? []) as string[])) {
        const [type, reference] = field.kind === 'morph' ? splitReference(link) : [undefined, link];
        const [documentId, locale] = reference.split(':');
        entries.push({ documentId, ...(locale && { locale }), ...(type && { __type: type }) });
      }
    else
      for (const item of itemsOf(value)) {
        const component = modelOfItem(field, item);
        const identity = { id: item.id, ...(field.zone && { __component: item.__component }) };
        if (component) entries.push({ ...identity, ...(await this.values(place, component.declared, item)) });
      }
    return field.many ? entries : (entries[0] ?? null);
  }

  async #readableLinks(
    { model, locale }: Place,
    field: RelationField | MorphField,
    links: string[],
  ): Promise<string[]> {
    const context = linkContext({ engine: this.engine, model, guard: this.guard }, locale);
    if (links.length === 0 || (field.kind === 'relation' && context.reader.through(field).where === ALWAYS))
      return links;
    const live = await keepHiddenLinks(context, field, links, []);
    const hidden = new Set(live.length > 0 ? await this.#inSet(() => keepHiddenLinks(context, field, live, [])) : []);
    return links.filter((link) => !hidden.has(link));
  }

  #inSet<Result>(work: () => Result): Result {
    const id = this.#setId;
    return id === undefined ? work() : withChangeSet({ id, readOnly: true, publish: false }, work);
  }
}
