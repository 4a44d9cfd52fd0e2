import { isRecord, remember } from '../../utils/index.ts';
import type { ComponentField, MorphField, RelationField } from '../schema/model.ts';
import { typeOfBranch } from '../schema/morphs.ts';
import { decodeNames, decodePopulate } from './spellings.ts';
import { allOf, type BranchQuery, type ItemQuery, type MorphChild } from './tree.ts';
import type { View } from './view.ts';

type Options = Record<string, unknown>;

/** These come from the parser of selections, which calls this file. */
interface Parsers {
  readOptions(view: View, name: string, value: unknown): Options | undefined;
  parseItemQuery(view: View, options: Options): ItemQuery;
}

/** Gives the view of a branch's entries, or undefined if the caller may not read the field that holds the link. */
function entriesView(rows: View, { owningPath = [] }: RelationField): View | undefined {
  let view = rows;
  for (const [index, field] of owningPath.entries()) {
    if (!view.sees(field)) return undefined;
    const next = owningPath[index + 1];
    if (next) view = view.inside(field as ComponentField, next.parent);
  }
  return view;
}

/** Options for all types apply to each as far as it has the fields. */
function optionsFor(view: View, { fields, populate }: Options): Options {
  const all = (): string[] => view.visibleFields().flatMap(({ kind, name }) => (kind === 'scalar' ? [] : name));
  return {
    fields: fields == null ? undefined : decodeNames(fields, 'fields').filter((one) => one === '*' || view.find(one)),
    populate: Object.fromEntries(decodePopulate(populate, all).filter(([name]) => view.find(name))),
  };
}

function checkOptions(view: View, { name }: MorphField, options: Options): void {
  // A caller's query is checked before it runs, and options for all types are parsed only when a type turns up.
  const hasNestedOptions = view.access.isForCaller && [options.populate].flat().some(isRecord);
  const refused = Object.keys(options).find(
    (key) => options[key] != null && (key === 'populate' ? hasNestedOptions : !['on', 'count', 'fields'].includes(key)),
  );
  if (refused) throw view.invalid(`${name}.${refused}`, 'populate', 'Give it for each type, under "on".');
  if (options.on != null && !isRecord(options.on))
    throw view.invalid(`${name}.on`, 'populate', 'Give an object with the uids of types for keys.');
}

export function parseMorph(
  view: View,
  field: MorphField,
  options: Options,
  count: boolean,
  parsers: Parsers,
): MorphChild {
  checkOptions(view, field, options);
  const on = options.on as Options | undefined;

  function parseBranch(branch: RelationField): BranchQuery | undefined {
    const { uid } = typeOfBranch(branch);
    const own = on ? parsers.readOptions(view, `${field.name}.on.${uid}`, on[uid]) : options;
    const rows = view.across(branch);
    const entries = own && rows.access.allowed && entriesView(rows, branch);
    if (!entries) return undefined;
    const { access } = rows;
    const { selection, where, sort } = parsers.parseItemQuery(entries, on ? own : optionsFor(entries, own));
    const readable = allOf([access.where, access.whereReadable(branch.owningPath ?? [])]);
    const whole = { access, offset: 0, limit: undefined };
    if (entries === rows) return { query: { ...whole, selection, where: allOf([readable, where]), sort }, selection };
    if (own.filters != null)
      throw view.invalid(`${field.name}.on.${uid}.filters`, 'populate', 'These components cannot be filtered.');
    // The rows are read with the column that holds the components.
    const holder = { field: branch.owningPath![0] as ComponentField, items: new Map(), narrowed: false, count: false };
    const ofRows = { model: rows.model, scalars: [], children: [holder] };
    return { query: { ...whole, selection: ofRows, where: readable, sort: [] }, selection };
  }

  const parsed = new Map<RelationField, BranchQuery | false>();
  const queryOf: MorphChild['queryOf'] = (branch) =>
    remember(parsed, branch, () => parseBranch(branch) ?? false) || undefined;
  for (const uid of Object.keys(on ?? {})) {
    const branches = [...field.branches.values()].filter((branch) => typeOfBranch(branch).uid === uid);
    if (!field.system && !branches.some((branch) => view.access.through(branch).allowed))
      throw view.invalid(`${field.name}.on.${uid}`, 'populate', 'Give the uid of a content type.');
    for (const branch of branches) queryOf(branch);
  }
  return { field, queryOf, count };
}
