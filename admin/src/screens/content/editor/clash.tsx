import type { FieldSpec, Values } from '#api';
import { Group, Radio } from '@mantine/core';
import { diffArrays, diffWordsWithSpace } from 'diff';
import { useMemo, type ReactNode } from 'react';
import { sameValue } from '../../../../../packages/content/compare/difference.ts';
import type { Conflict, Resolution } from '../../../../../packages/content/compare/merge.ts';
import { mergeBlocks, mergeText, type Sides } from '../../../../../packages/content/compare/paragraphs.ts';
import type { Block, Leaf } from '../blocks/nodes.ts';
import classes from '../content.module.css';
import type { Place } from '../draft/paths.ts';
import { componentOf, entriesOf } from '../draft/values.ts';
import { labelOf } from '../naming.tsx';

const CONTEXT = 120;

const wordsOf = (node: Block | Leaf): string =>
  'text' in node ? node.text : (node.image?.name ?? node.children.map(wordsOf).join(node.type === 'list' ? '\n' : ''));

function textOf(field: FieldSpec | undefined, value: unknown): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'string' || !value || !field) return typeof value === 'string' ? value : '';
  if (field.type === 'blocks') return (value as Block[]).map(wordsOf).join('\n\n');
  const itemText = (item: Values): string =>
    componentOf(field, item)
      .fields.map((inner) => `${labelOf(inner.name)}: ${textOf(inner, item[inner.name])}`)
      .join('\n');
  const entries = entriesOf([value].flat());
  return entries.map((entry) => (field.link ? String(entry.title ?? entry.name) : itemText(entry))).join('\n');
}

/** Gives the value that each choice leads to. In a text, they differ only in the paragraphs that both changed. */
function outcomesOf(
  conflict: Conflict,
  type: string | undefined,
): Record<'mine' | 'theirs', unknown> & { both?: unknown } {
  if (!conflict.mine || !conflict.theirs || !['blocks', 'text', 'richtext'].includes(type ?? '')) return conflict;
  const together = <Part,>(first: Part[], second: Part[]): Part[] =>
    diffArrays(first, second, { comparator: sameValue }).flatMap(({ value }) => value);
  if (type === 'blocks') {
    const sides = { ...conflict, base: (conflict.base ?? []) as unknown } as Sides<unknown[]>;
    const [mine, theirs] = [mergeBlocks(sides, 'mine')!, mergeBlocks(sides, 'theirs')!];
    return { mine, theirs, both: together(theirs, mine) };
  }
  const sides = { ...conflict, base: (conflict.base ?? '') as unknown } as Sides<string>;
  const [mine, theirs] = [mergeText(sides, 'mine')!, mergeText(sides, 'theirs')!];
  const gap = mine.includes('\n\n') || type === 'richtext' ? '\n\n' : '\n';
  return { mine, theirs, both: together(theirs.split(gap), mine.split(gap)).join(gap) };
}

const shortened = (text: string): string =>
  text.length > 3 * CONTEXT ? `${text.slice(0, CONTEXT)}\n⋯\n${text.slice(-CONTEXT)}` : text;

interface ClashProps {
  conflict: Conflict;
  place: Place;
  resolution: Resolution | undefined;
  onResolve: (resolution: Resolution) => void;
}

/** Shows one place that both changed, side by side, and asks what to keep. */
export function Clash({ conflict, place: { field, label }, resolution, onResolve }: ClashProps): ReactNode {
  const { both, parts } = useMemo(() => {
    const outcomes = outcomesOf(conflict, field?.type);
    const [theirs, mine] = [textOf(field, outcomes.theirs), textOf(field, outcomes.mine)];
    const whole = [
      { value: theirs, removed: true, added: false },
      { value: mine, removed: false, added: true },
    ];
    return { both: outcomes.both, parts: diffWordsWithSpace(theirs, mine, { timeout: 200 }) ?? whole };
  }, [conflict, field]);
  const side = (name: 'mine' | 'theirs', title: string, foreign: 'added' | 'removed'): ReactNode => {
    const own = parts.filter((part) => !part[foreign] && part.value);
    return (
      <div>
        <Radio value={name} label={title} />
        <p>
          {own.length === 0 && <i>Removed or empty</i>}
          {own.map(({ value, added, removed }, index) =>
            added || removed ? <mark key={index}>{value}</mark> : shortened(value),
          )}
        </p>
      </div>
    );
  };
  return (
    <Radio.Group
      label={label}
      value={typeof resolution === 'object' ? 'both' : (resolution ?? null)}
      onChange={(choice) => onResolve(choice === 'both' ? { value: both } : (choice as Resolution))}
    >
      <div className={classes.sides}>
        {side('theirs', 'Keep theirs', 'added')}
        {side('mine', 'Keep mine', 'removed')}
      </div>
      {both !== undefined && (
        <Group px={13} pt="xs">
          <Radio value="both" label="Keep both, one after the other" />
        </Group>
      )}
    </Radio.Group>
  );
}
