import { Text } from '@mantine/core';
import { diffWordsWithSpace, type Change } from 'diff';
import { useMemo, type ReactNode } from 'react';
import { asText } from './code.tsx';
import classes from './difference.module.css';

const GIVE_UP_AFTER_MS = 200;
const CONTEXT = 160;

type Values = Record<string, unknown> | null | undefined;
type Part = Pick<Change, 'value'> & Partial<Change>;

interface DifferenceProps {
  before: Values;
  after: Values;
  labels?: readonly [before: string, after: string];
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function changesOf(before: unknown, after: unknown, path: string): [string, unknown, unknown][] {
  if (JSON.stringify(before ?? null) === JSON.stringify(after ?? null)) return [];
  const [old, next] = [before ?? {}, after ?? {}];
  const keys = isObject(old) && isObject(next) ? [...new Set([...Object.keys(old), ...Object.keys(next)])] : [];
  if (keys.length === 0) return path ? [[path, before, after]] : [];
  return keys.flatMap((key) =>
    changesOf((old as Values)?.[key], (next as Values)?.[key], path ? `${path}.${key}` : key),
  );
}

/** Only unchanged text is shortened. */
const shortened = (text: string): string =>
  text.length > 3 * CONTEXT ? `${text.slice(0, CONTEXT)}\n⋯\n${text.slice(-CONTEXT)}` : text;

function Side({ label, parts, value }: { label: string; parts: Part[]; value: unknown }): ReactNode {
  return (
    <div className={classes.side} data-code={typeof value === 'object' && value !== null ? '' : undefined}>
      <span className={classes.sideLabel}>{label}</span>
      <div>
        {(value ?? '') === '' && <span className={classes.nothing}>Empty</span>}
        {parts.map((part, index) => {
          if (part.added) return <ins key={index}>{part.value}</ins>;
          return part.removed ? <del key={index}>{part.value}</del> : shortened(part.value);
        })}
      </div>
    </div>
  );
}

function Row({
  name,
  before,
  after,
  labels,
}: {
  name: string;
  before: unknown;
  after: unknown;
  labels: readonly string[];
}): ReactNode {
  const [old, next] = [asText(before ?? ''), asText(after ?? '')];
  const parts = useMemo(
    (): Part[] =>
      diffWordsWithSpace(old, next, { timeout: GIVE_UP_AFTER_MS }) ?? [
        { value: old, removed: true },
        { value: next, added: true },
      ],
    [old, next],
  );
  return (
    <div className={classes.row}>
      <div className={`${classes.name} mono`}>{name}</div>
      <Side label={labels[0]!} value={before} parts={parts.filter(({ added }) => !added)} />
      <Side label={labels[1]!} value={after} parts={parts.filter(({ removed }) => !removed)} />
    </div>
  );
}

/** Shows the fields that differ, side by side or, on a narrow screen, one above the other. */
export function Difference({ before, after, labels = ['Before', 'After'] }: DifferenceProps): ReactNode {
  const changes = useMemo(() => changesOf(before, after, ''), [before, after]);
  if (changes.length === 0)
    return (
      <Text size="sm" c="dimmed">
        No field differs.
      </Text>
    );
  return (
    <div className={classes.difference}>
      <div className={`${classes.row} ${classes.head}`} aria-hidden>
        <div>Field</div>
        <div>{labels[0]}</div>
        <div>{labels[1]}</div>
      </div>
      {changes.map(([name, old, next]) => (
        <Row key={name} name={name} before={old} after={next} labels={labels} />
      ))}
    </div>
  );
}
