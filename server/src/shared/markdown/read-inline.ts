import { decodeHTMLStrict } from 'entities/decode';
import type { MarkedToken, Token, Tokens } from 'marked';
import { readNode, readProperties } from './comments.ts';
import { MarkdownError } from './errors.ts';
import { keepAsText, noteExtensions, type KeptAsText } from './kept-as-text.ts';
import { childrenFrom, isText, MARK_TAGS, MARKS, textNode, type BlockNode, type Mark, type Marks } from './nodes.ts';

const MARK_OF_TOKEN = { strong: 'bold', em: 'italic', del: 'strikethrough' } as const;
const MARK_OF_TAG = new Map<string, Mark>([
  ...MARKS.map((mark): [string, Mark] => [`<${MARK_TAGS[mark]}>`, mark]),
  ['<b>', 'bold'],
  ['<i>', 'italic'],
  ['<del>', 'strikethrough'],
]);
const RUNS_SCRIPT = new Set(['javascript:', 'vbscript:', 'data:']);

const propertiesIn = (token: Token | undefined): Record<string, unknown> | undefined =>
  token?.type === 'html' ? readProperties(token.raw) : undefined;

/** The editor keeps an empty text on each side of a link that has no other text there. `[text](<url>)` says so. */
const isPadded = (token: Tokens.Link): boolean => token.raw.includes(`](<${token.href}>`);

function readLink(token: Tokens.Link, kept: KeptAsText, marks: Marks): BlockNode {
  const url = decodeHTMLStrict(token.href);
  const protocol = URL.parse(url)?.protocol ?? '';
  if (RUNS_SCRIPT.has(protocol))
    throw new MarkdownError(`A link may not start with "${protocol}". Use a web address or a path.`);
  const title = token.title ? { title: decodeHTMLStrict(token.title) } : {};
  return { type: 'link', url, ...title, children: childrenFrom(readInline(token.tokens, kept, marks)) };
}

/** Gives the image at `index` as a block, with the file's data from the comment after it. */
export function readImage(tokens: readonly Token[], index: number): { block: BlockNode; tokensUsed: number } {
  const token = tokens[index] as Tokens.Image;
  const file = propertiesIn(tokens[index + 1]);
  const alternativeText = decodeHTMLStrict(token.text.replace(/\\([!-/:-@[-`{-~])/g, '$1'));
  const image = {
    ...file,
    url: decodeHTMLStrict(token.href),
    ...(alternativeText && { alternativeText }),
    ...(token.title && { caption: decodeHTMLStrict(token.title) }),
  };
  return { block: { type: 'image', image, children: [textNode('')] }, tokensUsed: file ? 2 : 1 };
}

function readToken(token: MarkedToken, kept: KeptAsText, marks: Marks): BlockNode[] {
  switch (token.type) {
    case 'strong':
    case 'em':
    case 'del':
      return readInline(token.tokens, kept, { ...marks, [MARK_OF_TOKEN[token.type]]: true });
    case 'codespan':
      return [textNode(token.text, { ...marks, code: true })];
    case 'checkbox':
      return [];
    case 'br':
      return [textNode('\n', marks)];
    case 'escape':
      return [textNode(token.text, marks)];
    case 'text':
      noteExtensions(token.raw, kept);
      return [textNode(decodeHTMLStrict(token.raw), marks)];
    case 'html':
      if (/^<br ?\/?>$/i.test(token.raw)) return [textNode('\n', marks)];
      return [readNode('inline', token.raw) ?? keepAsText(token, kept, marks)];
    default:
      return [keepAsText(token, kept, marks)];
  }
}

/** Finds where the tag at `index` closes, or gives -1. */
function closingOf(tokens: readonly Token[], index: number, tag: string): number {
  const closing = tag.replace('<', '</');
  for (let at = index + 1; at < tokens.length; at++) if (tokens[at]?.raw.toLowerCase() === closing) return at;
  return -1;
}

export function readInline(tokens: readonly Token[], kept: KeptAsText, marks: Marks = {}): BlockNode[] {
  const parts: BlockNode[][] = [];
  const padded = new Set<BlockNode>();
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as MarkedToken;
    const tag = token.type === 'html' ? token.raw.toLowerCase() : '';
    const mark = MARK_OF_TAG.get(tag);
    const end = mark ? closingOf(tokens, index, tag) : -1;
    if (mark && end > 0) {
      parts.push(readInline(tokens.slice(index + 1, end), kept, { ...marks, [mark]: true }));
      index = end;
    } else if (token.type === 'link') {
      const properties = propertiesIn(tokens[index + 1]);
      const link = { ...properties, ...readLink(token, kept, marks) };
      parts.push([link]);
      if (properties) index++;
      if (isPadded(token)) padded.add(link);
    } else parts.push(readToken(token, kept, marks));
  }
  const nodes = parts.flat();
  return nodes.flatMap((node, index) => {
    if (!padded.has(node)) return node;
    const padding = (neighbour: BlockNode | undefined): BlockNode[] => (isText(neighbour) ? [] : [textNode('')]);
    return [...padding(nodes[index - 1]), node, ...padding(nodes[index + 1])];
  });
}
