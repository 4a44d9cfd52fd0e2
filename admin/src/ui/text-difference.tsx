import { diffLines, diffWordsWithSpace, type Change } from 'diff';
import { useMemo, useState, type ReactNode } from 'react';
import classes from './difference.module.css';
import { counted } from './format.ts';

const GIVE_UP_AFTER_MS = 100;
/** This many characters stay in view on each side of a change. */
const CONTEXT = 90;
/** A longer text that is all new, or all gone, shows only its start at first. */
const LONG_CHANGE = 600;

/** A run is either unchanged text, or text that was replaced by other text. One of those two may be empty. */
type Run = { same: string } | { removed: string; added: string };

const precedesChange = (parts: Change[], index: number): boolean =>
  Boolean(parts[index + 1]?.added || parts[index + 1]?.removed);

function runsOf(before: string, after: string): Run[] {
  const options = { timeout: GIVE_UP_AFTER_MS };
  const parts = diffWordsWithSpace(before, after, options) ?? diffLines(before, after, options);
  if (!parts) return [{ removed: before, added: after }];
  const runs: Run[] = [];
  for (const [index, { value, added, removed }] of parts.entries()) {
    const last = runs.at(-1);
    const change = last && 'added' in last ? last : undefined;
    // A space between two changed words joins them, so that a rewritten phrase reads as one.
    const joins = change && value === ' ' && precedesChange(parts, index);
    if (!added && !removed && !joins) runs.push({ same: value });
    else if (!change) runs.push({ removed: removed ? value : '', added: added ? value : '' });
    else
      Object.assign(change, {
        removed: change.removed + (added ? '' : value),
        added: change.added + (removed ? '' : value),
      });
  }
  return runs.flatMap(withoutCommonSpace);
}

/** A space that ends both sides of a change is no part of it. */
const withoutCommonSpace = (run: Run): Run[] =>
  'added' in run && run.added.endsWith(' ') && run.removed.endsWith(' ')
    ? [{ removed: run.removed.slice(0, -1), added: run.added.slice(0, -1) }, { same: ' ' }]
    : [run];

/** Shows the first `head` and the last `tail` characters, to the nearest word, until it is opened. */
function Folded({ text, head, tail, noun }: { text: string; head: number; tail: number; noun: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const start = text.slice(0, head).replace(/(?<=\s)\S{1,30}$/, '');
  const end = text.slice(text.length - tail).replace(/^\S{1,30}(?=\s)/, '');
  const middle = text.slice(start.length, text.length - end.length);
  if (middle.length < 2 * CONTEXT) return text;
  // The button stays, so that the keyboard's focus is not lost.
  return (
    <>
      {start}
      <button type="button" className={classes.fold} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? 'Fold' : counted(middle.trim().split(/\s+/).length, noun)}
      </button>
      {isOpen && middle}
      {end}
    </>
  );
}

/** A change of white space alone would not show. */
const changed = (text: string): ReactNode =>
  text.trim() ? (
    <Folded text={text} head={LONG_CHANGE} tail={0} noun="more word" />
  ) : (
    text.replaceAll(' ', '·').replaceAll('\n', '↵\n')
  );

/** Shows how a text changed, word by word, with long unchanged stretches folded. */
export function TextDifference({ before, after }: { before: string; after: string }): ReactNode {
  const runs = useMemo(() => runsOf(before, after), [before, after]);
  return (
    <div className={classes.text} dir="auto">
      {runs.map((run, index) => {
        if ('added' in run)
          return (
            <span key={index}>
              {run.removed && <del>{changed(run.removed)}</del>}
              {run.added && <ins>{changed(run.added)}</ins>}
            </span>
          );
        const [head, tail] = [index === 0 ? 0 : CONTEXT, index > 0 && index === runs.length - 1 ? 0 : CONTEXT];
        return <Folded key={index} text={run.same} head={head} tail={tail} noun="unchanged word" />;
      })}
    </div>
  );
}
