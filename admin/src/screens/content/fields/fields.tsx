import type { FieldSpec, Values } from '#api';
import { memo, use, type ComponentType, type ReactNode } from 'react';
import { BlocksInput } from '../blocks/blocks-input.tsx';
import { componentOf, entriesOf, type Entry } from '../draft/values.ts';
import { labelOf } from '../naming.tsx';
import { ComponentsInput } from './components.tsx';
import { FormContext, type InputProps } from './context.ts';
import classes from './fields.module.css';
import { MediaInput, RelationInput } from './links.tsx';
import { MarkdownInput } from './markdown.tsx';
import { BooleanInput, EnumInput, LineInput, TextAreaInput } from './scalars.tsx';

const INPUTS: Record<string, ComponentType<never>> = {
  text: TextAreaInput,
  json: TextAreaInput,
  richtext: MarkdownInput,
  blocks: BlocksInput,
  boolean: BooleanInput,
  enumeration: EnumInput,
  relation: RelationInput,
  media: MediaInput,
};
const WIDE = ['text', 'json', 'richtext', 'blocks', 'component', 'dynamiczone'];

interface FieldPaths {
  /** This is the path in the form's values. */
  path: string;
  /** This is the path in the server's messages, where a single component is not a list. */
  serverPath?: string;
}

const below = (path: string, step: string | number): string => (path ? `${path}.${step}` : String(step));

function rangeOf({ min, max, maxLength, components }: FieldSpec): string | undefined {
  const range =
    min != null && max != null ? `${min} to ${max}` : min != null ? `At least ${min}` : max != null && `At most ${max}`;
  if (range) return components ? `${range} items` : range;
  return maxLength ? `At most ${maxLength} characters` : undefined;
}

function descriptionOf(field: FieldSpec): string | undefined {
  const { description, required, targetField, shared, type } = field;
  const hints = [
    description,
    required && 'Required',
    rangeOf(field),
    targetField && `Filled in from ${labelOf(targetField)} when first saved`,
    type === 'password' && 'Never shown. Type to set a new one',
    shared && 'Same in all locales',
  ];
  return hints.filter(Boolean).join(' · ') || undefined;
}

const Field = memo(function Field(props: Required<FieldPaths> & { field: FieldSpec; value: unknown }): ReactNode {
  const { field, value, path, serverPath } = props;
  const { set, problems } = use(FormContext);
  const input: InputProps<unknown> = {
    field,
    value,
    label: labelOf(field.name),
    description: descriptionOf(field),
    error: problems.get(serverPath),
    disabled: !field.editable,
    onChange: (next) => set(path, next),
  };
  const Input = (INPUTS[field.type] ?? LineInput) as ComponentType<InputProps<unknown>>;
  const itemPath = (index: number): string => (field.many ? below(serverPath, index) : serverPath);
  const fieldsOf = (item: Entry, index: number): ReactNode => (
    <Fields
      fields={componentOf(field, item).fields}
      values={item}
      path={below(path, index)}
      serverPath={itemPath(index)}
    />
  );
  const hasProblem = (index: number): boolean =>
    [...problems.keys()].some((at) => at.startsWith(`${itemPath(index)}.`));
  return (
    <div className={WIDE.includes(field.type) || field.many ? classes.wide : undefined}>
      {field.components ? (
        <ComponentsInput {...input} value={entriesOf(value)} {...{ fieldsOf, hasProblem }} />
      ) : (
        <Input {...input} />
      )}
    </div>
  );
});

export const Fields = ({
  fields,
  values,
  path,
  serverPath = path,
}: FieldPaths & { fields: FieldSpec[]; values: Values }): ReactNode => (
  <div className={classes.fields}>
    {fields.map((field) => (
      <Field
        key={field.name}
        field={field}
        value={values[field.name]}
        path={below(path, field.name)}
        serverPath={below(serverPath, field.name)}
      />
    ))}
  </div>
);
