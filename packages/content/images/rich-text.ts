// Finds and replaces the images in a rich text value, which is a list of blocks or a Markdown string.
import { isRecord } from '../../utils/index.ts';
import { isSecret, type Field, type Values } from '../schema/model.ts';
import type { WrittenImage } from './addresses.ts';

/** Gives the image to show instead, the same one to leave it alone, or null to remove it. */
export type ImageMapper = (image: WrittenImage) => WrittenImage | null;

export const isRichText = (field: Field): boolean =>
  field.kind === 'scalar' && (field.type === 'blocks' || field.type === 'richtext');

export const mayHoldUrls = (field: Field): boolean =>
  isRichText(field) ||
  (field.kind === 'scalar' && (field.type === 'string' || field.type === 'text') && !isSecret(field));

export const isJson = (field: Field): boolean => field.kind === 'scalar' && field.type === 'json';

const isImageNode = (node: Values): node is Values & { image: WrittenImage } =>
  node.type === 'image' && isRecord(node.image) && typeof node.image.url === 'string';

function holdsImageNode(nodes: unknown): boolean {
  if (!Array.isArray(nodes)) return false;
  for (const node of nodes as (Values | null)[])
    if (node && (node.type === 'image' || holdsImageNode(node.children))) return true;
  return false;
}

/** Every read and write of rich text runs this test, so it allocates nothing. */
export const mayHoldImages = (value: unknown): boolean =>
  typeof value === 'string' ? value.includes('![') || value.includes('<img') : holdsImageNode(value);

/** Gives undefined when the node is removed. */
function mapNode(node: unknown, map: ImageMapper): unknown {
  if (!isRecord(node)) return node;
  if (isImageNode(node)) {
    const image = map(node.image);
    return image ? { ...node, image } : undefined;
  }
  if (!holdsImageNode(node.children)) return node;
  const children = (node.children as unknown[]).flatMap((child) => mapNode(child, map) ?? []);
  return { ...node, children: children.length > 0 ? children : [{ type: 'text', text: '' }] };
}

