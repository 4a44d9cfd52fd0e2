import { writeComment, writeProperties } from './comments.ts';
import { escapeAttribute, escapeEdges, escapeText, escapeUrl, fenceFor, type Style } from './escape.ts';
import { isPadding, isText, MARK_TAGS, MARKS, type BlockNode, type Mark } from './nodes.ts';

const DELIMITERS: Partial<Record<Mark, string>> = { bold: '**', italic: '*', strikethrough: '~~' };
const WRAPPING_MARKS = MARKS.filter((mark) => mark !== 'code');

const isMarkedText = (node: BlockNode): node is BlockNode & { text: string } =>
  isText(node) &&
  node.text !== '' &&
  Object.entries(node).every(
    ([key, value]) => key === 'type' || key === 'text' || (key in MARK_TAGS && value === true),
  );

const isLink = (node: BlockNode | undefined): node is BlockNode & { url: string; children: BlockNode[] } =>
  node?.type === 'link' && typeof node.url === 'string' && Array.isArray(node.children);

const hasMark = (node: BlockNode, mark: Mark): boolean =>
  isLink(node) ? node.children.every((child) => hasMark(child, mark)) : isMarkedText(node) && node[mark] === true;

export const writeTitle = (title: string): string => (title ? ` "${escapeAttribute(title)}"` : '');

const inTags = (mark: Mark, markdown: string): string => `<${MARK_TAGS[mark]}>${markdown}</${MARK_TAGS[mark]}>`;

function writeCode(code: string, style: Style): string {
  if (style === 'strict' || /[^\S ]/.test(code)) return inTags('code', escapeText(code, 'strict'));
  const fence = fenceFor(code, 1);
  const space = /^[` ]|[` ]$/.test(code) && code.trim() ? ' ' : '';
  return fence + space + code + space + fence;
}

class InlineWriter {
  readonly #style: Style;
  readonly #padded: ReadonlySet<BlockNode>;

  constructor(style: Style, padded: ReadonlySet<BlockNode>) {
    this.#style = style;
    this.#padded = padded;
  }

  /** Opens the mark that lasts longest first, so that marks nest as people write them. */
  write(nodes: readonly BlockNode[], open: readonly Mark[]): string {
    const parts: string[] = [];
    for (let start = 0; start < nodes.length;) {
      let longest: { mark?: Mark; end: number } = { end: start };
      for (const mark of WRAPPING_MARKS.filter((candidate) => !open.includes(candidate))) {
        let end = start;
        while (end < nodes.length && hasMark(nodes[end] as BlockNode, mark)) end++;
        if (end > longest.end) longest = { mark, end };
      }
      const { mark, end } = longest;
      const part = mark
        ? this.#wrap(mark, this.write(nodes.slice(start, end), [...open, mark]))
        : this.#leaf(nodes[start] as BlockNode, open);
      // An exclamation mark would turn the link after it into an image.
      if (part.startsWith('[') && parts.at(-1)?.endsWith('!')) parts.push(`${parts.pop()?.slice(0, -1)}\\!`);
      parts.push(part);
      start = Math.max(end, start + 1);
    }
    return parts.join('');
  }

  #wrap(mark: Mark, markdown: string): string {
    const delimiter = this.#style === 'plain' && markdown === markdown.trim() && DELIMITERS[mark];
    return delimiter ? delimiter + markdown + delimiter : inTags(mark, markdown);
  }

  #leaf(node: BlockNode, open: readonly Mark[]): string {
    if (isMarkedText(node)) return (node.code ? writeCode : escapeText)(node.text, this.#style);
    if (!isLink(node)) return writeComment('inline', node);
    const { type: _type, url, children, ...properties } = node;
    const title = typeof node.title === 'string' ? node.title : '';
    if (title) delete properties.title;
    const address = this.#padded.has(node) ? `<${escapeUrl(url)}>` : escapeUrl(url);
    const label = children.length === 1 && isPadding(children[0]) ? '' : this.write(children, open);
    return `[${label}](${address}${writeTitle(title)})${writeProperties(properties)}`;
  }
}

export function writeInline(nodes: readonly BlockNode[], style: Style): string {
  if (nodes.length === 1 && isPadding(nodes[0])) return '';
  const padded = new Set<BlockNode>();
  const written = nodes.filter((node, index) => {
    const neighbours = [nodes[index - 1], nodes[index + 1]].filter((neighbour) => neighbour !== undefined);
    if (style === 'strict' || !isPadding(node) || !neighbours.every(isLink)) return true;
    for (const link of neighbours) padded.add(link);
    return false;
  });
  return escapeEdges(new InlineWriter(style, padded).write(written, []));
}
