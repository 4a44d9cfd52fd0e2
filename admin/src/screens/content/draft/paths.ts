import type { FieldSpec, Values } from '#api';
import { labelOf } from '../naming.tsx';
import { componentOf, entriesOf } from './values.ts';

export interface Place {
  /** This is the last field on the path that the form has. */
  field: FieldSpec | undefined;
  /** This names the place as the form does, such as "Steps › 2 › Label". */
  label: string;
}

/** Follows a path as the server and the merge write it, with an index only where a field holds a list. */
export function placeOf(fields: readonly FieldSpec[], values: Values, path: string): Place {
  const [name, ...rest] = path.split('.');
  const field = fields.find((one) => one.name === name);
  const index = field?.many && /^\d+$/.test(rest[0] ?? '') ? Number(rest.shift()) : undefined;
  const label = labelOf(name!) + (index === undefined ? '' : ` › ${index + 1}`);
  const item = field?.components && entriesOf(values[name!])[index ?? 0];
  if (!item || rest.length === 0) return { field, label };
  const inner = placeOf(componentOf(field, item).fields, item, rest.join('.'));
  return inner.field ? { field: inner.field, label: `${label} › ${inner.label}` } : { field, label };
}
