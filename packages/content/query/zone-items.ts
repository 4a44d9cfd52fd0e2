// A filter on a dynamic zone is tried on each of its components, since they need not have the same fields.

import { errors } from '../../utils/index.ts';
import type { Field, Model, ScalarField } from '../schema/model.ts';
import { LimitError } from './limits.ts';
import type { Condition } from './tree.ts';

export const COMPONENT_KEY = '__component';

/** An item of a zone names its component in a value that filters can test like a field. */
export const componentKeyOf = (parent: Model): ScalarField => ({
  kind: 'scalar',
  type: 'string',
  name: COMPONENT_KEY,
  column: COMPONENT_KEY,
  attribute: { type: 'string' },
  parent,
  system: true,
  private: false,
  shared: false,
});

export const isItemOf = (component: Model): Condition => ({
  type: 'test',
  field: componentKeyOf(component),
  comparison: 'eq',
  value: component.uid,
  ignoreCase: false,
  negated: false,
});

export const testsComponent = (condition: Condition): boolean =>
  condition.type === 'test' && condition.field.name === COMPONENT_KEY;

/** Keeps track of which clauses of a filter fit at least one component. A clause is known by its place in the filter. */
export class ZoneClauses {
  readonly #fitting = new Set<number>();
  readonly #errors = new Map<number, Error>();

  /** Parses a clause for one component, and gives null if it does not fit that component's field. */
  attempt<Result>(place: number, field: Field | undefined, parse: (field: Field) => Result): Result | null {
    if (!field) return null;
    try {
      const result = parse(field);
      this.#fitting.add(place);
      return result;
    } catch (error) {
      if (!(error instanceof errors.ValidationError) || error instanceof LimitError) throw error;
      if (!this.#errors.has(place)) this.#errors.set(place, error);
      return null;
    }
  }

  /** Throws for a clause that fits no component. `unknown` gives the error for a key that none has. */
  check(keys: readonly string[], unknown: (key: string) => Error): void {
    for (const [place, key] of keys.entries())
      if (!this.#fitting.has(place)) throw this.#errors.get(place) ?? unknown(key);
  }
}
