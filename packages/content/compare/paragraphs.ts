// A three-way merge of text and of rich text blocks, paragraph by paragraph.
import { diffArrays } from 'diff';

/** `base` is what both edits started from. */
export interface Sides<Value> {
  base: Value;
  mine: Value;
  theirs: Value;
}

export type Side = 'mine' | 'theirs';

/** This edit replaces the base's paragraphs from `start` up to `end`. */
interface Edit {
  side: Side;
  start: number;
  end: number;
  added: string[];
}

/** Comparing takes time by the square of the paragraphs that moved. Past this many, they count as one rewrite. */
const MOST_MOVED = 1000;

export const mapSides = <From, To>({ base, mine, theirs }: Sides<From>, map: (value: From) => To): Sides<To> => ({
  base: map(base),
  mine: map(mine),
  theirs: map(theirs),
});

function editsOf(side: Side, base: string[], edited: string[]): Edit[] {
  const [had, has] = [new Set(base), new Set(edited)];
  // The library sets aside what only one side has, so that costs no time.
  const unmatched = base.filter((one) => !has.has(one)).length + edited.filter((one) => !had.has(one)).length;
  const parts = diffArrays(base, edited, { maxEditLength: unmatched + MOST_MOVED });
  if (!parts) return [{ side, start: 0, end: base.length, added: edited }];
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    if ((added || removed) && edits.at(-1)?.end !== at) edits.push({ side, start: at, end: at, added: [] });
    if (added) edits.at(-1)!.added = edits.at(-1)!.added.concat(value);
    else at += value.length;
    if (removed) edits.at(-1)!.end = at;
  }
  // Neighbouring paragraphs that were each reworded are edits of their own.
  return edits.flatMap((edit) =>
    edit.added.length === edit.end - edit.start
      ? edit.added.map((one, index) => ({ side, start: edit.start + index, end: edit.start + index + 1, added: [one] }))
      : edit,
  );
}

/** Groups the edits that touch the same paragraphs, or that insert at the same place. */
function overlapping(edits: Edit[]): { start: number; end: number; edits: Edit[] }[] {
  const groups: ReturnType<typeof overlapping> = [];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = groups.at(-1);
    if (last && (edit.start < last.end || edit.end === last.start)) {
      last.edits.push(edit);
      last.end = Math.max(last.end, edit.end);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  return groups;
}

function applied(base: string[], start: number, end: number, edits: Edit[]): string[] {
  const parts = edits.flatMap((edit, index) => [base.slice(edits[index - 1]?.end ?? start, edit.start), edit.added]);
  return [...parts.flat(), ...base.slice(edits.at(-1)?.end ?? start, end)];
}

/** Gives undefined if both sides changed a paragraph and there is no `winner`. */
function mergeParagraphs({ base, mine, theirs }: Sides<string[]>, winner?: Side): string[] | undefined {
  // Two texts that were each written from nothing are alternatives, and do not add up.
  if (base.length === 0) return winner && { mine, theirs }[winner];
  const merged: Edit[] = [];
  for (const { start, end, edits } of overlapping([
    ...editsOf('theirs', base, theirs),
    ...editsOf('mine', base, mine),
  ])) {
    const by = (side: Side): string[] =>
      applied(
        base,
        start,
        end,
        edits.filter((edit) => edit.side === side),
      );
    const [my, their] = [by('mine'), by('theirs')];
    const { side } = edits[0]!;
    const isAgreed = edits.length === 1 || (my.length === their.length && my.every((one, at) => one === their[at]));
    const areApart = start === end && new Set([...my, ...their]).size === new Set(my).size + new Set(their).size;
    const added = isAgreed ? by(side) : areApart ? [...their, ...my] : winner && by(winner);
    if (!added) return undefined;
    merged.push({ side, start, end, added });
  }
  return applied(base, 0, base.length, merged);
}

function withoutEnding(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n' || text[end - 1] === '\r') end--;
  return text.slice(0, end);
}

/** A paragraph is a line with the breaks that follow it. */
export function mergeText(sides: Sides<string>, winner?: Side): string | undefined {
  const bodies = mapSides(sides, withoutEnding);
  // The last paragraph gets a break too, so that adding one after it does not count as changing it.
  const texts = [bodies.base, bodies.mine, bodies.theirs];
  const usual = ['\r\n\r\n', '\n\n', '\r\n'].find((breaks) => texts.some((text) => text.includes(breaks))) ?? '\n';
  const paragraphs = mapSides(bodies, (body) => (body ? (body + usual).match(/[^\n]*\n[\r\n]*/g)! : []));
  const merged = mergeParagraphs(paragraphs, winner);
  const endings = mapSides(sides, (text) => text.slice(withoutEnding(text).length));
  return merged && withoutEnding(merged.join('')) + (endings.mine === endings.base ? endings.theirs : endings.mine);
}

/** An editor may write the keys of a block that it did not change in another order. */
const spelled = (block: unknown): string =>
  JSON.stringify(block, (_key, value: unknown) =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );

export function mergeBlocks(sides: Sides<unknown[]>, winner?: Side): unknown[] | undefined {
  const blocks = new Map<string, unknown>();
  const paragraphs = mapSides(sides, (list) =>
    list.map((block) => {
      const text = spelled(block);
      blocks.set(text, block);
      return text;
    }),
  );
  return mergeParagraphs(paragraphs, winner)?.map((text) => blocks.get(text));
}