// Each part stops at the character that could start another match, which keeps the search linear.
const FENCED_CODE = /^[ >]{0,12}(?<fence>```|~~~)[^]*?(?:^[ >]{0,12}\k<fence>|(?![^]))/;
const CODE_OR_ESCAPE = /``[^`\n]*``|`[^`\n]*`|\\[^]/;
const LABEL = /!\[(?<label>(?:[^[\]\\\n]|\\.|\[[^[\]\n]{0,200}\]){0,2000})\]/;
const TARGET = /\( {0,9}(?<inline><[^<>\n]*>|[^\s()<]+)(?: {1,9}(?:"(?:[^"\\\n]|\\.){0,2000}"|'[^'\n]*'))? {0,9}\)/;
const REFERENCE = /\[(?<reference>[^[\]\n]*)\]/;
const TAG = /<img\s[^<>]*>/;
const IMAGE = `${LABEL.source}(?:${TARGET.source}|${REFERENCE.source})?`;
const MARKDOWN = new RegExp([FENCED_CODE.source, CODE_OR_ESCAPE.source, IMAGE, TAG.source].join('|'), 'gm');
const DEFINITION = /^ {0,3}\[([^[\]\n]+)\]: *<?([^\s<>]+)/gm;
const SOURCE = /\ssrc=["']?([^\s"'>]+)/;

function definitionsIn(text: string): Map<string, string> {
  const found = text.includes(']:') ? [...text.matchAll(DEFINITION)] : [];
  return new Map(found.toReversed().map(([, name, url]) => [name!.toLowerCase(), url!]));
}

/** The result has as many lines as the text. */
function mapMarkdown(text: string, map: ImageMapper): string {
  const definitions = definitionsIn(text);
  return text.replace(MARKDOWN, (match: string, ...rest: unknown[]) => {
    const { label, inline, reference } = rest.at(-1) as Record<string, string | undefined>;
    const isTag = match.startsWith('<');
    if (label === undefined && !isTag) return match;
    const url = isTag
      ? SOURCE.exec(match)?.[1]
      : (inline?.replace(/^<|>$/g, '') ?? definitions.get((reference || label!).toLowerCase()));
    const image = url === undefined ? undefined : map({ url });
    if (image === null) return match.replace(/.+/g, '');
    if (!image || image.url === url) return match;
    const safeUrl = image.url.replace(/[\s"'()<>]/g, (one) => `%${one.charCodeAt(0).toString(16).padStart(2, '0')}`);
    if (!isTag && !inline) return `![${label}](${safeUrl})`;
    const start = match.indexOf(url!, isTag ? match.search(SOURCE) : label!.length + 3);
    return match.slice(0, start) + safeUrl + match.slice(start + url!.length);
  });
}

/** Splits a value into its blocks or its lines. */
export const partsOf = (value: unknown): unknown[] =>
  typeof value === 'string' ? value.split('\n') : (value as unknown[]);

export const joinParts = (like: unknown, parts: readonly unknown[]): unknown => {
  const kept = parts.filter((part) => part !== undefined);
  return typeof like === 'string' ? (kept as string[]).join('\n') : kept;
};

/** Maps each of `partsOf(value)`. A part that held nothing but removed images becomes undefined. */
export function mapParts(value: unknown, map: ImageMapper): unknown[] {
  if (typeof value !== 'string') return partsOf(value).map((node) => mapNode(node, map));
  const lines = value.split('\n');
  return mapMarkdown(value, map)
    .split('\n')
    .map((line, index) => (line.trim() === '' && line !== lines[index] ? undefined : line));
}

export function imagesIn(value: unknown): WrittenImage[] {
  const images: WrittenImage[] = [];
  if (mayHoldImages(value))
    mapParts(value, (image) => {
      images.push(image);
      return image;
    });
  return images;
}

const CODE = /^ {0,3}(```|~~~)[^]*?(?:^ {0,3}\1|(?![^]))|`[^`\n]*`/gm;
const URL_IN_MARKDOWN = /(?:\]\( {0,9}<?|^ {0,3}\[[^[\]\n]+\]: *<?|\shref=["']?|(?=https?:\/\/))([^\s"'()<>]+)/gm;

/** Lists the URLs of hyperlinks. In Markdown it also finds those of images. */
export function urlsIn(value: unknown, urls: string[] = []): string[] {
  if (typeof value === 'string')
    return Array.from(value.replace(CODE, '').matchAll(URL_IN_MARKDOWN), ([, url]) => url!.replace(/[.,;:!?]$/, ''));
  if (Array.isArray(value))
    for (const node of value as (Values | null)[])
      if (node?.type === 'link' && typeof node.url === 'string') urls.push(node.url);
      else if (Array.isArray(node?.children)) urlsIn(node.children, urls);
  return urls;
}

const ONE_URL = /^(https?:\/)?\/\S*$/;
const URL_IN_PLAIN_TEXT = /(?:https?:\/\/|(?<![\w/.])\/uploads\/)[^\s"'()<>]+/g;

/** Lists the URLs in a string or text field. Among other words, a path counts only if it is in the uploads folder. */
export function urlsInPlainText(value: unknown): string[] {
  if (typeof value !== 'string' || !value.includes('/')) return [];
  const found = Array.from(value.matchAll(URL_IN_PLAIN_TEXT), ([url]) => url.replace(/[.,;:!?\]]$/, ''));
  return ONE_URL.test(value) && found.length <= 1 ? [value] : found;
}

/** Lists the URLs in each string of a JSON value. It does not recurse, since the value may have any depth. */
export function urlsInJson(value: unknown): string[] {
  const values = [value];
  for (const one of values)
    if (one && typeof one === 'object') for (const inner of Object.values(one)) values.push(inner);
  return values.flatMap(urlsInPlainText);
}
