import { NativeSelect, Textarea, TextInput, type TextInputProps } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { InputProps } from './context.ts';
import classes from './fields.module.css';
import { useSteadyCaret } from './use-steady-caret.ts';

const MOMENT = { type: 'datetime-local', step: 'any', max: '9999-12-31T23:59' };

/** Numbers stay text until the server reads them, so none is rounded and a slip is refused rather than dropped. */
const LINES: Record<string, TextInputProps> = {
  email: { inputMode: 'email' },
  password: { type: 'password', autoComplete: 'new-password' },
  uid: { spellCheck: false, autoCapitalize: 'none' },
  date: { type: 'date', max: '9999-12-31' },
  time: { type: 'time', step: 'any' },
  datetime: MOMENT,
  timestamp: MOMENT,
};

export function LineInput({ field, onChange, ...props }: InputProps<string>): ReactNode {
  // A one-line input would drop the line breaks of a text that was written another way.
  const [hasLines, setHasLines] = useState(false);
  if (!hasLines && /[\r\n]/.test(props.value)) setHasLines(true);
  if (hasLines) return <TextAreaInput {...{ field, onChange }} {...props} />;
  return <TextInput {...LINES[field.type]} {...props} onChange={({ target }) => onChange(target.value)} />;
}

export function TextAreaInput({ field, onChange, ...props }: InputProps<string>): ReactNode {
  const area = useSteadyCaret(props.value);
  return (
    <Textarea
      {...props}
      ref={area}
      {...(field.type === 'json' && { spellCheck: false, classNames: { input: classes.source } })}
      autosize
      minRows={2}
      maxRows={24}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

const NOT_SET = { value: '', label: 'Not set' };

export function EnumInput({ field, onChange, ...props }: InputProps<string>): ReactNode {
  // The stored value may have left the schema since.
  const choices = new Set([...(field.enum ?? []), props.value].filter(Boolean));
  return <NativeSelect {...props} data={[NOT_SET, ...choices]} onChange={({ target }) => onChange(target.value)} />;
}

export const BooleanInput = ({ field: _field, value, onChange, ...props }: InputProps<boolean | null>): ReactNode => (
  <NativeSelect
    {...props}
    data={[NOT_SET, { value: 'true', label: 'Yes' }, { value: 'false', label: 'No' }]}
    value={String(value ?? '')}
    onChange={({ target }) => onChange(target.value === '' ? null : target.value === 'true')}
  />
);

/** The text takes any notation, and the browser's own picker beside it writes "#rrggbb". */
export function ColourInput({ field: _field, onChange, ...props }: InputProps<string>): ReactNode {
  const { label, value, disabled } = props;
  const hex = /^#[\da-f]{6}/i.exec(value.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3'))?.[0];
  const picker = (
    <input
      type="color"
      className={classes.swatch}
      aria-label={`Pick ${label}`}
      data-empty={!hex}
      disabled={disabled}
      value={hex ?? '#808080'}
      onChange={({ target }) => onChange(target.value)}
    />
  );
  return (
    <TextInput
      {...props}
      placeholder="#rrggbb"
      spellCheck={false}
      leftSection={picker}
      leftSectionPointerEvents="all"
      onChange={({ target }) => onChange(target.value)}
    />
  );
}
