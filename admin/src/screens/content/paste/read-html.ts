// Reads the HTML of a web page, Word or Google Docs as blocks. The document that it parses is inert: it loads and runs nothing.
import { emptyText, type Block, type Leaf, type Mark } from '../blocks/nodes.ts';
import { isSafeAddress } from '../fields/addresses.ts';
import { ListBuilder, listItemOf } from './lists.ts';

type Inline = Block | Leaf;

/** These are the formats that the elements around a text give it. */
interface Context {
  marks: Partial<Record<Mark, boolean>>;
  url?: string;
  /** Makes the block that the text belongs to. */
  place: (children: Inline[]) => void;
}

const IGNORED =
  'script, style, template, noscript, svg, iframe, object, select, textarea, [hidden], [style*="mso-list:Ignore" i]';
const PARAGRAPHS =
  'p, div, section, article, header, footer, main, aside, nav, figure, figcaption, dt, dd, ul, ol, hr, tr, td, th, caption, summary, address';
const MARKED_BY: Record<Mark, string> = {
  bold: 'b, strong',
  italic: 'i, em',
  underline: 'u',
  strikethrough: 's, strike, del',
  code: 'code, kbd, samp, tt',
};

/** A style overrides its tag. Google Docs wraps everything in a `b` whose style says that it is not bold. */
function marksOf(element: HTMLElement, outer: Context['marks']): Context['marks'] {
  const { fontWeight, fontStyle, textDecorationLine } = element.style;
  const marks = { ...outer };
  for (const [mark, tags] of Object.entries(MARKED_BY)) if (element.matches(tags)) marks[mark as Mark] = true;
  if (fontWeight) marks.bold = fontWeight.startsWith('bold') || Number(fontWeight) >= 600;
  if (fontStyle) marks.italic = fontStyle !== 'normal';
  if (textDecorationLine.includes('underline')) marks.underline = true;
  if (textDecorationLine.includes('line-through')) marks.strikethrough = true;
  return marks;
}

function headingLevel(element: HTMLElement): number | undefined {
  if (element.matches('.MsoTitle')) return 1;
  const level = element.matches('[role="heading"]') ? element.ariaLevel : /^H([1-6])$/.exec(element.tagName)?.[1];
  return level ? Math.min(Number(level) || 2, 6) : undefined;
}

class Reader {
  readonly blocks: Block[] = [];
  readonly #lists = new ListBuilder(this.blocks);
  #line: Inline[] = [];

  readAll(parent: Node): Block[] {
    this.#readBlock(parent, { marks: {}, place: (children) => this.blocks.push({ type: 'paragraph', children }) });
    return this.blocks;
  }

