import type { Token } from 'marked';
import { textNode, type BlockNode, type Marks } from './nodes.ts';

/** This names, for the caller, the kinds of Markdown that were stored as their source text. */
export type KeptAsText = Set<string>;

const KINDS: Record<string, string> = {
  table: 'a table',
  hr: 'a horizontal rule',
  html: 'HTML',
  def: 'a link definition that no link uses',
  formula: 'a formula',
  image: 'an image inside a heading, list, quote, link or emphasis',
  heading: 'a heading inside a list or quote',
  code: 'a code block inside a list or quote',
  blockquote: 'a quote inside a list or quote',
  list: 'a list inside a quote',
};

/** Gives a token that blocks have no form for as it was written, and records its kind. */
export function keepAsText(token: Token, kept: KeptAsText, marks?: Marks): BlockNode {
  kept.add(KINDS[token.type] ?? token.type);
  return textNode(token.raw.trimEnd(), marks);
}

/** Records the common extensions of Markdown that the lexer takes for ordinary text. */
export function noteExtensions(source: string, kept: KeptAsText): void {
  if (/\[\^[^\s[\]]+\]/.test(source)) kept.add('a footnote');
  if (/^\[![A-Z]+\]/.test(source)) kept.add('an alert');
}
