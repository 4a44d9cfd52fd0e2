import type { SqlValue } from '../../database/index.ts';
import { rowSource } from '../schema/external.ts';
import type { RelationField } from '../schema/model.ts';
import { castTo, storageOfField } from '../storage/columns.ts';
import { comparesText } from './parse-operators.ts';
import { findsByKey, matchesFew } from './selectivity.ts';
import type { Range, Scope, Sql } from './sql.ts';
import { allOf, ALWAYS, leadsToMany, type Condition, type SortKey, type SortValue, type Test } from './tree.ts';

const SIGNS = { eq: '=', lt: '<', lte: '<=', gt: '>', gte: '>=' } as const;

/** ASCII that means nothing to LIKE, and that nothing else folds to: the Kelvin sign does to "k", and "İ" to "i̇". */
const PLAIN = /(?:[a-hjl-z\d ,.@-]|i(?=[ -~])){1,100}/g;

const longestPlainPart = (folded: string): string =>
  (folded.match(PLAIN) ?? []).reduce((longest: string, part) => (part.length > longest.length ? part : longest), '');

function compileTest(sql: Sql, scope: Scope, test: Test): string {
  const { field, comparison, value } = test;
  const storage = storageOfField(field);
  let subject = sql.value(scope, field);
  if (comparison === 'null') return `${subject} is null`;
  if (storage === 'json' || (storage !== 'text' && comparesText(test))) subject = castTo('text', subject, sql.dialect);
  if (!test.ignoreCase) return compileComparison(sql, subject, test);
  const exact = compileComparison(sql, sql.dialect.fold(subject), test);
  // Folding every script is slow, so LIKE first rules out the rows that lack the plain part of the text.
  const plain = typeof value === 'string' && longestPlainPart(value);
  return plain ? `${sql.dialect.holdsInAnyCase(subject, sql.bind(plain))} and ${exact}` : exact;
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

function rangeOf(
  sql: Sql,
  scope: Scope,
  field: Extract<Condition, { type: 'some' }>['field'],
  visible: Condition,
): Range {
  const range = field.kind === 'component' ? sql.items(sql.inside(scope, field)) : sql.linked(scope, field);
  return visible === ALWAYS
    ? range
    : { ...range, where: `${range.where} and ${compileCondition(sql, range.scope, visible)}` };
}

/** SQLite refuses an expression over 1,000 levels deep, which a long flat list is to its parser. */
function joinTerms(terms: string[], word: string): string {
  const half = terms.length >> 1;
  const parts =
    terms.length > 16 ? [terms.slice(0, half), terms.slice(half)].map((part) => joinTerms(part, word)) : terms;
  return `(${parts.join(` ${word} `)})`;
}

const hasTwin = ({ root, row }: Scope, anyLocale: boolean, test: string): string =>
  `exists (select 1 from ${rowSource(root)} twin where twin.document_id = ${row}.document_id
    ${anyLocale ? '' : `and twin.locale = ${row}.locale`} and ${test})`;

/** Whether a condition goes through a relation that leads to many rows. */
function fansOut(condition: Condition): boolean {
  if ('terms' in condition) return condition.terms.some(fansOut);
  return (
    (condition.type === 'some' && leadsToMany(condition.field)) || ('term' in condition && fansOut(condition.term))
  );
}

/**
 * Tests each row of a table once. Tested anew on every path that reaches it, a filter through several lists takes
 * exponential time. The "+" keeps SQLite, and "is true" PostgreSQL, from turning the set back into a join.
 */
function compileOnce(sql: Sql, { root, row }: Scope, condition: Condition): string {
  const each = { root, row: sql.alias() };
  const where = `${sql.versionOf(root, each.row)} and ${compileCondition(sql, each, condition)}`;
  return `(+${row}.id in (select ${each.row}.id from ${rowSource(root)} ${each.row} where ${where})) is true`;
}

/** Finds the few targets first, and their holders from there. SQLite would test the links of every holder in turn. */
function compileFromTargets(sql: Sql, scope: Scope, field: RelationField, condition: Condition): string {
  const { key, linkKey, fromTargets, where, scope: inner } = sql.links(scope, field);
  const matching = compileCondition(sql, { ...inner, isScanned: !findsByKey(condition) }, condition);
  return `(${key}) in (select ${linkKey} from ${fromTargets} where ${where} and ${matching})`;
}

export function compileCondition(sql: Sql, scope: Scope, condition: Condition): string {
  switch (condition.type) {
    case 'test':
      return `${condition.negated ? 'not ' : ''}(${compileTest(sql, scope, condition)})`;
    case 'and':
    case 'or': {
      const terms = condition.terms.map((term) => compileCondition(sql, scope, term));
      return terms.length > 0 ? joinTerms(terms, condition.type) : String(condition.type === 'and');
    }
    case 'not':
      return `not (${compileCondition(sql, scope, condition.term)})`;
    case 'row':
      return compileCondition(sql, { root: scope.root, row: scope.row }, condition.term);
    case 'hasVersion':
      return hasTwin(scope, condition.anyLocale, sql.dialect.unselective(`twin._draft = ${condition.draft}`));
    case 'modified': {
      const { row } = scope;
      const newer = `case when ${row}._draft then ${row}.updated_at > twin.updated_at else twin.updated_at > ${row}.updated_at end`;
      return hasTwin(scope, false, `twin._draft <> ${row}._draft and (${newer}) = ${condition.modified}`);
    }
    case 'some': {
      const { field, term, visible, orNone } = condition;
      if (field.kind === 'component' && !field.many) return compileCondition(sql, sql.inside(scope, field), term);
      const mayTurn = sql.dialect.name === 'sqlite' && sql.visibility !== 'any' && scope.isScanned && !scope.json;
      if (mayTurn && field.kind === 'relation' && !orNone && matchesFew(term))
        return compileFromTargets(sql, scope, field, allOf([visible, term]));
      const range = rangeOf(sql, scope, field, visible);
      const any = `select 1 from ${range.from} where ${range.where}`;
      const compileTerm = field.kind !== 'component' && fansOut(term) ? compileOnce : compileCondition;
      const some = `exists (${any} and ${compileTerm(sql, range.scope, term)})`;
      return orNone ? `(${some} or not exists (${any}))` : some;
    }
  }
}

export const onlyWhen = (sql: Sql, scope: Scope, when: Condition, expression: string): string =>
  when === ALWAYS ? expression : `case when ${compileCondition(sql, scope, when)} then ${expression} end`;

/** Through a list, a row sorts by its least value when ascending and its greatest when descending. */
export function compileSortValue(sql: Sql, scope: Scope, value: SortValue, direction: string): string {
  let expression: string;
  if (!('inner' in value)) expression = sql.value(scope, value.field);
  else if (value.field.kind === 'component' && !value.field.many)
    expression = compileSortValue(sql, sql.inside(scope, value.field), value.inner, direction);
  else {
    const range = rangeOf(sql, scope, value.field, value.visible);
    const inner = compileSortValue(sql, range.scope, value.inner, direction);
    expression = `(select ${inner} from ${range.from} where ${range.where} order by 1 ${direction} nulls last limit 1)`;
  }
  return onlyWhen(sql, scope, value.when, expression);
}

/** Null sorts before every value. `tieBreak` makes the order total, so that pages neither overlap nor skip. */
export function compileSort(sql: Sql, scope: Scope, sort: readonly SortKey[], tieBreak: string): string {
  const keys = sort.map(({ value, descending }) => {
    const direction = descending ? 'desc' : 'asc';
    const nulls = value.field.name === 'id' ? '' : ` nulls ${descending ? 'last' : 'first'}`;
    return `${compileSortValue(sql, scope, value, direction)} ${direction}${nulls}`;
  });
  return [...keys, tieBreak].join(', ');
}
