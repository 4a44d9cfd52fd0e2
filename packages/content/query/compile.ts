import type { SqlValue } from '../../database/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import type { Field, RelationField } from '../schema/model.ts';
import { castTo, storageOfField } from '../storage/columns.ts';
import { isWords, needsSortKey } from '../storage/indexes.ts';
import {
  compileTextEquals,
  compileTextIn,
  compileTextRange,
  indexedPrefix,
  containsPrefilter,
} from './compile-text.ts';
import { comparesText } from './parse-filters.ts';
import { findsByKey, matchesFew } from './selectivity.ts';
import type { Range, Scope, Sql } from './sql.ts';
import { allOf, ALWAYS, leadsToMany, type Condition, type SortKey, type SortValue, type Test } from './tree.ts';
import { compileUsedFile } from './used-files.ts';
import { testsComponent } from './zone-items.ts';

type RangeField = Extract<Condition, { type: 'some' }>['field'];

const SIGNS = { eq: '=', lt: '<', lte: '<=', gt: '>', gte: '>=' } as const;

function compileTest(sql: Sql, scope: Scope, test: Test): string {
  const { field, comparison, value } = test;
  const storage = storageOfField(field);
  let subject = sql.value(scope, field);
  if (comparison === 'null') return `${subject} is null`;
  if (storage === 'json' || (storage !== 'text' && comparesText(test))) subject = castTo('text', subject, sql.dialect);
  if (test.ignoreCase) {
    const exact = compileComparison(sql, sql.dialect.fold(subject), test);
    const quick = containsPrefilter(sql, subject, value as string);
    return quick ? `${quick} and ${exact}` : exact;
  }
  if (!isWords(field) || comparesText(test)) return compileComparison(sql, subject, test);
  const prefix = indexedPrefix(sql, scope, field);
  if (comparison !== 'eq' && comparison !== 'in')
    return compileTextRange(sql, subject, SIGNS[comparison as keyof typeof SIGNS], value as string, prefix);
  if (!prefix || test.negated) return compileComparison(sql, subject, test);
  return comparison === 'in'
    ? compileTextIn(sql, subject, value as string[], prefix)
    : compileTextEquals(sql, subject, value as string, prefix);
}

function compileComparison(sql: Sql, subject: string, { field, comparison, value }: Test): string {
  if (comparison === 'in') return sql.inList(subject, value as string[]);
  const operand = sql.bind(value as SqlValue);
  if (comparison === 'contains') return `${sql.dialect.position(subject, operand)} > 0`;
  if (comparison === 'startsWith') return `${sql.dialect.position(subject, operand)} = 1`;
  if (comparison === 'endsWith') return `substr(${subject}, length(${subject}) - length(${operand}) + 1) = ${operand}`;
  const compared = `${subject} ${SIGNS[comparison as keyof typeof SIGNS]} ${operand}`;
  return field.name === 'locale' || storageOfField(field) === 'boolean' ? sql.dialect.unselective(compared) : compared;
}

function rangeOf(sql: Sql, scope: Scope, field: RangeField, visible: Condition): Range {
  const range = field.kind === 'component' ? sql.items(sql.inside(scope, field)) : sql.linked(scope, field);
  return visible === ALWAYS
    ? range
    : { ...range, where: `${range.where} and ${compileNested(sql, scope, field, range, visible)}` };
}

/** SQLite refuses an expression over 1,000 levels deep, which a long flat list is to its parser. */
function joinTerms(terms: string[], word: string): string {
  const half = terms.length >> 1;
  const parts =
    terms.length > 16 ? [terms.slice(0, half), terms.slice(half)].map((part) => joinTerms(part, word)) : terms;
  return `(${parts.join(` ${word} `)})`;
}

const hasOtherVersion = (sql: Sql, { root, row }: Scope, anyLocale: boolean, test: string): string =>
  `exists (select 1 from ${sql.rows(root)} other where other.document_id = ${row}.document_id
    ${anyLocale ? '' : `and other.locale = ${row}.locale`} and ${test})`;

const isList = (field: Field): boolean => leadsToMany(field) || (field.kind === 'component' && field.many);

function fansOut(condition: Condition, isMany: (field: Field) => boolean): boolean {
  if ('terms' in condition) return condition.terms.some((term) => fansOut(term, isMany));
  if (condition.type === 'some' && (isMany(condition.field) || fansOut(condition.visible, isMany))) return true;
  return 'term' in condition && fansOut(condition.term, isMany);
}

