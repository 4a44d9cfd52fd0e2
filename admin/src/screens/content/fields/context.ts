import type { FieldSpec } from '#api';
import { createContext } from 'react';

/** Messages are keyed by the server's path to their field, such as "sections.2.title". */
export type Problems = ReadonlyMap<string, string>;

export const FormContext = createContext<{
  set: (path: string, value: unknown) => void;
  problems: Problems;
  locale: string | null;
  /** The links in the form lead into this change set. */
  changeSet: string | undefined;
}>(null!);

export interface InputProps<Value> {
  field: FieldSpec;
  label: string;
  description: string | undefined;
  error: string | undefined;
  disabled: boolean;
  value: Value;
  onChange: (value: Value) => void;
}
