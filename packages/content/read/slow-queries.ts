import { LRUCache } from 'lru-cache';
import { MINUTE_MS, remember } from '../../utils/index.ts';
import type { Database } from '../../database/index.ts';
import type { Condition, Query, SortValue } from '../query/tree.ts';
import type { Field } from '../schema/model.ts';
import { storageOf } from '../schema/scalars.ts';
import { indexedColumns } from '../storage/indexes.ts';

const reports = new WeakMap<Database, LRUCache<string, true>>();

const conjuncts = (condition: Condition): Condition[] =>
  condition.type === 'and' ? condition.terms.flatMap(conjuncts) : [condition];

const isLong = (field: Field): boolean =>
  field.kind === 'scalar' && (field.type === 'text' || field.type === 'richtext' || storageOf(field) === 'json');

/** An index should have the fields that are tested for equality, then the sort keys or else one range. */
function helpfulIndex({ where, sort, selection }: Query): string[] | undefined {
  const tested = (...comparisons: string[]): string[] =>
    conjuncts(where).flatMap((term) =>
      term.type === 'test' && comparisons.includes(term.comparison) && !term.negated && !term.ignoreCase
        ? term.field.name
        : [],
    );
  const ordered = sort.flatMap(({ value }) => ('inner' in value ? [] : value.field.name));
  const { model } = selection;
  const fields = [
    ...new Set([
      ...tested('eq', 'in', 'null'),
      ...(ordered.length > 0 ? ordered : tested('lt', 'lte', 'gt', 'gte').slice(0, 1)),
    ]),
  ]
    .map((name) => model.fields.get(name)!)
    .filter((field) => field.name !== 'locale' && !isLong(field));
  const exists = indexedColumns(model).some((columns) =>
    fields.every(({ column }, index) => columns[index] === column),
  );
  return exists || fields.some(({ name }) => name === 'documentId') ? undefined : fields.map(({ name }) => name);
}

/** The fields that a condition tests, each with its comparison and without its value. */
function testsIn(condition: Condition, path: string = ''): string[] {
  if (condition.type === 'test') return [`${path}${condition.field.name} ${condition.comparison}`];
  if ('terms' in condition) return condition.terms.flatMap((term) => testsIn(term, path));
  if (condition.type === 'some') return testsIn(condition.term, `${path}${condition.field.name}.`);
  return 'term' in condition ? testsIn(condition.term, path) : ['its publication'];
}

const pathOf = (value: SortValue): string => value.field.name + ('inner' in value ? `.${pathOf(value.inner)}` : '');

function describe({ selection, where, sort }: Query): string {
  const parts = {
    'filtered by': [...new Set(testsIn(where))],
    'sorted by': sort.map(({ value }) => pathOf(value)),
  };
  const given = Object.entries(parts).filter(([, names]) => names.length > 0);
  return [selection.model.uid, ...given.map(([how, names]) => `${how} ${names.join(', ')}`)].join('; ');
}

/** Logs a slow read once a minute for each shape, with no values in it. */
export async function logIfSlow<Result>(db: Database, query: Query, read: () => Promise<Result>): Promise<Result> {
  const began = performance.now();
  const result = await read();
  const milliseconds = Math.ceil(performance.now() - began);
  if (milliseconds < db.limits.slowQueryThreshold) return result;
  const columns = helpfulIndex(query);
  const advice = columns
    ? `Add to its schema: "indexes": ${JSON.stringify([{ columns }])}`
    : 'No further index would help.';
  const shape = `${describe(query)}. ${advice}`;
  const reported = remember(reports, db, () => new LRUCache({ max: 1000, ttl: MINUTE_MS }));
  if (!reported.has(shape)) db.log.warn(`Slow query (${milliseconds} ms) on ${shape}`);
  reported.set(shape, true, { noUpdateTTL: true });
  return result;
}
