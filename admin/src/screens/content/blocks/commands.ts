import { createEditor, Editor, Element, Node, Path, Range, Transforms, type NodeEntry } from 'slate';
import { withHistory } from 'slate-history';
import { ReactEditor, withReact } from 'slate-react';
import { sameValue } from '../../../../../packages/content/compare/difference.ts';
import { emptyParagraph, emptyText, SEALED, SEALED_INLINE, type Block, type Leaf, type Mark } from './nodes.ts';

/** A style is "paragraph", "quote", "code", "h1" to "h6", "ordered" or "unordered". */
export type Style = string;

const TEXT_BLOCKS = ['paragraph', 'heading', 'quote', 'code', 'list-item'];
const SHORTCUTS = new Map<string, Style>([
  ...[1, 2, 3, 4, 5, 6].map((level) => ['#'.repeat(level), `h${level}`] as const),
  ...['-', '*'].map((bullet) => [bullet, 'unordered'] as const),
  ['1.', 'ordered'],
  ['>', 'quote'],
  ['```', 'code'],
]);

const ofType =
  (...types: string[]) =>
  (node: Node): node is Block =>
    Element.isElement(node) && types.includes(node.type);

const isTextBlock = ofType(...TEXT_BLOCKS);

export function around(editor: Editor, ...types: string[]): NodeEntry<Block> | undefined {
  const [found] = Editor.nodes(editor, { match: ofType(...types), mode: 'lowest' });
  return found;
}

export function styleOf(editor: Editor): Style {
  const [block, path] = around(editor, ...TEXT_BLOCKS) ?? [emptyParagraph(), []];
  if (block.type === 'list-item') return (Node.parent(editor, path) as Block).format ?? 'unordered';
  return block.type === 'heading' ? `h${block.level}` : block.type;
}

export function setStyle(editor: Editor, style: Style): void {
  const isList = style === 'ordered' || style === 'unordered';
  const level = Number(/^h(\d)$/.exec(style)?.[1]) || undefined;
  Editor.withoutNormalizing(editor, () => {
    if (isList && around(editor, 'list'))
      return Transforms.setNodes(editor, { format: style }, { match: ofType('list') });
    while (around(editor, 'list')) Transforms.unwrapNodes(editor, { match: ofType('list'), split: true });
    Transforms.setNodes(
      editor,
      { type: isList ? 'list-item' : level ? 'heading' : style, level },
      { match: isTextBlock },
    );
    if (isList) Transforms.wrapNodes(editor, { type: 'list', format: style, children: [] }, { match: isTextBlock });
  });
}

/** Indents or outdents a list item. It gives false where that is impossible, so that Tab then leaves the editor. */
export function indent(editor: Editor, isInward: boolean): boolean {
  const [, path] = around(editor, 'list-item') ?? [];
  if (!path || (isInward ? !Path.hasPrevious(path) : path.length < 3)) return false;
  if (!isInward) Transforms.liftNodes(editor, { at: path });
  else {
    const [previous, at] = Editor.node(editor, Path.previous(path));
    if (ofType('list')(previous)) Transforms.moveNodes(editor, { at: path, to: [...at, previous.children.length] });
    else Transforms.wrapNodes(editor, { type: 'list', format: styleOf(editor), children: [] }, { at: path });
  }
  return true;
}

export const hasMark = (editor: Editor, mark: Mark): boolean => Editor.marks(editor)?.[mark] === true;

export const toggleMark = (editor: Editor, mark: Mark): void =>
  hasMark(editor, mark) ? Editor.removeMark(editor, mark) : Editor.addMark(editor, mark, true);

/** An empty address removes the link. */
export function setLink(editor: Editor, url: string): void {
  const match = ofType('link');
  if (!url) Transforms.unwrapNodes(editor, { match });
  else if (around(editor, 'link')) Transforms.setNodes(editor, { url }, { match });
  else if (editor.selection && Range.isExpanded(editor.selection)) {
    Transforms.wrapNodes(editor, { type: 'link', url, children: [] }, { split: true });
    Transforms.collapse(editor, { edge: 'end' });
  } else Transforms.insertNodes(editor, { type: 'link', url, children: [{ ...emptyText(), text: url }] });
}

/** Inserts after the top-level block that has the caret, and adds a paragraph to continue in. */
export function insertAfter(editor: Editor, blocks: Block[]): void {
  const at = [(editor.selection?.focus.path[0] ?? editor.children.length - 1) + 1];
  Transforms.insertNodes(editor, [...blocks, emptyParagraph()], { at, select: true });
}

/** Blocks have no tables, and hold only images of the media library. A row becomes a paragraph, and an image a link. */
function storable(block: Block): Block[] {
  const text = (words: string): Leaf => ({ ...emptyText(), text: words });
  const { url, alternativeText } = block.image ?? {};
  if (url) return [{ type: 'paragraph', children: [{ type: 'link', url, children: [text(alternativeText || url)] }] }];
  if (block.type !== 'table') return [block];
  return (block.children as Block[]).map((row) => ({
    type: 'paragraph',
    children: [text(''), ...(row.children as Block[]).flatMap(({ children }) => [text(' | '), ...children]).slice(1)],
  }));
}

