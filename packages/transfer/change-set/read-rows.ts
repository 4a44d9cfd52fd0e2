// Turns an archive's rows into this site's. An archive can be edited by hand, so each value is checked.
import {
  changedFields,
  defaultsOf,
  isDocumentId,
  itemsOf,
  modelOfItem,
  SCALARS,
  type Item,
  type Model,
  type StoredField,
  type StoredRow,
  type Values,
} from '../../content/index.ts';
import { errors, isRecord } from '../../utils/index.ts';
import { damaged, quoted } from '../archive/limits.ts';
import { shapeOf } from '../import/match-schemas.ts';
import { isOfOneSite, type ArchivedDocument, type ArchivedRow, type Manifest } from './format.ts';

type Types = Manifest['types'];
type Sides = Record<'base' | 'rows', StoredRow[]>;

export const mismatch = (problem: string): Error =>
  new errors.ValidationError(
    `The set does not fit this site's schemas. ${problem} Deploy the same schemas to both sites first.`,
  );

const isReference = (link: unknown, isTyped: boolean): boolean =>
  typeof link === 'string' &&
  (isTyped ? /^[\w:.-]+\/[^/]+$/.test(link) : !link.includes('/')) &&
  link
    .slice(link.indexOf('/') + 1)
    .split(':')
    .every(isDocumentId);

function readValue(types: Types, field: StoredField, value: unknown): unknown {
  const invalid = (): Error => damaged(`${field.name} of ${field.parent.uid} holds ${quoted(value)}`);
  if (field.kind === 'scalar') {
    const stored = SCALARS[field.type].read(value);
    if (stored === undefined) throw invalid();
    return stored;
  }
  if (field.kind !== 'component') {
    if (!Array.isArray(value) || !value.every((link) => isReference(link, field.kind === 'morph'))) throw invalid();
    return value.length > 0 ? [...new Set(value)] : null;
  }
  const given = itemsOf(value);
  const isItem = (item: Item): boolean => isRecord(item) && Number.isSafeInteger(item.id);
  if (Array.isArray(value) !== field.many || !given.every(isItem)) throw invalid();
  const items = given.flatMap(({ id, __component, ...values }) => {
    const component = modelOfItem(field, { __component });
    // An item whose component had left the zone was not shown there either.
    if (!component && !Object.hasOwn(types, String(__component))) return [];
    if (!component)
      throw mismatch(`The zone ${field.name} of ${field.parent.uid} does not allow ${quoted(__component)} here.`);
    const shown = Object.entries(values).filter(([name]) => Object.hasOwn(types[component.uid]?.shapes ?? {}, name));
    const entries = shown.map(([name, inner]) => [name, readField(types, component, name, inner)]);
    return {
      id,
      ...(field.zone && { __component }),
      ...Object.fromEntries(entries.filter(([, inner]) => inner != null)),
    };
  });
  return field.many && items.length > 0 ? items : (items[0] ?? null);
}

function readField(types: Types, model: Model, name: string, value: unknown): unknown {
  const field = model.declared.find((one) => one.name === name);
  const there = types[model.uid]?.shapes[name];
  if (!field) throw mismatch(`${model.uid} has no attribute ${quoted(name)} here.`);
  if (shapeOf(field.attribute) !== there)
    throw mismatch(`${name} of ${model.uid} is ${quoted(there)} in the set, and "${shapeOf(field.attribute)}" here.`);
  return value == null ? null : readValue(types, field, value);
}

const withoutIds = (item: Item): string =>
  JSON.stringify(item, (key, value: unknown) => (key === 'id' ? undefined : value));

