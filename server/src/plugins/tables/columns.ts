import { populateEverything, remember, storageOf, suggest, type Content, type Core } from 'mortise-cms/internal';
import { managedTypes, slugOf, typeNamed } from '../../shared/content-types.ts';
import { titleAmong } from '../../shared/titles.ts';
import { GuardedType } from '../content-manager/services/guarded-type.ts';
import { usableFields, type UsableField } from '../content-manager/services/usable-fields.ts';
import { invalid, quoted } from './limits.ts';

/** An export's column of checksums has this header. */
export const CHECKSUMS = '_exported';
const SYSTEM_FIELDS = ['documentId', 'locale', 'id', 'createdAt', 'updatedAt', 'publishedAt'];

/** A column holds a scalar, the names of linked documents, or a list of components as JSON. */
export interface Column {
  /** Such as "price", "seo.title" or "category.slug". */
  name: string;
  /** This leads through single components to `field`. */
  path: Content.StoredField[];
  field: Content.StoredField;
  /** Linked documents are looked up by each of these fields in turn. */
  by: Content.ScalarField[];
  isReadable: boolean;
  /** An export has it unless it names its fields. */
  isUsual: boolean;
  /** The header names a locale, as "title (fr)" does. */
  locale?: string;
}

export function findType(
  strapi: Core.Strapi,
  guard: Content.Guard,
  name: string,
  actions: Content.Action[],
): GuardedType {
  const types = managedTypes(strapi).filter(
    ({ uid, kind }) =>
      kind !== 'singleType' && actions.some((action) => strapi.content.access(uid, action, guard).allowed),
  );
  const found = typeNamed(name, types);
  if (found) return new GuardedType(strapi, found, guard);
  const slugs = types.map(({ uid }) => slugOf(uid));
  throw invalid(
    `There is no collection type ${quoted(name)} that you may ${actions.join(' or ')}. ${suggest(name, slugs)}`,
  );
}

/** A header that names only the relation finds documents by title or by any unique field. An export takes a unique one. */
function linkColumns(
  type: GuardedType,
  column: Column,
  { target, media, owningField }: Content.RelationField,
): Column[] {
  const view = media ? undefined : type.strapi.content.view(target.uid, type.guard);
  const fields = [...target.fields.values()]
    .filter((field) => field.kind === 'scalar')
    .filter(({ name, system }) => !system || name !== 'locale' || target.localized)
    .filter((field) => ['text', 'integer', 'biginteger'].includes(storageOf(field)))
    .filter((field) => (view ? view.sees(field) : ['id', 'documentId', 'name', 'url', 'hash'].includes(field.name)));
  const id = target.fields.get('documentId') as Content.ScalarField;
  const unique = fields.filter(({ name, type, attribute, system }) =>
    media ? name === 'url' : !system && (type === 'uid' || attribute.unique),
  );
  const title = titleAmong(fields);
  const usual = owningField ? undefined : (unique[0] ?? title ?? id);
  return [
    { ...column, by: [...new Set([title ?? [], unique, id].flat())], isUsual: false },
    ...fields.map((by) => ({
      ...column,
      name: `${column.name}.${by.name}`,
      by: [...new Set([by, id])],
      isUsual: column.isUsual && by === usual,
    })),
  ];
}

/** Lists each column that a table of this type can have for this caller. */
export function columnsOf(type: GuardedType, writes: Content.Action[]): Column[] {
  const walk = (fields: UsableField[], above: Content.StoredField[]): Column[] =>
    fields.flatMap(({ field, readable, components }) => {
      if (field.kind === 'morph' || field.attribute.secret || (field.kind === 'scalar' && field.type === 'password'))
        return [];
      const path = [...above, field];
      if (field.kind === 'component' && !field.many) return walk(components[0]!.fields, path);
      const column = {
        name: path.map(({ name }) => name).join('.'),
        path,
        field,
        by: [],
        isReadable: readable,
        isUsual: readable,
      };
      return field.kind === 'relation' ? linkColumns(type, column, field) : column;
    });
  const system = SYSTEM_FIELDS.flatMap((name) => {
    const field = type.model.fields.get(name) as Content.ScalarField | undefined;
    return field?.system ? { name, path: [field], field, by: [], isReadable: true, isUsual: false } : [];
  });
  return [...system, ...walk(usableFields(type, writes), [])];
}

/** "Meta title", "META_TITLE" and "metaTitle" are the same name. */
const simplify = (name: string): string =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

/** Gives the function that finds a header's column. A name that fits several columns equally well finds none. */
export function columnFinder(
  columns: Column[],
  locales: readonly string[] = [],
): (header: string) => Column | undefined {
  const ranks = [
    (column: Column) => column.name,
    (column: Column) => simplify(column.name),
    // A component's field may go without the component's name.
    ({ name, path }: Column) =>
      simplify(
        name
          .split('.')
          .slice(path.length - 1)
          .join(''),
      ),
  ].map((nameOf) => {
    const byName = new Map<string, Column[]>();
    for (const column of columns) remember(byName, nameOf(column), () => []).push(column);
    return byName;
  });
  function find(header: string): Column | undefined {
    const found = ranks[0]!.get(header) ?? ranks[1]!.get(simplify(header)) ?? ranks[2]!.get(simplify(header));
    return found?.length === 1 ? found[0] : undefined;
  }
  function findWithLocale(header: string): Column | undefined {
    const bare = header.replace(/[)\]]$/, '');
    for (const locale of locales.toSorted((a, b) => b.length - a.length)) {
      const [start, end] = [bare.slice(0, -locale.length), bare.slice(-locale.length)];
      const column = simplify(end) === simplify(locale) && /[\W_]$/.test(start) && find(start);
      if (column && !column.field.system) return { ...column, locale };
    }
    return undefined;
  }
  return (header) => (header.length > 500 ? undefined : (find(header.trim()) ?? findWithLocale(header.trim())));
}

/** Gives the `fields` and `populate` that read these columns. */
export function selectionOf(type: GuardedType, columns: Column[]): Content.SelectParams {
  const readable = columns.filter(({ isReadable }) => isReadable);
  const tops = new Set(readable.map(({ path }) => path[0]!));
  const everything = populateEverything(type.view(), (field) => {
    const names = readable.flatMap((column) => (column.field === field ? column.by.map(({ name }) => name) : []));
    return field.kind === 'relation' && { fields: [...new Set(['documentId', ...names])] };
  });
  const scalars = [...tops].flatMap(({ kind, name }) => (kind === 'scalar' ? name : []));
  return {
    fields: [...new Set(['documentId', ...(type.model.localized ? ['locale'] : []), ...scalars])],
    populate: Object.fromEntries(
      [...tops].flatMap(({ kind, name }) => (kind === 'scalar' ? [] : [[name, everything[name]]])),
    ),
  };
}
