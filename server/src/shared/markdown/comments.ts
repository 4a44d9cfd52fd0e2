import { MarkdownError } from './errors.ts';
import { isNode, type BlockNode } from './nodes.ts';

// What Markdown cannot say travels as JSON in HTML comments, which readers of Markdown do not show.

/** `with` adds properties to the link or image before it, or the block after it. The others hold a whole node. */
type Kind = 'with' | 'inline' | 'block';

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export function writeComment(kind: Kind, value: unknown): string {
  const json = JSON.stringify(value).replace(/[<>`\u2028\u2029]|(?<=-)-/g, unicodeEscape);
  return `<!--${kind} ${json}-->`;
}

export const writeProperties = (properties: object): string =>
  Object.keys(properties).length > 0 ? writeComment('with', properties) : '';

function readComment(kind: Kind, html: string): Record<string, unknown> | undefined {
  const opening = `<!--${kind} `;
  const comment = html.trim();
  if (!comment.startsWith(`${opening}{`)) return undefined;
  try {
    return JSON.parse(comment.slice(opening.length).replace(/-->$/, '')) as Record<string, unknown>;
  } catch {
    throw new MarkdownError(
      `The comment that starts with ${comment.slice(0, 60)} is no longer valid JSON. Write it back as it was read, or remove it.`,
    );
  }
}

export const readProperties = (html: string): Record<string, unknown> | undefined => readComment('with', html);

export function readNode(kind: 'inline' | 'block', html: string): BlockNode | undefined {
  const node = readComment(kind, html);
  return isNode(node) ? node : undefined;
}
