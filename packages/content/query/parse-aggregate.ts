import { errors, isRecord, suggest, toArray } from '../../utils/index.ts';
import type { ComponentField } from '../schema/model.ts';
import { NUMBER_TYPES, type Storage } from '../schema/scalars.ts';
import { storageOfField } from '../storage/columns.ts';
import type { Document, FindParams } from './params.ts';
import { parseValue } from './parse-sort.ts';
import type { Condition, SortValue } from './tree.ts';
import type { View } from './view.ts';

export type Metric =
  | { count: true | string }
  | { countDistinct: string }
  | { sum: string }
  | { avg: string }
  | { min: string }
  | { max: string };

export interface AggregateParams<Name extends string = string> extends Pick<
  FindParams,
  'filters' | '_q' | 'locale' | 'status' | 'publicationFilter'
> {
  /** Each is one function of one field, such as `{ revenue: { sum: 'total' }, orders: { count: true } }`. */
  metrics: Record<Name, Metric>;
  /** Dotted paths, through single components and to-one relations. Each group has them as keys. */
  groupBy?: string | readonly string[];
  /** A repeatable component, whose items are then counted instead of documents. Paths may go into it. */
  over?: string;
  /** Metrics and grouped paths, such as "revenue:desc". */
  sort?: string | readonly string[];
  limit?: number;
}

export type AggregateRow<Name extends string> = Record<Name, Document[string]> & Record<string, Document[string]>;

export interface Output {
  name: string;
  /** A groupBy path has no reducer, and a count of rows has no value. */
  reducer: string | undefined;
  value: SortValue | undefined;
  storage: Storage;
}

export interface Aggregation {
  over: { field: ComponentField; when: Condition } | undefined;
  outputs: Output[];
  sort: { position: number; descending: boolean }[];
}

const REDUCERS = ['count', 'countDistinct', 'sum', 'avg', 'min', 'max'];

const invalid = (message: string): Error => new errors.ValidationError(`Invalid aggregate: ${message}`);

export function parseAggregation(view: View, params: AggregateParams): Aggregation {
  const over = params.over == null ? undefined : view.field(params.over, 'over');
  if (over && (over.kind !== 'component' || !over.many || over.zone))
    throw invalid('"over" must name a repeatable component.');

  function read(path: unknown, param: string): Pick<Output, 'value' | 'storage'> {
    if (typeof path !== 'string') throw invalid(`${param} needs the path of a field.`);
    const value = parseValue(view, path.split('.'), param);
    let step = value;
    for (; 'inner' in step; step = step.inner)
      if (step.field !== over && (step.field.kind === 'localizations' || step.field.many))
        throw invalid(
          `"${path}" goes through a list. Name a repeatable component in "over", or aggregate the linked type.`,
        );
    return { value, storage: storageOfField(step.field) };
  }

  function metric(name: string, given: unknown): Output {
    const [[reducer, path] = ['', undefined], ...more] = isRecord(given) ? Object.entries(given) : [];
    if (!REDUCERS.includes(reducer) || more.length > 0)
      throw invalid(`"${name}" needs one function. ${suggest(reducer, REDUCERS)}`);
    if (reducer === 'count' && path === true) return { name, reducer, value: undefined, storage: 'integer' };
    const { value, storage } = read(path, 'metrics');
    if (reducer.startsWith('count')) return { name, reducer, value, storage: 'integer' };
    if (storage === 'boolean' || ((reducer === 'sum' || reducer === 'avg') && !NUMBER_TYPES.has(storage)))
      throw invalid(`${reducer} does not apply to "${path as string}".`);
    return { name, reducer, value, storage: reducer === 'avg' ? 'float' : storage };
  }

  if (!isRecord(params.metrics) || Object.keys(params.metrics).length === 0)
    throw invalid('give metrics, such as { total: { count: true } }.');
  const outputs = [
    ...toArray(params.groupBy ?? []).map((name): Output => ({ name, reducer: undefined, ...read(name, 'groupBy') })),
    ...Object.entries(params.metrics).map(([name, given]) => metric(name, given)),
  ];
  const names = outputs.map(({ name }) => name);
  const sort = toArray(params.sort ?? []).map((key) => {
    const [name = '', direction = 'asc'] = key.split(':');
    if (!names.includes(name)) throw invalid(`cannot sort by "${name}". ${suggest(name, names)}`);
    if (!/^(asc|desc)$/i.test(direction)) throw invalid(`sort "${name}" by "asc" or "desc".`);
    return { position: names.indexOf(name) + 1, descending: direction.toLowerCase() === 'desc' };
  });
  return { over: over && { field: over, when: view.when(over) }, outputs, sort };
}