function depthOf(condition: Condition): number {
  if ('terms' in condition) return condition.terms.reduce((most, term) => Math.max(most, depthOf(term)), 0);
  if (!('term' in condition)) return 0;
  return depthOf(condition.term) + Number(condition.type === 'some' && condition.field.kind !== 'component');
}

const sortFansOut = (value: SortValue): boolean =>
  fansOut(value.when, isList) ||
  ('inner' in value && (isList(value.field) || fansOut(value.visible, isList) || sortFansOut(value.inner)));

/**
 * Tests each row of a table once. Tested anew on every path that reaches it, a filter through several lists takes
 * exponential time. The "+" keeps SQLite from turning the set back into a join. PostgreSQL would scan a set that is too
 * large for its working memory at each lookup, so there the ids are the keys of one JSON object.
 */
function compileOnce(sql: Sql, { root, row }: Scope, condition: Condition): string {
  const each = { root, row: sql.alias(), isScanned: !findsByKey(condition) };
  const where = `${sql.versionOf(root, each.row)} and ${compileCondition(sql, each, condition)}`;
  const matches = `from ${sql.rows(root)} ${each.row} where ${where}`;
  return sql.dialect.name === 'sqlite'
    ? `(+${row}.id in (select ${each.row}.id ${matches})) is true`
    : `((select jsonb_object_agg(${each.row}.id, true) ${matches}) -> cast(${row}.id as text)) is not null`;
}

/**
 * Compiles a condition on the rows that a field leads to. A list of components counts as costly only when the whole
 * table of holders is scanned, since a few holders reach just a few targets.
 */
function compileNested(sql: Sql, holder: Scope, field: RangeField, range: Range, condition: Condition): string {
  if (field.kind === 'component') return compileCondition(sql, range.scope, condition);
  // PostgreSQL plans a chain of relations as one join, and a wrong estimate at each step makes that exponential.
  const isLongChain = sql.dialect.name === 'postgres' && depthOf(condition) > 1;
  const isCostly = isLongChain || fansOut(condition, holder.isScanned ? isList : leadsToMany);
  return (isCostly ? compileOnce : compileCondition)(sql, range.scope, condition);
}

/**
 * Finds the few targets first, and their holders from there. SQLite would test the links of every holder in turn. So
 * would PostgreSQL inside a change set, where it has no statistics for the joined columns.
 */
function compileFromTargets(sql: Sql, scope: Scope, field: RelationField, condition: Condition): string {
  const { key, linkKey, fromTargets, scope: inner } = sql.links(scope, field);
  const matching = compileCondition(sql, { ...inner, isScanned: !findsByKey(condition) }, condition);
  const found = fromTargets(matching);
  if (sql.dialect.name === 'sqlite') return `(${key}) in (select ${linkKey} ${found})`;
  // An array makes PostgreSQL look the holders up. An inverse side's key also has a locale, which the second test adds.
  const [[id, locale], [linkId]] = [key.split(', '), linkKey.split(', ')];
  return `(${id} = any(array(select ${linkId} ${found}))${locale ? ` and (${key}) in (select ${linkKey} ${found})` : ''})`;
}

const optional = (scope: Scope): Scope =>
  scope.isScanned && !scope.isOptional ? { isOptional: true, ...scope } : scope;

export function compileCondition(sql: Sql, scope: Scope, condition: Condition): string {
  switch (condition.type) {
    case 'test':
      return `${condition.negated ? 'not ' : ''}(${compileTest(sql, scope, condition)})`;
    case 'and':
    case 'or': {
      const inner = condition.type === 'or' && condition.terms.length > 1 ? optional(scope) : scope;
      const terms = condition.terms.map((term) => compileCondition(sql, inner, term));
      // PostgreSQL may test in any order, and fails on casting a value that has another type in another component.
      if (condition.type === 'and' && terms.length > 1 && testsComponent(condition.terms[0]!))
        return `(case when ${terms[0]} then ${joinTerms(terms.slice(1), 'and')} else false end)`;
      return terms.length > 0 ? joinTerms(terms, condition.type) : String(condition.type === 'and');
    }
    case 'not':
      return `not (${compileCondition(sql, optional(scope), condition.term)})`;
    case 'row':
      return compileCondition(sql, { root: scope.root, row: scope.row, isInMemory: scope.isInMemory }, condition.term);
    case 'hasVersion':
      return hasOtherVersion(
        sql,
        scope,
        condition.anyLocale,
        sql.dialect.unselective(`other._draft = ${condition.draft}`),
      );
    case 'modified': {
      const { row } = scope;
      const newer = `case when ${row}._draft then ${row}.updated_at > other.updated_at else other.updated_at > ${row}.updated_at end`;
      return hasOtherVersion(sql, scope, false, `other._draft <> ${row}._draft and (${newer}) = ${condition.modified}`);
    }
    case 'sql':
      return `(${condition.compile(sql, scope.row)})`;
    case 'usedFile':
      return compileUsedFile(sql, scope.row, condition.types);
    case 'some': {
      const { field, term, visible, orNone } = condition;
      if (field.kind === 'component' && !field.many) return compileCondition(sql, sql.inside(scope, field), term);
      const needsHelp = sql.dialect.name === 'sqlite' || (!scope.isOptional && currentSetId() !== undefined);
      const mayStartAtTargets = needsHelp && sql.visibility !== 'any' && scope.isScanned && !scope.json;
      if (mayStartAtTargets && field.kind === 'relation' && !orNone && matchesFew(term))
        return compileFromTargets(sql, scope, field, allOf([visible, term]));
      const range = rangeOf(sql, scope, field, visible);
      const any = `select 1 from ${range.from} where ${range.where}`;
      // Without a limit, SQLite joins the items in last, and so reads a target's list again for each of its links.
      const limit = field.kind === 'component' && sql.dialect.name === 'sqlite' ? ' limit 1' : '';
      const some = `exists (${any} and ${compileNested(sql, scope, field, range, term)}${limit})`;
      return orNone ? `(${some} or not exists (${any}))` : some;
    }
  }
}

