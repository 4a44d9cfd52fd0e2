// Measures a document before it is validated, since validation takes quadratic time for some shapes.
import { Kind, type DocumentNode, type FragmentDefinitionNode, type SelectionSetNode } from 'graphql';
import { remember } from 'mortise-cms/internal';
import { LIMITS } from '../config.ts';
import { RequestError } from './errors.ts';

export type Fragments = Record<string, FragmentDefinitionNode>;

/** Fragments inside fragments are followed this far. */
const FRAGMENT_DEPTH = 100;

function refuse(problem: string, limit: number, advice: string): never {
  throw new RequestError('GRAPHQL_VALIDATION_FAILED', `${problem}: the limit is ${limit}. ${advice}`);
}

/** Gives the number of fields, once the fragments are written out. */
export function checkLimits({ definitions }: DocumentNode, fragments: Fragments, depthLimit: number): number {
  let [fields, pairs] = [0, 0];
  const used = new Set<string>();

  function measure(sets: SelectionSetNode[], depth: number, allowed: number, isOperation: boolean = false): void {
    if (depth > allowed)
      refuse('The query is nested too deeply', allowed, 'Ask for the deeper fields in a second query.');
    const byKey = new Map<string, { count: number; sets: SelectionSetNode[]; isMeta: boolean }>();
    const spread = new Set<string>();
    const collect = ({ selections }: SelectionSetNode, nesting: number): void => {
      if (nesting > FRAGMENT_DEPTH)
        refuse('The fragments are nested too deeply', FRAGMENT_DEPTH, 'Merge some of them.');
      for (const node of selections) {
        if (++fields > LIMITS.fields) refuse('The query has too many fields', LIMITS.fields, 'Split it into several.');
        if (node.kind === Kind.INLINE_FRAGMENT) collect(node.selectionSet, nesting + 1);
        else if (node.kind === Kind.FIELD) {
          const isMeta = node.name.value === '__schema' || node.name.value === '__type';
          const same = remember(byKey, (node.alias ?? node.name).value, () => ({ count: 0, sets: [], isMeta }));
          // Arguments are compared too, at a cost that grows with their length.
          const length = node.arguments?.length ? node.arguments.at(-1)!.loc!.end - node.loc!.start : 0;
          pairs += same.count++ * (1 + length / 10);
          if (node.selectionSet) same.sets.push(node.selectionSet);
        } else if (fragments[node.name.value] && !spread.has(node.name.value)) {
          pairs += spread.size;
          used.add(node.name.value);
          spread.add(node.name.value);
          collect(fragments[node.name.value]!.selectionSet, nesting + 1);
        }
      }
    };
    for (const set of sets) collect(set, 0);
    if (pairs > LIMITS.pairs)
      refuse('The query has too many pairs of repeated fields', LIMITS.pairs, 'Name each field once.');
    if (isOperation && byKey.size > LIMITS.rootFields)
      refuse('The operation has too many fields at its top', LIMITS.rootFields, 'Send them in several requests.');
    // Introspection is deep by nature, and has a validation rule of its own.
    for (const { sets: inner, isMeta } of byKey.values())
      if (inner.length > 0) measure(inner, depth + 1, isMeta ? Math.max(allowed, 120) : allowed);
  }

  for (const node of definitions)
    if (node.kind === Kind.OPERATION_DEFINITION) measure([node.selectionSet], 0, depthLimit, true);
  for (const node of definitions)
    if (node.kind === Kind.FRAGMENT_DEFINITION && !(used.has(node.name.value) && fragments[node.name.value] === node))
      measure([node.selectionSet], 0, depthLimit);
  return fields;
}
