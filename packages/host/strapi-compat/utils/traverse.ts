// Walks a document or a query beside its schema. A visitor sees each key, and may change or remove it in the copy.
import { FILE_UID, type Values } from '../../../content/index.ts';
import type { Attribute, SchemaDefinition, Unchecked } from '../../../kernel/index.ts';
import { isRecord } from '../../../utils/index.ts';
import { contentTypes } from './content-types.ts';

interface Path {
  raw: string | null;
  /** Leaves out the keys that are no attributes. */
  attribute: string | null;
  rawWithIndices?: string | null;
}

export interface Place {
  schema: SchemaDefinition | undefined;
  getModel: (uid: string) => SchemaDefinition | undefined;
  path?: Path;
  parent?: Pick<Visit, 'schema' | 'key' | 'attribute' | 'path'>;
}

interface Visit extends Place {
  data: Values;
  key: string;
  value: unknown;
  attribute: Attribute | undefined;
  path: Path;
}

export type Visitor = (
  visit: Visit,
  edit: { set(key: string, value: unknown): void; remove(key: string): void },
) => unknown;
type Walk = (visitor: Visitor, place: Place, value: unknown) => Promise<unknown>;

/** Gives a function that also takes its arguments a few at a time, as Strapi's do. */
export const curried =
  (run: (...all: Unchecked[]) => unknown, count: number = run.length): Unchecked =>
  (...given: unknown[]) =>
    given.length >= count ? run(...given) : curried(run.bind(undefined, ...given), count - given.length);

const extend = (path: string | null | undefined, key: string | number): string => (path ? `${path}.${key}` : `${key}`);

async function visitKeys(
  visitor: Visitor,
  place: Place,
  given: Values,
  descend: (visit: Visit) => unknown,
): Promise<Values> {
  const data = { ...given };
  const edit = {
    set: (key: string, value: unknown): void => void (data[key] = value),
    remove: (key: string): boolean => delete data[key],
  };
  for (const key of Object.keys(given)) {
    const attributes = place.schema?.attributes ?? {};
    const attribute = Object.hasOwn(attributes, key) ? attributes[key] : undefined;
    const path = {
      raw: extend(place.path?.raw, key),
      rawWithIndices: extend(place.path?.rawWithIndices, key),
      attribute: attribute ? extend(place.path?.attribute, key) : (place.path?.attribute ?? null),
    };
    const visit = { ...place, data, key, attribute, path, value: data[key] };
    await visitor(visit, edit);
    if (data[key] != null) data[key] = await descend({ ...visit, value: data[key] });
  }
  return data;
}

/** Gives the place below a key. In a zone or a polymorphic relation, only the value itself says what its schema is. */
function below({ schema, getModel, key, attribute, path }: Visit, value?: unknown): Place {
  const parent = { schema, key, attribute, path };
  if (!attribute || contentTypes.isScalarAttribute(attribute)) return { schema, getModel, path, parent };
  const named = isRecord(value) ? (value.__component ?? value.__type) : undefined;
  const uid = attribute.type === 'media' ? FILE_UID : (attribute.target ?? attribute.component ?? named);
  return { schema: uid ? getModel(uid) : undefined, getModel, path, parent };
}

const hasSchemaBelow = ({ attribute }: Visit): boolean => !!attribute && !contentTypes.isScalarAttribute(attribute);

const walkEntity: Walk = async (visitor, place, entity) => {
  if (!isRecord(entity) || !place.schema) return entity;
  return visitKeys(visitor, place, entity, async (visit) => {
    const { value, path } = visit;
    if (!hasSchemaBelow(visit)) return value;
    if (!Array.isArray(value)) return walkEntity(visitor, below(visit, value), value);
    const items: unknown[] = [];
    for (const [index, item] of value.entries()) {
      const indexed = { ...path, rawWithIndices: extend(path.rawWithIndices, index) };
      items.push(await walkEntity(visitor, { ...below(visit, item), path: indexed }, item));
    }
    return items;
  });
};

const isEmptied = (value: unknown): boolean => value === undefined || (isRecord(value) && !Object.keys(value).length);

async function walkList(walk: Walk, visitor: Visitor, place: Place, list: unknown[]): Promise<unknown[]> {
  const results = await Promise.all(list.map((entry) => walk(visitor, place, entry)));
  return results.filter((result) => !isEmptied(result));
}

const walkFilters: Walk = async (visitor, place, filters) => {
  if (Array.isArray(filters)) return walkList(walkFilters, visitor, place, filters);
  if (!isRecord(filters)) return filters;
  return visitKeys(visitor, place, filters, (visit) => walkFilters(visitor, below(visit), visit.value));
};

/** Walks names that are given as a list, an object, or text such as "author.name:asc,title". */
const walkNames: Walk = async (visitor, place, names) => {
  if (Array.isArray(names)) return walkList(walkNames, visitor, place, names);
  if (isRecord(names)) return visitKeys(visitor, place, names, (visit) => descendNames(visitor, visit));
  if (typeof names !== 'string' || names === '*') return names;
  if (names.includes(',')) return (await walkList(walkNames, visitor, place, names.split(','))).join(',');
  const [, key = '', separator = '', rest] = /^([^.:]*)([.:]?)([^]*)/.exec(names.trim())!;
  const result = await visitKeys(visitor, place, { [key]: rest }, (visit) =>
    separator === '.' ? descendNames(visitor, visit) : visit.value,
  );
  if (!Object.hasOwn(result, key)) return undefined;
  return typeof result[key] === 'string' && result[key] ? `${key}${separator}${result[key]}` : key;
};

/** The keys `populate` and `on` hold further names in a populate object. */
async function descendNames(visitor: Visitor, visit: Visit): Promise<unknown> {
  const { key, value, attribute, getModel } = visit;
  if (hasSchemaBelow(visit) || (key === 'populate' && !attribute))
    return value === 'true' ? value : walkNames(visitor, below(visit), value);
  if (key !== 'on' || !isRecord(value)) return value;
  const fragments: Values = {};
  for (const [uid, fragment] of Object.entries(value))
    fragments[uid] = await walkNames(visitor, { ...below(visit), schema: getModel(uid) }, fragment);
  return fragments;
}

export const traverseEntity = curried(walkEntity);

export const traverse = {
  traverseQueryFilters: curried(walkFilters),
  traverseQuerySort: curried(walkNames),
  traverseQueryPopulate: curried(walkNames),
  traverseQueryFields: curried(walkNames),
};
