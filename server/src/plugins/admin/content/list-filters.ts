import { storageOf, type Content } from 'mortise-cms/internal';
import { isList } from '../../../shared/content-types.ts';
import { titleField } from '../names.ts';
import type { ListField, ListFilter } from '../shapes/content.ts';

const POSITIVES = new Map([
  ['$ne', '$eq'],
  ['$nei', '$eqi'],
  ['$notIn', '$in'],
  ['$notContains', '$contains'],
  ['$notContainsi', '$containsi'],
]);

/** A list can be filtered by scalars, also inside components, and by the titles of linked documents. */
export function filterable(view: Content.View): ListField[] {
  return view.visibleFields().flatMap((field): ListField[] => {
    const path = view.pathTo(field.name);
    if (field.kind === 'scalar') {
      const isUseful = !field.system || ['createdAt', 'updatedAt', 'documentId'].includes(field.name);
      return isUseful && storageOf(field) !== 'json' ? [{ path, type: field.type, enum: field.attribute.enum }] : [];
    }
    if (field.kind === 'component') return field.zone ? [] : filterable(view.inside(field, field.components[0]!));
    if (field.kind !== 'relation') return [];
    const title = titleField(view.across(field));
    return [{ path: `${path}.${title === 'id' ? 'documentId' : title}`, type: 'string' }];
  });
}

/** Gives the fields along a path, as far as they exist. The query reports a name that does not. */
export function fieldsAlong(view: Content.View, [name = '', ...rest]: string[]): Content.Field[] {
  const field = view.find(name);
  if (field?.kind === 'relation') return [field, ...fieldsAlong(view.across(field), rest)];
  if (field?.kind !== 'component') return field ? [field] : [];
  const inner = field.components.map((component) => fieldsAlong(view.inside(field, component), rest));
  return [field, ...(inner.find(({ length }) => length > 0) ?? [])];
}

/**
 * In the API, as in SQL, a negated operator skips empty values, and on a list it holds if any one item differs. An editor
 * means the exact opposite of the positive filter.
 */
export function toFilter(view: Content.View, { path, operator, value }: ListFilter): Content.Filters {
  const names = path.split('.');
  const fields = fieldsAlong(view, names);
  const where = (test: Content.Filters): Content.Filters =>
    names.reduceRight((inner, name) => ({ [name]: inner }), test);
  const not = (test: Content.Filters): Content.Filters =>
    fields.some(isList) ? { $not: where(test) } : { $or: [{ $not: where(test) }, where({ $null: true })] };
  const last = fields.at(-1);
  const isFreeText = last?.kind === 'scalar' && storageOf(last) === 'text';
  const filled = isFreeText ? { $ne: '' } : { $notNull: true };
  if (operator === '$notNull') return where(filled);
  if (operator === '$null') return not(filled);
  const positive = POSITIVES.get(operator);
  return positive ? not({ [positive]: value }) : where({ [operator]: value });
}
