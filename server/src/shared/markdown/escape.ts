/** `plain` is how people write Markdown. `strict` is longer, and means the same whatever stands next to it. */
export type Style = 'plain' | 'strict';

const asEntities = (text: string): string => text.replace(/./gsu, (character) => `&#${character.codePointAt(0)};`);

const ALWAYS_MARKUP = /[\\*`~[\]]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?=\S)|&(?=#?\w+;)/gu;
const MARKUP_AT_LINE_START = /^(?:[>|]|\$(?=\$)|#(?=#*(?:\s|$))|[-+](?=\s|$)|[-=:](?=[-=:| ]*$))/gm;
const UNSEEN = /[\r\u2028\u2029\uFEFF]/g;
const PUNCTUATION = /[!#$&*+<=>[\\\]_`|~-]|(?<=\d)[.)]|[^\S ]/g;

export function escapeText(text: string, style: Style): string {
  if (style === 'strict') return text.replace(PUNCTUATION, (sign) => (sign === '\n' ? '<br>' : asEntities(sign)));
  return text.replace(ALWAYS_MARKUP, '\\$&').replace(UNSEEN, asEntities);
}

/** Protects what has a meaning, or would be trimmed, only at the edge of a line. */
export const escapeEdges = (markdown: string): string =>
  markdown
    .replace(/^\n|\n(?=\n|$)/g, '<br>')
    .replace(/^[^\S\n]|[^\S\n]$/gm, asEntities)
    .replace(MARKUP_AT_LINE_START, '\\$&')
    .replace(/^(\d+)([.)](?:\s|$))/gm, '$1\\$2');

export const escapeAttribute = (value: string): string => value.replace(/[\\"<>`[\]]|[^\S ]|&(?=#?\w+;)/g, asEntities);

export const escapeUrl = (url: string): string => escapeAttribute(url).replace(/[ ()]/g, asEntities);

/** Gives a run of backticks that is longer than any in the code. */
export const fenceFor = (code: string, shortest: number): string =>
  '`'.repeat((code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));