/** Inserts pasted blocks at the caret. A single paragraph joins the text there. */
export function insertPasted(editor: Editor, pasted: Block[]): void {
  const blocks = pasted.flatMap(storable);
  leaveLink(editor);
  if (blocks.length === 1 && blocks[0]!.type === 'paragraph') return Transforms.insertFragment(editor, blocks);
  Editor.deleteFragment(editor);
  const [block, path] = around(editor, 'paragraph') ?? [];
  const emptyAt = block && Editor.isEmpty(editor, block) ? Editor.pathRef(editor, path!) : undefined;
  Transforms.insertNodes(editor, blocks, { mode: 'highest', select: true });
  const at = emptyAt?.unref();
  if (at) Transforms.removeNodes(editor, { at });
}

/** Moves a caret that is at either end of a link out of it, so that what comes next is not part of the link. */
function leaveLink(editor: Editor): void {
  const { selection } = editor;
  const [, path] = around(editor, 'link') ?? [];
  if (!path || !selection || Range.isExpanded(selection)) return;
  if (Editor.isEnd(editor, selection.anchor, path)) Transforms.select(editor, Editor.after(editor, path) ?? selection);
  else if (Editor.isStart(editor, selection.anchor, path))
    Transforms.select(editor, Editor.before(editor, path) ?? selection);
}

/** Puts the caret where it was in the editor that this one replaces, or at the end of its block if that has changed. */
export function moveCaretFrom({ selection, children }: Editor, editor: Editor): void {
  if (!selection) return;
  const [index, ...rest] = selection.focus.path as [number, ...number[]];
  const distance = (place: number): number => Math.abs(place - index);
  const [place] = [...editor.children.keys()]
    .filter((each) => sameValue(editor.children[each], children[index]))
    .sort((a, b) => distance(a) - distance(b));
  const end = Editor.end(editor, [Math.min(index, editor.children.length - 1)]);
  Transforms.select(editor, place === undefined ? end : { ...selection.focus, path: [place, ...rest] });
  ReactEditor.focus(editor);
}

/** Finds the text block that has the caret, and the text on either side of it. */
function caret(editor: Editor): { block: Block; path: Path; before: string; after: string } | undefined {
  const { selection } = editor;
  const [block, path] = around(editor, ...TEXT_BLOCKS) ?? [];
  if (!block || !path || !selection || Range.isExpanded(selection)) return undefined;
  const [start, end] = Editor.edges(editor, path);
  const textTo = (focus: typeof start): string => Editor.string(editor, { anchor: selection.anchor, focus });
  return { block, path, before: textTo(start), after: textTo(end) };
}

const leave = (editor: Editor): unknown => indent(editor, false) || setStyle(editor, 'paragraph');

export function newEditor(): Editor {
  const editor = withHistory(withReact(createEditor()));
  const { insertBreak, insertText, deleteBackward, normalizeNode } = editor;
  editor.isInline = ofType('link', SEALED_INLINE);
  editor.isVoid = ofType('image', SEALED, SEALED_INLINE);
  editor.insertSoftBreak = () => insertText('\n');
  editor.insertBreak = () => {
    if (around(editor, 'image', SEALED)) return insertAfter(editor, []);
    const { block, before = '', after } = caret(editor) ?? {};
    if (!block || block.type === 'paragraph') return insertBreak();
    if (block.type === 'code') {
      if (after || !before.endsWith('\n')) return insertText('\n');
      deleteBackward('character');
      return insertAfter(editor, []);
    }
    if (Editor.isEmpty(editor, block)) return leave(editor);
    return after || block.type === 'list-item' ? insertBreak() : insertAfter(editor, []);
  };
  editor.deleteBackward = (unit) => {
    const { block, path } = caret(editor) ?? {};
    const isAtStart = path && Editor.isStart(editor, editor.selection!.anchor, path);
    return isAtStart && block!.type !== 'paragraph' ? leave(editor) : deleteBackward(unit);
  };
  editor.insertText = (text, options) => {
    leaveLink(editor);
    const { block, path, before = '' } = (text === ' ' && caret(editor)) || {};
    const style = block?.type === 'paragraph' && block.children.length === 1 && SHORTCUTS.get(before);
    if (!style) return insertText(text, options);
    Transforms.delete(editor, { at: { anchor: Editor.start(editor, path!), focus: editor.selection!.anchor } });
    setStyle(editor, style);
  };
  // Pasting and deleting across blocks can leave an item outside a list, another block inside one, or an empty link.
  editor.normalizeNode = ([node, at], options) => {
    if (ofType('link')(node) && Editor.isEmpty(editor, node)) return Transforms.removeNodes(editor, { at });
    if (ofType('list')(node) && !node.children.some((child) => Element.isElement(child)))
      return Transforms.setNodes(editor, { type: 'paragraph', format: undefined }, { at });
    const isItem = ofType('list-item')(node);
    if (isTextBlock(node) && isItem !== ofType('list')(Node.parent(editor, at)))
      return Transforms.setNodes(editor, { type: isItem ? 'paragraph' : 'list-item', level: undefined }, { at });
    normalizeNode([node, at], options);
  };
  return editor;
}
