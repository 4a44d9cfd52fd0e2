import { gfmToMarkdown } from 'mdast-util-gfm';
import { toMarkdown } from 'mdast-util-to-markdown';
import type { Block, Leaf } from '../blocks/nodes.ts';

/** This is a node of a Markdown syntax tree. */
interface Tree {
  type: string;
  children?: Tree[];
  [property: string]: unknown;
}

const WRAPPERS = { strikethrough: 'delete', italic: 'emphasis', bold: 'strong' } as const;

const textOf = (text: string): Tree[] =>
  text.split(/(\n)/).map((value) => (value === '\n' ? { type: 'break' } : { type: 'text', value }));

function inlineOf(node: Block | Leaf): Tree[] {
  if ('children' in node) return [{ type: 'link', url: node.url, children: node.children.flatMap(inlineOf) }];
  // Markdown takes no space just inside a mark.
  const [words, start] = [node.text.trim(), node.text.search(/\S/)];
  if (!words) return textOf(node.text);
  let marked = node.code ? [{ type: 'inlineCode', value: words }] : textOf(words);
  for (const [mark, type] of Object.entries(WRAPPERS))
    if (node[mark as keyof typeof WRAPPERS]) marked = [{ type, children: marked }];
  return [...textOf(node.text.slice(0, start)), ...marked, ...textOf(node.text.slice(start + words.length))];
}

const hasContent = ({ value }: Tree): boolean => value !== '';

function itemsOf(children: Block[]): Tree[] {
  const items: Tree[] = [];
  for (const child of children) {
    if (child.type !== 'list' || items.length === 0) items.push({ type: 'listItem', spread: false, children: [] });
    items.at(-1)!.children!.push(treeOf(child));
  }
  return items;
}

function treeOf({ type, children, level, format, image }: Block): Tree {
  const [blocks, inlines] = [children as Block[], (): Tree[] => children.flatMap(inlineOf).filter(hasContent)];
  switch (type) {
    case 'heading':
      return { type, depth: level, children: inlines() };
    case 'quote':
      return { type: 'blockquote', children: [{ type: 'paragraph', children: inlines() }] };
    case 'code':
      return { type, value: (children[0] as Leaf).text };
    case 'list':
      return { type, ordered: format === 'ordered', spread: false, children: itemsOf(blocks) };
    case 'image':
      return { type: 'paragraph', children: [{ type, url: image!.url, alt: image!.alternativeText }] };
    case 'table':
    case 'row':
      return { type: type === 'row' ? 'tableRow' : type, children: blocks.map(treeOf) };
    default:
      return { type: type === 'cell' ? 'tableCell' : 'paragraph', children: inlines() };
  }
}

export const markdownOf = (blocks: Block[]): string =>
  toMarkdown(
    { type: 'root', children: blocks.map(treeOf) as never },
    { bullet: '-', extensions: [gfmToMarkdown()] },
  ).trim();
