import type { FieldSpec, Values } from '#api';
import jsonLogic, { type RulesLogic } from 'json-logic-js';
import { componentOf, entriesOf, isList } from '../draft/values.ts';

const NUMBERS = ['integer', 'decimal', 'float'];

/** A rule is written for values as they are stored, and the form holds text. */
function storedValue(field: FieldSpec, value: unknown): unknown {
  if (isList(field)) {
    const entries = entriesOf(value).map((entry) =>
      field.link ? entry : storedValues(componentOf(field, entry).fields, entry),
    );
    return field.many ? entries : (entries[0] ?? null);
  }
  if (value === '') return null;
  if (NUMBERS.includes(field.type)) return Number(value);
  try {
    return field.type === 'json' ? JSON.parse(value as string) : value;
  } catch {
    return null;
  }
}

const storedValues = (fields: readonly FieldSpec[], values: Values): Values =>
  Object.fromEntries(fields.map((field) => [field.name, storedValue(field, values[field.name])]));

/** Lists the fields whose condition does not hold. As on the server, a rule that cannot be evaluated hides nothing. */
export function hiddenFields(fields: readonly FieldSpec[], values: Values): FieldSpec[] {
  const conditional = fields.filter(({ visibleIf }) => visibleIf);
  const stored = conditional.length > 0 && storedValues(fields, values);
  return conditional.filter(({ visibleIf }) => {
    try {
      return !jsonLogic.apply(visibleIf as RulesLogic, stored);
    } catch {
      return false;
    }
  });
}