export const onlyWhen = (sql: Sql, scope: Scope, when: Condition, expression: string): string =>
  when === ALWAYS ? expression : `case when ${compileCondition(sql, scope, when)} then ${expression} end`;

/**
 * Computes a sort value once for each row of a table, and looks it up. Computed anew for each of a row's holders, a
 * value that is found through a list takes quadratic time. PostgreSQL would scan a derived table at each lookup, so
 * there the rows' ranks are kept in one JSON object, which it searches by key.
 */
function compileSortValueOnce(sql: Sql, { root, row }: Scope, value: SortValue, direction: string): string {
  const each = { root, row: sql.alias() };
  const values = `with known as materialized (
    select ${each.row}.id, ${compileSortValue(sql, each, value, direction)} as value
    from ${sql.rows(root)} ${each.row} where ${sql.versionOf(root, each.row)})`;
  if (sql.dialect.name === 'sqlite') return `(${values} select value from known where known.id = +${row}.id)`;
  const ranks = 'select id, dense_rank() over (order by value) as rank from known where value is not null';
  return `cast((${values} select jsonb_object_agg(id, rank) from (${ranks}) ranks) ->> cast(${row}.id as text) as bigint)`;
}

/**
 * The value to order by, which for text is its sort key. Through a list, a row sorts by its least value when ascending
 * and its greatest when descending.
 */
export function compileSortValue(sql: Sql, scope: Scope, value: SortValue, direction: string): string {
  let expression: string;
  if (!('inner' in value)) {
    const stored = sql.value(scope, value.field);
    expression = needsSortKey(value.field) ? sql.dialect.sortKey(stored) : stored;
  } else if (value.field.kind === 'component' && !value.field.many)
    expression = compileSortValue(sql, sql.inside(scope, value.field), value.inner, direction);
  else {
    const range = rangeOf(sql, scope, value.field, value.visible);
    const isCostly = value.field.kind === 'relation' && sortFansOut(value.inner);
    const inner = (isCostly ? compileSortValueOnce : compileSortValue)(sql, range.scope, value.inner, direction);
    expression = `(select ${inner} from ${range.from} where ${range.where} order by 1 ${direction} nulls last limit 1)`;
  }
  return onlyWhen(sql, scope, value.when, expression);
}

/** Gives each expression to order by, with its direction. Null sorts before every value. */
export function sortTerms(sql: Sql, scope: Scope, sort: readonly SortKey[]): [key: string, direction: string][] {
  return sort.flatMap(({ value, descending }) => {
    const direction = descending ? 'desc' : 'asc';
    const nulls = value.field.name === 'id' ? '' : ` nulls ${descending ? 'last' : 'first'}`;
    const prefix = value.when === ALWAYS ? indexedPrefix(sql, scope, value.field) : undefined;
    const whole = compileSortValue(sql, scope, value, direction);
    return (prefix ? [prefix, whole] : [whole]).map((key): [string, string] => [key, direction + nulls]);
  });
}

/** `tieBreak` makes the order total, so that pages neither overlap nor skip. */
export const compileSort = (sql: Sql, scope: Scope, sort: readonly SortKey[], tieBreak: string): string =>
  [...sortTerms(sql, scope, sort).map((term) => term.join(' ')), tieBreak].join(', ');
