import { isRecord, suggest } from '../../utils/index.ts';
import { isSecret, type ComponentField, type Field, type Model, type ScalarField } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { Aliases, type PageParams } from './params.ts';
import { parseFilters } from './parse-filters.ts';
import { parseMorph } from './parse-morph.ts';
import { parsePublication } from './parse-publication.ts';
import { parseSort } from './parse-sort.ts';
import { parseWindow } from './parse-window.ts';
import { decodeNames, decodePopulate } from './spellings.ts';
import { allOf, narrowsItems, type Child, type ItemQuery, type JoinField, type Selection } from './tree.ts';
import type { View } from './view.ts';

type Options = Record<string, unknown>;

const OPTION_NAMES = ['fields', 'populate', 'filters', 'sort', 'count', 'on', 'start', 'limit', 'page', 'pageSize'];

function parseFields(view: View, fields: unknown): ScalarField[] {
  const names = fields == null ? ['*'] : decodeNames(fields, 'fields');
  if (names.includes('*')) return view.visibleFields().filter((field) => field.kind === 'scalar');
  const identity = view.model.kind === 'component' ? ['id'] : ['id', 'documentId'];
  return [...new Set([...identity, ...names])].map((name) => {
    const field = view.field(name, 'fields');
    if (field.kind !== 'scalar') throw view.invalid(name, 'fields', 'Ask for it with populate.');
    return field;
  });
}

const optionsByName = (view: View, populate: unknown): [string, unknown][] =>
  decodePopulate(populate, () => view.visibleFields().flatMap(({ kind, name }) => (kind === 'scalar' ? [] : name)));

function readOptions(view: View, name: string, value: unknown): Options | undefined {
  if (value == null) return undefined;
  if (value === '*') return { populate: '*' };
  if (!isRecord(value)) {
    const wanted = value === '' || SCALARS.boolean.read(value);
    if (wanted === undefined) throw view.invalid(name, 'populate', 'Give true, or options such as { "fields": […] }.');
    return wanted ? {} : undefined;
  }
  const unknown = Object.keys(value).find((key) => !OPTION_NAMES.includes(key));
  if (unknown !== undefined) throw view.invalid(`${name}.${unknown}`, 'populate', suggest(unknown, OPTION_NAMES));
  return value;
}

function parseItemQuery(view: View, options: Options): ItemQuery {
  return {
    selection: parseSelection(view, options),
    where: parseFilters(view, options.filters),
    sort: parseSort(view, options.sort),
  };
}

/** Options for a whole zone apply to each component as far as it has the fields; some component must have each. */
function parseZone(view: View, field: ComponentField, options: Options): Map<Model, ItemQuery> {
  for (const param of ['filters', 'sort'])
    if (options[param] != null)
      throw view.invalid(`${field.name}.${param}`, 'populate', 'Name the components with "on".');
  const views = field.components.map((component) => view.inside(field, component));
  const fields = options.fields == null ? undefined : decodeNames(options.fields, 'fields');
  const populated = views.map((inner) => optionsByName(inner, options.populate));
  for (const name of [...(fields ?? []), ...populated.flat().map(([key]) => key)])
    if (name !== '*' && !views.some((inner) => inner.find(name))) views[0]?.field(name, 'populate');
  return new Map(
    views.map((inner, index) => [
      inner.model,
      parseItemQuery(inner, {
        fields: fields?.filter((name) => name === '*' || inner.find(name)),
        populate: Object.fromEntries(populated[index]!.filter(([name]) => inner.find(name))),
      }),
    ]),
  );
}

function parseComponents(view: View, field: ComponentField, options: Options): Map<Model, ItemQuery> {
  if (!field.zone)
    return new Map(field.components.map((model) => [model, parseItemQuery(view.inside(field, model), options)]));
  if (options.on == null) return parseZone(view, field, options);
  if (!isRecord(options.on))
    throw view.invalid(`${field.name}.on`, 'populate', 'Give an object with components for keys.');
  const uids = field.components.map(({ uid }) => uid);
  const items = new Map<Model, ItemQuery>();
  for (const [uid, value] of Object.entries(options.on)) {
    const component = field.components[uids.indexOf(uid)];
    if (!component) throw view.invalid(`${field.name}.on.${uid}`, 'populate', suggest(uid, uids));
    const inner = readOptions(view, `${field.name}.on.${uid}`, value);
    if (inner) items.set(component, parseItemQuery(view.inside(field, component), inner));
  }
  return items;
}

function parseJoin(view: View, field: JoinField, options: Options, count: boolean): Child {
  const inner = view.across(field);
  const { selection, where, sort } = parseItemQuery(inner, options);
  const { access } = inner;
  const query = { selection, where: allOf([access.where, where]), sort, access, ...parseWindow(options as PageParams) };
  return { field, query, count };
}

function parseChild(view: View, field: Field, options: Options): Child | undefined {
  if (field.kind === 'scalar') return undefined;
  if (field.kind === 'creator') return { field };
  const count = SCALARS.boolean.read(options.count) === true;
  if (field.kind === 'morph') return parseMorph(view, field, options, count, { readOptions, parseItemQuery });
  if (field.kind !== 'component') return parseJoin(view, field, options, count);
  const items = parseComponents(view, field, options);
  return { field, items, narrowed: [...items.values()].some(narrowsItems), count };
}

export function parseSelection(view: View, { fields, populate }: { fields?: unknown; populate?: unknown }): Selection {
  const children = new Map<string, Child>();
  for (const [name, value] of optionsByName(view, populate)) {
    const field = view.field(name, 'populate');
    for (const [key, given] of value instanceof Aliases ? Object.entries(value.byKey) : [[name, value] as const]) {
      const options = readOptions(view, name, given);
      const child = options && parseChild(view, field, options);
      if (child && 'query' in child && value instanceof Aliases)
        child.query.where = allOf([child.query.where, parsePublication(child.query.access.model, value)]);
      if (child) children.set(key, key === name ? child : Object.assign(child, { alias: key }));
    }
  }
  const scalars = parseFields(view, fields);
  const secrets = scalars.some(isSecret) ? scalars.filter(isSecret) : undefined;
  return { model: view.model, scalars, secrets, children: [...children.values()] };
}
