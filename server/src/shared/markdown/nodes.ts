import { isDeepStrictEqual } from 'node:util';

/** Editors and plugins add node types and properties of their own. */
export interface BlockNode {
  type: string;
  text?: string;
  children?: BlockNode[];
  [property: string]: unknown;
}

/** Each mark of a text node has an HTML tag, which is used where Markdown has no spelling for it. */
export const MARK_TAGS = { bold: 'strong', italic: 'em', strikethrough: 's', underline: 'u', code: 'code' } as const;
export type Mark = keyof typeof MARK_TAGS;
export type Marks = Partial<Record<Mark, true>>;
export const MARKS = Object.keys(MARK_TAGS) as Mark[];

export const EMPTY_PARAGRAPH = '<p></p>';

export const textNode = (text: string, marks: Marks = {}): BlockNode => ({ type: 'text', text, ...marks });

export const isNode = (value: unknown): value is BlockNode => typeof (value as BlockNode | null)?.type === 'string';

export const isText = (node: unknown): node is BlockNode & { text: string } =>
  isNode(node) && node.type === 'text' && typeof node.text === 'string';

export const isPadding = (node: unknown): boolean => isText(node) && node.text === '' && Object.keys(node).length === 2;

/** Joins neighbouring text nodes that differ in nothing but their text. */
function mergeTexts(nodes: readonly BlockNode[]): BlockNode[] {
  const merged: BlockNode[] = [];
  for (const node of nodes) {
    const last = merged.at(-1);
    if (isText(last) && isText(node) && isDeepStrictEqual({ ...last, text: '' }, { ...node, text: '' }))
      merged[merged.length - 1] = { ...last, text: last.text + node.text };
    else merged.push(node);
  }
  return merged;
}

export const withTextsMerged = (node: BlockNode): BlockNode =>
  Array.isArray(node?.children) ? { ...node, children: mergeTexts(node.children.map(withTextsMerged)) } : node;

/** The editor needs every block to have at least one child. */
export const childrenFrom = (nodes: readonly BlockNode[]): BlockNode[] =>
  nodes.length > 0 ? mergeTexts(nodes) : [textNode('')];
