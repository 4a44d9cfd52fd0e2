import type { MarkedToken, Token, Tokens } from 'marked';
import { readNode, readProperties } from './comments.ts';
import { keepAsText, type KeptAsText } from './kept-as-text.ts';
import { lexUntrusted } from './lexer.ts';
import { childrenFrom, EMPTY_PARAGRAPH, textNode, type BlockNode } from './nodes.ts';
import { readImage, readInline } from './read-inline.ts';

const FRONT_MATTER = /^---\n[\w-]+:.*\n(?:.+\n)*?---(?=\n|$)/;

const block = (type: string, inline: readonly BlockNode[], properties: object = {}): BlockNode => ({
  type,
  ...properties,
  children: childrenFrom(inline),
});

/** An image is a block of its own, so it splits the paragraph that it stands in. */
function readParagraph(tokens: readonly Token[], kept: KeptAsText): BlockNode[] {
  if (!tokens.some((token) => token.type === 'image')) return [block('paragraph', readInline(tokens, kept))];
  const blocks: BlockNode[] = [];
  let start = 0;
  const closeParagraph = (end: number): void => {
    const between = tokens.slice(start, end);
    if (between.some((token) => token.raw.trim())) blocks.push(block('paragraph', readInline(between, kept)));
  };
  for (const [index, token] of tokens.entries()) {
    if (token.type !== 'image') continue;
    closeParagraph(index);
    const image = readImage(tokens, index);
    blocks.push(image.block);
    start = index + image.tokensUsed;
  }
  closeParagraph(tokens.length);
  return blocks;
}

/** A quote or list item holds no blocks. Its paragraphs are joined, and other blocks keep their Markdown as text. */
function flatten(tokens: readonly Token[], kept: KeptAsText): BlockNode[] {
  const parts = (tokens as MarkedToken[]).filter((token) => token.type !== 'space');
  return parts.flatMap((token, index) => {
    const gap = index > 0 ? [textNode('\n\n')] : [];
    if (token.type === 'paragraph' || token.type === 'text') return [...gap, ...readInline(token.tokens ?? [], kept)];
    const source = keepAsText(token, kept);
    return [...gap, token.type === 'code' && !token.lang ? textNode(token.text, { code: true }) : source];
  });
}

const annotates = (token: Token, next: Token | undefined): Record<string, unknown> | undefined =>
  token.type === 'html' && next ? readProperties(token.raw) : undefined;

/** A nested list is a sibling of the item that it stands under. */
function readItem(item: Tokens.ListItem, kept: KeptAsText): BlockNode[] {
  const tokens = item.tokens.filter((token) => token.type !== 'space' && token.type !== 'checkbox');
  if (item.task) kept.add('a task list');
  const nodes: BlockNode[] = [];
  let content: Token[] = [];
  let properties: object | undefined;
  const closeItem = (): void => {
    const isFirst = nodes.length === 0;
    const box = isFirst && item.task ? [textNode(item.checked ? '[x] ' : '[ ] ')] : [];
    if (isFirst || content.length > 0) nodes.push(block('list-item', [...box, ...flatten(content, kept)]));
    content = [];
  };
  for (const [index, token] of tokens.entries()) {
    if (token.type === 'list') {
      closeItem();
      nodes.push({ ...properties, ...readList(token as Tokens.List, kept) });
    }
    properties = tokens[index + 1]?.type === 'list' ? annotates(token, tokens[index + 1]) : undefined;
    if (token.type !== 'list' && !properties) content.push(token);
  }
  closeItem();
  return nodes;
}

const readList = (list: Tokens.List, kept: KeptAsText): BlockNode => ({
  type: 'list',
  format: list.ordered ? 'ordered' : 'unordered',
  ...(list.ordered && list.start !== 1 && { start: list.start }),
  children: list.items.flatMap((item) => readItem(item, kept)),
});

function readBlock(token: MarkedToken, kept: KeptAsText): BlockNode[] {
  switch (token.type) {
    case 'paragraph':
      return readParagraph(token.tokens, kept);
    case 'heading':
      return [block('heading', readInline(token.tokens, kept), { level: token.depth })];
    case 'blockquote':
      return [block('quote', flatten(token.tokens, kept))];
    case 'list':
      return [readList(token, kept)];
    case 'code':
      return [block('code', [textNode(token.text)], token.lang ? { language: token.lang } : {})];
    default: {
      // Blocks have no tables, rules or HTML, so these stay as they were written.
      const source = token.raw.trimEnd();
      return [
        readNode('block', source) ?? block('paragraph', source === EMPTY_PARAGRAPH ? [] : [keepAsText(token, kept)]),
      ];
    }
  }
}

function addressesIn(tokens: readonly Token[]): string[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    if (token.type === 'link' || token.type === 'image') return token.href;
    return addressesIn(token.type === 'list' ? token.items : 'tokens' in token ? (token.tokens ?? []) : []);
  });
}

export function readBlocks(allTokens: readonly MarkedToken[], kept: KeptAsText): BlockNode[] {
  // A definition such as `[name]: /address` lives on in the links that use it, or else as text.
  const used = new Set(addressesIn(allTokens));
  const tokens = allTokens.filter((token) => (token.type === 'def' ? !used.has(token.href) : token.type !== 'space'));
  let properties: object | undefined;
  return tokens.flatMap((token, index) => {
    const given = properties;
    properties = given ? undefined : annotates(token, tokens[index + 1]);
    return properties ? [] : readBlock(token, kept).map((node) => ({ ...given, ...node }));
  });
}

/** Throws a `MarkdownError` that says what to change when the Markdown is past a limit or has a script link. */
export function markdownToBlocks(given: string, kept: KeptAsText = new Set()): BlockNode[] {
  const markdown = given.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  // Front matter would be read as a rule and a heading.
  const frontMatter = FRONT_MATTER.exec(markdown)?.[0];
  if (!frontMatter) return readBlocks(lexUntrusted(markdown), kept);
  kept.add('front matter');
  const rest = readBlocks(lexUntrusted(markdown.slice(frontMatter.length)), kept);
  return [block('paragraph', [textNode(frontMatter)]), ...rest];
}
