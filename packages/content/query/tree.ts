import type { Access } from '../guard/access.ts';
import type {
  ComponentField,
  CreatorField,
  Field,
  LocalizationsField,
  Model,
  MorphField,
  RelationField,
  ScalarField,
} from '../schema/model.ts';
import type { Status } from './params.ts';
import type { Sql } from './sql.ts';

export type Comparison = 'eq' | 'lt' | 'lte' | 'gt' | 'gte' | 'in' | 'null' | 'contains' | 'startsWith' | 'endsWith';

export type JoinField = RelationField | LocalizationsField;

export const leadsToMany = (field: Field): boolean =>
  field.kind === 'localizations' || (field.kind === 'relation' && field.many);

export interface Test {
  type: 'test';
  field: ScalarField | CreatorField;
  comparison: Comparison;
  value: unknown;
  ignoreCase: boolean;
  negated: boolean;
}

/** A checked filter. It names only fields that the caller may read, and holds values in their stored spelling. */
export type Condition =
  | Test
  | { type: 'and' | 'or'; terms: Condition[] }
  | { type: 'not'; term: Condition }
  /** Applies to the row, even from inside one of its components. */
  | { type: 'row'; term: Condition }
  /** The document has a draft, or a published row, in this row's locale or in any. */
  | { type: 'hasVersion'; draft: boolean; anyLocale: boolean }
  /** The locale is published, and its draft has or has not changed since. */
  | { type: 'modified'; modified: boolean }
  /** Some document of these types links to the file, or shows it in rich text. */
  | { type: 'usedFile'; types: readonly Model[] }
  /** A built-in plugin tests the row against a table of its own. */
  | { type: 'sql'; compile(sql: Sql, row: string): string }
  /** Some item or linked row, among those that are `visible`, meets `term`; or, if `orNone`, there is none. */
  | { type: 'some'; field: ComponentField | JoinField; term: Condition; visible: Condition; orNone: boolean };

export const ALWAYS: Condition = { type: 'and', terms: [] };
export const NEVER: Condition = { type: 'or', terms: [] };

function combine(type: 'and' | 'or', neutral: Condition, decisive: Condition, conditions: Condition[]): Condition {
  const terms = conditions.filter((term) => term !== neutral);
  if (terms.includes(decisive)) return decisive;
  return terms.length > 1 ? { type, terms } : (terms[0] ?? neutral);
}

export const allOf = (conditions: Condition[]): Condition => combine('and', ALWAYS, NEVER, conditions);
export const anyOf = (conditions: Condition[]): Condition => combine('or', NEVER, ALWAYS, conditions);

export function fieldIs(model: Model, name: string, value: unknown): Condition {
  const field = model.fields.get(name) as ScalarField;
  const single = Array.isArray(value) && value.length === 1 ? (value[0] as unknown) : value;
  const comparison = single === null ? 'null' : Array.isArray(single) ? 'in' : 'eq';
  return { type: 'test', field, comparison, value: single, ignoreCase: false, negated: false };
}

/** What to sort by. Where a row fails `when`, the caller may not read the value, and it sorts as null. */
export type SortValue =
  | { field: ScalarField | CreatorField; when: Condition }
  | { field: ComponentField | JoinField; when: Condition; visible: Condition; inner: SortValue };

export interface SortKey {
  value: SortValue;
  descending: boolean;
}

export interface Window {
  offset: number;
  limit: number | undefined;
}

export interface Selection {
  model: Model;
  scalars: ScalarField[];
  /** These are the scalars that must not be enumerable. */
  secrets?: ScalarField[];
  children: Child[];
}

export interface Query extends Window {
  selection: Selection;
  /** The caller's filters and the guard's. */
  where: Condition;
  sort: SortKey[];
  access: Access;
  /** `where` lets no document through but this one. */
  documentId?: string;
}

export interface ItemQuery {
  selection: Selection;
  where: Condition;
  sort: SortKey[];
}

export const narrowsItems = ({ where, sort }: ItemQuery): boolean => where !== ALWAYS || sort.length > 0;

interface Aliased {
  /** The result goes under this key, in place of the field's name. */
  alias?: string;
}

export interface JoinChild extends Aliased {
  field: JoinField;
  query: Query;
  count: boolean;
}

export interface ComponentChild extends Aliased {
  field: ComponentField;
  items: Map<Model, ItemQuery>;
  narrowed: boolean;
  count: boolean;
}

export interface BranchQuery {
  query: Query;
  /** This says what an entry shows. It is the query's own selection, unless the entries are components. */
  selection: Selection;
}

export interface MorphChild extends Aliased {
  field: MorphField;
  /** Gives undefined for a type that the query leaves out or the caller may not read. */
  queryOf(branch: RelationField): BranchQuery | undefined;
  count: boolean;
}

export type Child = JoinChild | MorphChild | ComponentChild | ({ field: CreatorField } & Aliased);

/** `strapi.db.query` sees drafts and published rows together. */
export type Visibility = Status | 'any';
