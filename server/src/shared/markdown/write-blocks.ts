import { isDeepStrictEqual } from 'node:util';
import { writeComment, writeProperties } from './comments.ts';
import { escapeAttribute, escapeUrl, fenceFor, type Style } from './escape.ts';
import { lex } from './lexer.ts';
import { EMPTY_PARAGRAPH, withTextsMerged, type BlockNode } from './nodes.ts';
import { readBlocks } from './read-blocks.ts';
import type { TimeLimit } from './time-limit.ts';
import { writeInline, writeTitle } from './write-inline.ts';

const STYLES: readonly Style[] = ['plain', 'strict'];

const indent = (markdown: string, width: number): string => markdown.replace(/\n(?=.)/g, `\n${' '.repeat(width)}`);

/** Puts the properties that the Markdown does not show on a line above it. */
function annotate(markdown: string, node: BlockNode, shown: readonly string[] = []): string {
  const hidden = Object.entries(node).filter(([key]) => !['type', 'children', ...shown].includes(key));
  return hidden.length > 0 ? `${writeProperties(Object.fromEntries(hidden))}\n${markdown}` : markdown;
}

/** Two lists in a row would read as one, unless their markers differ. */
function alternateMarkers(siblings: readonly BlockNode[]): boolean[] {
  let alternate = false;
  return siblings.map((_node, index) => (alternate = siblings[index - 1]?.type === 'list' && !alternate));
}

function writeList(list: BlockNode, style: Style, alternate: boolean): string {
  const children = list.children ?? [];
  const alternates = alternateMarkers(children);
  const showsStart = list.format === 'ordered' && typeof list.start === 'number' && list.start !== 1;
  let number = showsStart ? (list.start as number) : 1;
  let marker = '';
  const lines = children.map((child, index) => {
    if (child.type === 'list')
      return ' '.repeat(marker.length) + indent(writeList(child, style, alternates[index] === true), marker.length);
    marker = list.format === 'ordered' ? `${number++}${alternate ? ')' : '.'} ` : alternate ? '* ' : '- ';
    const empty = style === 'strict' ? '<u></u>' : '';
    return marker + indent(writeInline(child.children ?? [], style) || empty, marker.length);
  });
  return annotate(lines.join('\n'), list, showsStart ? ['format', 'start'] : ['format']);
}

function writeImage(node: BlockNode): string {
  const { url, ...file } = node.image as Record<string, unknown>;
  const [label = '', title = ''] = ['alternativeText', 'caption'].map((key) => {
    const value = file[key];
    if (typeof value !== 'string' || value === '') return '';
    delete file[key];
    return value;
  });
  const markdown = `![${escapeAttribute(label)}](${escapeUrl(url as string)}${writeTitle(title)})`;
  return annotate(markdown + writeProperties(file), node, ['image']);
}

function writeCode(node: BlockNode): string {
  const code = (node.children ?? []).map((child) => child.text).join('');
  const language = typeof node.language === 'string' && /^[\w+#. -]+$/.test(node.language) ? node.language : '';
  const fence = fenceFor(code, 3);
  return annotate(`${fence}${language}\n${code}\n${fence}`, node, language ? ['language'] : []);
}

function writeBlock(node: BlockNode, style: Style, alternate: boolean): string {
  if (node.type === 'list') return writeList(node, style, alternate);
  if (node.type === 'image') return writeImage(node);
  if (node.type === 'code') return writeCode(node);
  const inline = writeInline(node.children ?? [], style);
  if (node.type === 'heading') {
    const hashes = '######'.slice(0, node.level as number);
    return annotate(`${hashes} ${inline.replaceAll('\n', '<br>')}`.trimEnd(), node, ['level']);
  }
  if (node.type !== 'quote') return annotate(inline || EMPTY_PARAGRAPH, node);
  const lines = inline.replaceAll('<br>\n', '\n\n').split('\n');
  return annotate(lines.map((line) => `> ${line}`.trimEnd()).join('\n'), node);
}

/** A read adds these properties to an image from the media library. */
const FROM_FILE = /^(id|name|width|height|formats|hash|ext|mime|size|previewUrl|provider(_metadata)?|(cre|upd)atedAt)$/;

/** An image from the media library is written without its file's data, which the next read finds by the URL. */
function withoutFileData(node: BlockNode): BlockNode {
  const image = node.image as Record<string, unknown>;
  if (node.type !== 'image' || typeof image.id !== 'number' || typeof image.hash !== 'string') return node;
  return { ...node, image: Object.fromEntries(Object.entries(image).filter(([key]) => !FROM_FILE.test(key))) };
}

/** Gives the block's Markdown only if reading it gives the block again. */
function writeFaithfully(stored: BlockNode, style: Style, alternate: boolean): string | undefined {
  try {
    const node = withoutFileData(withTextsMerged(stored));
    const markdown = writeBlock(node, style, alternate);
    return isDeepStrictEqual(readBlocks(lex(markdown), new Set()), [node]) ? markdown : undefined;
  } catch {
    // It has an unexpected shape, or is past the reader's limits.
    return undefined;
  }
}

/**
 * `markdownToBlocks` gives these blocks back, with neighbouring text nodes of equal marks joined. Many values are
 * converted in one go, since starting the clock costs more than a short text does.
 */
export function allToMarkdown(values: readonly (readonly unknown[])[], limit: TimeLimit): string[] {
  const jobs = values.map((blocks) => ({
    nodes: blocks as readonly BlockNode[],
    written: [] as (string | undefined)[],
  }));
  limit.run(() => {
    for (const { nodes, written } of jobs)
      for (const [index, alternate] of alternateMarkers(nodes).entries())
        for (const style of STYLES) written[index] ??= writeFaithfully(nodes[index]!, style, alternate);
  });
  // JSON says what Markdown cannot, and what there was no time for.
  return jobs.map(({ nodes, written }) =>
    nodes.map((node, index) => written[index] ?? writeComment('block', node)).join('\n\n'),
  );
}
