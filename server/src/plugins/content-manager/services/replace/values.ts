// Finds and replaces a phrase in the text fields of a document, at any depth.
import { isRecord, itemsOf, modelOfItem, type Content } from 'mortise-cms/internal';
import type { Match, Phrase } from './phrase.ts';
import { escapeMarkdown, joinMarkdown, piecesOfMarkdown, piecesOfText, plain, type Piece } from './pieces.ts';

type Values = Content.Values;

const TEXT_TYPES = new Set(['string', 'text', 'richtext', 'blocks', 'uid', 'email']);
/** A field with such a name holds something that programs read. */
const ADDRESS_NAME = /(^|_)(url|uri|href|slug|path|permalink)$|[a-z](Url|URL|Uri|URI|Href|Slug|Path)$/;
const CODE_NAME = /(^|_)(code|sku|css|script|key|id)$|[a-z](Code|Sku|SKU|Css|CSS|Script|Key|Id|ID)$/;

export const holdsText = (field: Content.Field): boolean =>
  !field.system && (field.kind === 'component' || (field.kind === 'scalar' && TEXT_TYPES.has(field.type)));

export interface TextValue {
  path: string[];
  /** These fields lead to the value, and the last one holds it. */
  fields: Content.Field[];
  matches: Match[];
  /** Gives the value with the matches replaced that are not skipped. Call it once. */
  replaced(): unknown;
}

type Found = Pick<TextValue, 'matches' | 'replaced'>;

function inString(phrase: Phrase, pieces: Piece[], isMarkdown: boolean = false): Found {
  const matches = phrase.matches(pieces);
  function replaced(): string {
    const edited = phrase.replace(pieces, matches, isMarkdown ? escapeMarkdown : undefined);
    return isMarkdown ? joinMarkdown(pieces, edited) : pieces.map(({ raw }) => raw).join('');
  }
  return { matches, replaced };
}

/** A leaf is one string in a blocks value, at `holder[key]`. */
interface Leaf {
  holder: Values;
  key: string;
  isCode?: boolean;
  isLinked?: boolean;
}

/** A run holds the leaves of one block, which read as one text and differ only in their marks and links. */
function collectRuns(nodes: unknown, runs: Leaf[][], context: Pick<Leaf, 'isCode' | 'isLinked'> = {}): Leaf[][] {
  for (const node of itemsOf(nodes).filter(isRecord)) {
    const { type, text, children, image, code } = node;
    if (typeof text === 'string')
      runs.at(-1)!.push({ holder: node, key: 'text', ...context, ...(code === true && { isCode: true }) });
    else if (type === 'link') collectRuns(children, runs, { ...context, isLinked: true });
    else {
      for (const key of ['alternativeText', 'caption'])
        if (isRecord(image) && typeof image[key] === 'string') runs.push([{ holder: image, key }]);
      runs.push([]);
      collectRuns(children, runs, { isCode: context.isCode || type === 'code' });
      runs.push([]);
    }
  }
  return runs;
}

const textOf = ({ holder, key }: Leaf): string => holder[key] as string;

/** Removes the nodes whose text was all replaced, and links that held nothing else. A block keeps one child. */
function withoutEmptied(nodes: unknown[], emptied: ReadonlySet<unknown>): unknown[] {
  return nodes.filter((node) => {
    if (!isRecord(node) || !Array.isArray(node.children) || node.children.length === 0) return !emptied.has(node);
    const children = withoutEmptied(node.children, emptied);
    node.children = children.length > 0 ? children : [{ type: 'text', text: '' }];
    return children.length > 0 || node.type !== 'link';
  });
}

function inBlocks(phrase: Phrase, blocks: unknown[]): Found {
  const runs = collectRuns(blocks, [[]])
    .filter((leaves) => phrase.isIn(leaves.map(textOf).join('')))
    .map((leaves) => {
      const parts = leaves.map((leaf) =>
        leaf.isCode
          ? [{ ...plain(textOf(leaf)), kept: 'code' as const }]
          : piecesOfText(textOf(leaf)).map((piece) => ({ ...piece, isLinked: leaf.isLinked })),
      );
      return { leaves, parts, matches: phrase.matches(parts.flat()) };
    });
  function replaced(): unknown[] {
    const emptied = new Set<unknown>();
    for (const { leaves, parts, matches } of runs) {
      phrase.replace(parts.flat(), matches);
      for (const [index, leaf] of leaves.entries()) {
        const text = parts[index]!.map(({ raw }) => raw).join('');
        if (text === '' && textOf(leaf) !== '') emptied.add(leaf.holder);
        leaf.holder[leaf.key] = text;
      }
    }
    return withoutEmptied(blocks, emptied);
  }
  return { matches: runs.flatMap(({ matches }) => matches), replaced };
}

function inValue(phrase: Phrase, { name, type }: Content.ScalarField, value: unknown): Found | undefined {
  if (typeof value !== 'string') return Array.isArray(value) ? inBlocks(phrase, value) : undefined;
  if (!phrase.isIn(value) && !(type === 'richtext' && phrase.mayBeInMarkdown(value))) return undefined;
  if (type === 'uid' || type === 'email' || ADDRESS_NAME.test(name))
    return inString(phrase, [{ ...plain(value), kept: 'url' }]);
  if (CODE_NAME.test(name)) return inString(phrase, [{ ...plain(value), kept: 'code' }]);
  return type === 'richtext' ? inString(phrase, piecesOfMarkdown(value), true) : inString(phrase, piecesOfText(value));
}

/** Lists the values of a document that have the phrase. `replaced` may change the document. */
export function valuesWith(phrase: Phrase, model: Content.Model, document: Values): TextValue[] {
  const values: TextValue[] = [];
  function visit({ declared }: Content.Model, holder: Values, path: string[], fields: Content.Field[]): void {
    for (const field of declared) {
      const value = holder[field.name];
      if (!value || !holdsText(field)) continue;
      if (field.kind === 'scalar') {
        const found = inValue(phrase, field, value);
        if (found?.matches.length) values.push({ path: [...path, field.name], fields: [...fields, field], ...found });
      } else if (field.kind === 'component')
        for (const [index, item] of itemsOf(value).entries()) {
          const component = modelOfItem(field, item);
          const here = field.many ? [...path, field.name, String(index)] : [...path, field.name];
          if (component) visit(component, item, here, [...fields, field]);
        }
    }
  }
  visit(model, document, [], []);
  return values;
}