  #lastLeaf(): Leaf | undefined {
    const last = this.#line.at(-1);
    return (last && 'children' in last ? last.children.at(-1) : last) as Leaf | undefined;
  }

  #addText(given: string, { marks, url }: Context): void {
    // As in a browser, a space does not count at the start of a line or after another.
    const text = /[^ \n]$/.test(this.#lastLeaf()?.text ?? '') ? given : given.replace(/^ /, '');
    if (!text) return;
    // A link is underlined anyway.
    const active = Object.entries(marks).filter(([mark, isOn]) => isOn && !(url && mark === 'underline'));
    const formats = Object.fromEntries(active.sort(([a], [b]) => a.localeCompare(b)));
    if (url && (this.#line.at(-1) as Block | undefined)?.url !== url)
      this.#line.push({ type: 'link', url, children: [] });
    const siblings = url ? (this.#line.at(-1) as Block).children : this.#line;
    const [leaf, last] = [{ ...emptyText(), ...formats }, siblings.at(-1) as Leaf | undefined];
    if (JSON.stringify({ ...last, text: '' }) === JSON.stringify(leaf)) last!.text += text;
    else siblings.push({ ...leaf, text });
  }

  #endLine({ place }: Context): void {
    const [last, line] = [this.#lastLeaf(), this.#line];
    this.#line = [];
    if (last) last.text = last.text.trimEnd();
    if (line.some((node) => 'children' in node || node.text.trim())) place(line);
  }

  #readBlock(parent: Node, context: Context): void {
    for (const child of parent.childNodes) this.#read(child, context);
    this.#endLine(context);
  }

  /** Gives the way in which an element places its text, if it starts a block. */
  #placeIn(element: HTMLElement, outer: Context): Context['place'] | undefined {
    const [item, level] = [listItemOf(element), headingLevel(element)];
    if (item) return this.#lists.placeIn(item);
    if (level) return (children) => this.blocks.push({ type: 'heading', level, children });
    if (element.matches('blockquote, .MsoQuote')) return (children) => this.blocks.push({ type: 'quote', children });
    return element.matches(PARAGRAPHS) ? outer.place : undefined;
  }

  #read(node: Node, outer: Context): void {
    if (node instanceof Text)
      return this.#addText(node.data.replace(/[ \t\r\n]+/g, ' ').replaceAll('\u00a0', ' '), outer);
    if (!(node instanceof HTMLElement) || node.matches(IGNORED) || node.style.display === 'none') return;
    if (node.matches('br')) return this.#line.length > 0 ? this.#addText('\n', outer) : undefined;
    const whole = wholeBlockOf(node);
    const place = this.#placeIn(node, outer);
    if (whole ?? place) this.#endLine(outer);
    if (whole) return void this.blocks.push(whole);
    const href = node.matches('a') ? node.getAttribute('href')?.trim() : undefined;
    const url = href && !href.startsWith('#') && isSafeAddress(href) ? href : outer.url;
    // A heading is bold anyway.
    const marks = { ...marksOf(node, outer.marks), ...(node.closest('h1, h2, h3, h4, h5, h6, th') && { bold: false }) };
    if (place) return this.#readBlock(node, { marks, url, place });
    for (const child of node.childNodes) this.#read(child, { marks, url, place: outer.place });
  }
}

const inlinesOf = ({ type, children }: Block): Inline[] =>
  type === 'list' ? (children as Block[]).flatMap(inlinesOf) : [{ ...emptyText(), text: ' ' }, ...children];

function tableOf({ rows }: HTMLTableElement): Block {
  const cellOf = (cell: Node): Block => ({
    type: 'cell',
    children: new Reader().readAll(cell).flatMap(inlinesOf).slice(1),
  });
  return { type: 'table', children: [...rows].map(({ cells }) => ({ type: 'row', children: [...cells].map(cellOf) })) };
}

/** Reads an element that is one block, whatever is inside it. A table that only lays out a page is not one. */
function wholeBlockOf(element: HTMLElement): Block | undefined {
  if (element instanceof HTMLTableElement)
    return element.querySelector('table, h1, h2, h3, img') || !element.querySelector('td + td, th + *')
      ? undefined
      : tableOf(element);
  if (element.matches('pre')) {
    for (const lineBreak of element.querySelectorAll('br')) lineBreak.replaceWith('\n');
    return { type: 'code', children: [{ ...emptyText(), text: element.textContent.replace(/\n$/, '') }] };
  }
  const url = element.matches('img') ? element.getAttribute('src') : undefined;
  if (!url || !/^https?:/i.test(url)) return undefined;
  return { type: 'image', image: { url, alternativeText: element.getAttribute('alt') }, children: [] };
}

const isPlain = (node: Inline): boolean =>
  'children' in node ? node.type === 'paragraph' && node.children.every(isPlain) : Object.keys(node).length === 2;

/**
 * Reads what was copied as blocks, among which may be tables and images from other sites. It gives nothing where the
 * plain text says as much, as it does for source code.
 */
export function pastedBlocks(clipboard: DataTransfer): Block[] | undefined {
  if (clipboard.types.includes('vscode-editor-data')) return undefined;
  const { body } = new DOMParser().parseFromString(clipboard.getData('text/html'), 'text/html');
  const blocks = new Reader().readAll(body);
  return blocks.every(isPlain) && !body.querySelector('p ~ p') ? undefined : blocks;
}
