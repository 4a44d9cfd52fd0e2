import type { BaseEditor } from 'slate';
import type { HistoryEditor } from 'slate-history';
import type { ReactEditor } from 'slate-react';

export type Mark = 'bold' | 'italic' | 'underline' | 'strikethrough' | 'code';

export type Leaf = { text: string; type?: 'text' } & Partial<Record<Mark, boolean>>;

/** Blocks are Slate's own format, so the properties that are not named here pass through untouched. */
export interface Block {
  type: string;
  children: (Block | Leaf)[];
  level?: number;
  format?: string;
  url?: string;
  image?: { url?: string; alternativeText?: string | null; name?: string };
  /** A sealed node keeps the stored node that it represents here. */
  original?: unknown;
}

declare module 'slate' {
  interface CustomTypes {
    Editor: BaseEditor & ReactEditor & HistoryEditor;
    Element: Block;
    Text: Leaf;
  }
}

export const SEALED = 'sealed';
export const SEALED_INLINE = 'sealed-inline';

const INLINE = ['text', 'link'];
const TOP = ['paragraph', 'heading', 'quote', 'code', 'list', 'image'];
/** The editor understands these children in each type of node. */
const CHILDREN = new Map([
  ...['paragraph', 'heading', 'quote', 'code', 'list-item'].map((type) => [type, INLINE] as const),
  ['list', ['list-item', 'list']],
  ['link', ['text']],
  ['image', ['text']],
]);

export const emptyText = (): Leaf => ({ type: 'text', text: '' });
export const emptyParagraph = (): Block => ({ type: 'paragraph', children: [emptyText()] });

/** Slate tells a text from an element by its properties, and would repair a node that has those of both. */
function isUnderstood(node: unknown, allowed: readonly string[]): boolean {
  const { type = '', text, children } = (node ?? {}) as Partial<Block> & { text?: unknown };
  if (!allowed.includes(type)) return false;
  if (type === 'text') return typeof text === 'string' && children === undefined;
  return text === undefined && Array.isArray(children) && (children.length > 0 || type !== 'list');
}

function opened(nodes: readonly unknown[], allowed: readonly string[]): Block['children'] {
  return nodes.map((node) => {
    if (!isUnderstood(node, allowed))
      return { type: allowed.includes('text') ? SEALED_INLINE : SEALED, original: node, children: [emptyText()] };
    const block = node as Block;
    const inner = CHILDREN.get(block.type);
    if (!inner) return { ...block };
    return { ...block, children: block.children.length > 0 ? opened(block.children, inner) : [emptyText()] };
  });
}

/** What the editor does not understand is sealed in a node that can be moved or deleted, but not changed. */
export const toEditor = (blocks: unknown[] | null): Block[] =>
  blocks?.length ? (opened(blocks, TOP) as Block[]) : [emptyParagraph()];

function stored(node: Block | Leaf): unknown {
  if (!('children' in node)) return { type: 'text', ...node };
  if (node.type === SEALED || node.type === SEALED_INLINE) return node.original;
  return { ...node, children: node.children.map(stored) };
}

/** Gives null for an empty editor, so that a required field counts as empty. */
export function toStored(nodes: readonly (Block | Leaf)[]): unknown[] | null {
  const blocks = nodes.map(stored);
  return JSON.stringify(blocks) === JSON.stringify([emptyParagraph()]) ? null : blocks;
}
