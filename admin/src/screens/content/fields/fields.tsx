import type { FieldSpec, Values } from '#api';
import { memo, use, useState, type ComponentType, type ReactNode } from 'react';
import { BlocksInput } from '../blocks/blocks-input.tsx';
import { componentOf, entriesOf, type Entry } from '../draft/values.ts';
import { labelOf } from '../naming.tsx';
import { ComponentsInput } from './components.tsx';
import { hiddenFields } from './conditions.ts';
import { FormContext, type InputProps } from './context.ts';
import classes from './fields.module.css';
import { MediaInput, RelationInput } from './links.tsx';
import { HtmlInput, MarkdownInput } from './markup.tsx';
import { BooleanInput, ColourInput, EnumInput, LineInput, TextAreaInput } from './scalars.tsx';

const INPUTS: Record<string, ComponentType<never>> = {
  text: TextAreaInput,
  json: TextAreaInput,
  richtext: MarkdownInput,
  blocks: BlocksInput,
  boolean: BooleanInput,
  enumeration: EnumInput,
  relation: RelationInput,
  media: MediaInput,
  colour: ColourInput,
  html: HtmlInput,
};
const WIDE = ['text', 'json', 'richtext', 'html', 'blocks', 'component', 'dynamiczone'];

interface FieldPaths {
  /** This is the path in the form's values. */
  path: string;
  /** This is the path in the server's messages, where a single component is not a list. */
  serverPath?: string;
}

const below = (path: string, step: string | number): string => (path ? `${path}.${step}` : String(step));

/** A custom field's own input is written for Strapi's panel, so its name or its value has to tell what it holds. */
function kindOf({ type, customField }: FieldSpec, value: unknown): string {
  if (!customField || !['string', 'text', 'richtext'].includes(type)) return type;
  if (/colou?r/i.test(customField) || /^#[\da-f]{6}$/i.test(value as string)) return 'colour';
  const isHtml = /html|ckeditor|tinymce|wysiwyg|quill|jodit/i.test(customField) || /^\s*<[a-z]/i.test(value as string);
  return isHtml ? 'html' : type;
}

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
  const [kind] = useState(() => kindOf(field, value));
  const input: InputProps<unknown> = {
    field,
    value,
    label: labelOf(field.name),
    description: descriptionOf(field),
    error:
      problems.get(serverPath) ?? (field.link && [...problems].find(([at]) => at.startsWith(`${serverPath}.`))?.[1]),
    disabled: !field.editable,
    onChange: (next) => set(path, next),
  };
  const Input = (INPUTS[kind] ?? LineInput) as ComponentType<InputProps<unknown>>;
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
    <div className={WIDE.includes(kind) || field.many ? classes.wide : undefined} data-field={serverPath}>
      {field.components ? (
        <ComponentsInput {...input} value={entriesOf(value)} {...{ fieldsOf, hasProblem, itemPath }} />
      ) : (
        <Input {...input} />
      )}
    </div>
  );
});

export function Fields(props: FieldPaths & { fields: FieldSpec[]; values: Values }): ReactNode {
  const { fields, values, path, serverPath = path } = props;
  const { problems } = use(FormContext);
  // A hidden field that was refused is shown, and stays, so that it can be corrected.
  const [refused, setRefused] = useState<string[]>([]);
  const hasProblem = ({ name }: FieldSpec): boolean =>
    [...problems.keys()].some((at) => `${at}.`.startsWith(`${below(serverPath, name)}.`));
  const hidden = hiddenFields(fields, values).filter(({ name }) => !refused.includes(name));
  const next = hidden.find(hasProblem);
  if (next) setRefused([...refused, next.name]);
  return (
    <div className={classes.fields}>
      {fields
        .filter((field) => !hidden.includes(field))
        .map((field) => (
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
}