/** An import of the whole site may have given items other ids. Those are matched by content, or else by place. */
function takeLiveIds(model: Model, base: Values, live: Values, changed: Values[]): void {
  for (const field of model.declared) {
    if (field.kind !== 'component') continue;
    const [ours, theirs] = [itemsOf(base[field.name]), itemsOf(live[field.name])];
    const keyOf = ({ id, __component }: Item): string => `${__component} ${id}`;
    const [edited, free] = [changed.flatMap((holder) => itemsOf(holder[field.name])), new Set(theirs)];
    const twins = new Map<Item, Item>();
    const byContent = (item: Item): string => withoutIds(item);
    const byPlace = (item: Item, index: number): string => `${item.__component} ${index}`;
    for (const identify of [(item: Item) => keyOf(item) + byContent(item), byContent, keyOf, byPlace]) {
      const candidates = new Map(
        theirs.flatMap((item, index) => (free.has(item) ? [[identify(item, index), item]] : [])).reverse() as [
          string,
          Item,
        ][],
      );
      for (const [index, item] of ours.entries()) {
        const twin = twins.has(item) ? undefined : candidates.get(identify(item, index));
        if (twin && free.delete(twin)) twins.set(item, twin);
      }
    }
    const copies = [...twins].map(([item, twin]) => ({
      item,
      twin,
      same: edited.filter((one) => keyOf(one) === keyOf(item)),
    }));
    for (const { item, twin, same } of copies) {
      takeLiveIds(modelOfItem(field, item)!, item, twin, same);
      for (const one of [item, ...same]) one.id = twin.id;
    }
  }
}

/** An attribute that the set leaves alone may differ between the sites, and then keeps this site's value. */
export function readRows(types: Types, model: Model, document: ArchivedDocument, live: readonly StoredRow[]): Sides {
  const isTwin = (a: ArchivedRow, b: ArchivedRow): boolean => a.locale === b.locale && a.isDraft === b.isDraft;
  const liveTwin = (locale: string, isDraft: boolean): StoredRow | undefined =>
    live.find((row) => row.locale === locale && row._draft === isDraft);
  const fields = Object.keys(types[model.uid]!.shapes)
    .filter((name) => !isOfOneSite(model, name))
    .map((name) => ({ name }));
  const earlier = (row: ArchivedRow): Values | undefined => document.base.find((one) => isTwin(one, row))?.values;
  const changed = new Set(document.rows.flatMap((row) => changedFields(fields, earlier(row), row.values)));

  function read(row: ArchivedRow, index: number, list: ArchivedRow[]): StoredRow {
    const { locale, isDraft, version, createdAt, updatedAt, publishedAt } = row;
    const fitsType =
      (locale !== '') === model.localized && (!isDraft || model.draftAndPublish) && isDraft === !publishedAt;
    if (!fitsType || list.findIndex((one) => isTwin(one, row)) !== index)
      throw damaged(`${model.uid} ${document.documentId} has a row that its type cannot have`);
    const values: Values = { ...defaultsOf(model), ...(liveTwin(locale, isDraft) ?? liveTwin(locale, true)) };
    for (const field of fields)
      try {
        values[field.name] = readField(types, model, field.name, row.values[field.name]);
      } catch (error) {
        if (changed.has(field)) throw error;
      }
    const { id = 0, createdBy = null } = liveTwin(locale, isDraft) ?? {};
    const stamps = {
      createdAt,
      updatedAt,
      publishedAt,
      createdBy,
      updatedBy: null,
      _draft: isDraft,
      _version: version,
    };
    return { ...values, id, documentId: document.documentId, locale, ...stamps };
  }

  const sides = { base: document.base.map(read), rows: document.rows.map(read) };
  for (const row of sides.base.toSorted((a, b) => Number(b._draft) - Number(a._draft))) {
    const twin = liveTwin(row.locale, row._draft);
    // A row that the set published is a copy of its draft, and has that one's ids.
    const copies = sides.rows.filter(
      (one) => one.locale === row.locale && (one._draft === row._draft || (row._draft && isCopy(one))),
    );
    if (twin)
      takeLiveIds(
        model,
        row,
        twin,
        copies.filter((one) => row._draft || !isCopy(one)),
      );
  }
  return sides;

  function isCopy({ locale, _draft, publishedAt }: StoredRow): boolean {
    return (
      model.draftAndPublish &&
      !_draft &&
      !sides.base.some((one) => one.locale === locale && one.publishedAt === publishedAt)
    );
  }
}
