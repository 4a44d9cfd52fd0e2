import { errors, isRecord } from '../../utils/index.ts';
import { storageOf } from '../schema/scalars.ts';
import { enforce } from './limits.ts';
import { listOf } from './spellings.ts';
import { ALWAYS, leadsToMany, type SortKey, type SortValue } from './tree.ts';
import type { View } from './view.ts';

const passesList = (value: SortValue): boolean =>
  leadsToMany(value.field) || ('inner' in value && passesList(value.inner));

export function parseValue(view: View, [name = '', ...rest]: readonly string[], param: string): SortValue {
  const field = view.field(name, param);
  const when = view.when(field);
  if (field.kind === 'creator') {
    if (rest.length > 0 && rest.join('.') !== 'id') throw view.invalid(name, param, `Use ${name}.id.`);
    return { field, when };
  }
  if (field.kind === 'scalar') {
    if (rest.length > 0) throw view.invalid([name, ...rest].join('.'), param, `Use ${name}.`);
    if (storageOf(field) === 'json') throw view.invalid(name, param, `A ${field.type} field has no order.`);
    return { field, when };
  }
  if (field.kind === 'morph') throw view.invalid(name, param, 'A polymorphic relation has no order.');
  if (field.kind === 'component' && field.zone) throw view.invalid(name, param, 'A dynamic zone has no order.');
  const inner = field.kind === 'component' ? view.inside(field, field.components[0]!) : view.across(field);
  const visible = field.kind === 'component' ? ALWAYS : inner.access.where;
  const value = parseValue(inner, rest.length > 0 ? rest : ['id'], param);
  // Each further list would multiply the rows that are read for every document.
  if (leadsToMany(field) && passesList(value))
    throw view.invalid([name, ...rest].join('.'), param, 'It may go through only one relation that has many links.');
  return { field, when, visible, inner: value };
}

function parseKey(view: View, path: readonly string[], direction: string): SortKey {
  if (path[0]?.startsWith('-'))
    throw view.invalid(path.join('.'), 'sort', `Write "${path.join('.').slice(1, 100)}:desc".`);
  const order = direction.trim().toLowerCase();
  if (order !== 'asc' && order !== 'desc')
    throw new errors.ValidationError(`Invalid sort order for ${path.join('.').slice(0, 100)}. Use "asc" or "desc".`);
  return { value: parseValue(view, path, 'sort'), descending: order === 'desc' };
}

function parseObject(view: View, sort: Record<string, unknown>, path: readonly string[]): SortKey[] {
  enforce('filterDepth', path.length, 'The sort is nested too deeply', 'Flatten it.');
  return Object.entries(sort).flatMap(([name, order]) => {
    if (order == null) return [];
    const here = [...path, ...name.split('.')];
    return isRecord(order)
      ? parseObject(view, order, here)
      : [parseKey(view, here, typeof order === 'string' ? order : '')];
  });
}

/** Takes "a:desc,b", `{ a: 'desc', author: { name: 'asc' } }`, or a list of either. */
export function parseSort(view: View, sort: unknown): SortKey[] {
  if (sort == null) return [];
  return listOf(sort).flatMap((entry) => {
    if (isRecord(entry)) return parseObject(view, entry, []);
    if (typeof entry !== 'string')
      throw new errors.ValidationError('Invalid sort. Give text such as "title:asc", an object, or a list of those.');
    return entry
      .split(',')
      .filter((key) => key.trim() !== '')
      .map((key) => {
        const [path = '', direction] = key.split(':');
        return parseKey(view, path.trim().split('.'), direction || 'asc');
      });
  });
}
