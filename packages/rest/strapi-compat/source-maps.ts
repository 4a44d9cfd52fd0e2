// Appends to each text, in invisible characters, which field it came from. The format is that of @vercel/stega.
import { FILE_UID, typeOfBranch, type Field, type Model, type Values } from '../../content/index.ts';
import { isRecord } from '../../utils/index.ts';
import { targetModels } from './prune-query.ts';

const DIGITS = ['\u200b', '\u200c', '\u200d', '\ufeff'];
const ENCODED_TYPES = new Set(
  'string text richtext biginteger date time datetime timestamp enumeration json email'.split(' '),
);
const FILE_TEXTS = new Set(['name', 'alternativeText', 'caption']);

/** Only what people write gets a map. Sites build addresses from the rest, such as a file's `url` and `updatedAt`. */
const isWritten = ({ parent, name, system }: Field): boolean =>
  parent.uid === FILE_UID ? FILE_TEXTS.has(name) : !system;

type Mark = (text: string) => string;

/** Each byte becomes four digits in base 4, and a zero byte starts the whole. */
function invisible(source: Record<string, string | undefined>): string {
  const given = Object.entries(source).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const bytes = Buffer.from(`\0${JSON.stringify({ strapiSource: String(new URLSearchParams(given)) })}`);
  return Array.from(bytes, (byte) => [6, 4, 2, 0].map((shift) => DIGITS[(byte >> shift) & 3]).join('')).join('');
}

const hasText = (node: unknown): boolean =>
  isRecord(node) && (node.type === 'text' || (Array.isArray(node.children) && node.children.some(hasText)));

function markFirstText(node: unknown, mark: Mark): unknown {
  if (!isRecord(node)) return node;
  if (typeof node.text === 'string') return { ...node, text: mark(node.text) };
  const children = Array.isArray(node.children) ? node.children : [];
  const first = children.findIndex(hasText);
  return first < 0 ? node : { ...node, children: children.with(first, markFirstText(children[first], mark)) };
}

/** Marks each block that a page shows once. Code is left alone, since people copy it. */
function markBlock(block: unknown, mark: Mark): unknown {
  if (!isRecord(block)) return block;
  const { type, image, children } = block;
  if (type === 'list' && Array.isArray(children))
    return { ...block, children: children.map((child) => markBlock(child, mark)) };
  if (type === 'image' && isRecord(image) && typeof image.alternativeText === 'string' && image.alternativeText)
    return { ...block, image: { ...image, alternativeText: mark(image.alternativeText) } };
  return ['paragraph', 'heading', 'quote', 'list-item'].includes(type as string) ? markFirstText(block, mark) : block;
}

function markEntry(model: Model, entry: Values, prefix: string, root: Values): Values {
  const [documentId, locale] = [String(root.documentId), root.locale as string | undefined];
  const kind = model.kind === 'component' ? undefined : model.kind;
  function valueOf(field: Field, value: unknown, path: string): unknown {
    if (field.kind === 'scalar') {
      const { type } = field;
      const mark: Mark = (text) =>
        text +
        invisible({ documentId, type, path, model: model.uid, kind, locale, fieldPath: type === 'blocks' ? path : '' });
      if (type === 'blocks' && Array.isArray(value)) return value.map((block) => markBlock(block, mark));
      return typeof value === 'string' && ENCODED_TYPES.has(type) && isWritten(field) ? mark(value) : value;
    }
    // The files of one field share its path.
    const hasIndex = !(field.kind === 'relation' && field.media);
    if (Array.isArray(value))
      return value.map((item, index) => valueOf(field, item, hasIndex ? `${path}.${index}` : path));
    if (!isRecord(value)) return value;
    const models = field.kind === 'morph' ? [...field.branches.values()].map(typeOfBranch) : targetModels(field);
    const inner = models.find(({ uid }) => uid === (value.__component ?? value.__type ?? uid));
    return inner ? markEntry(inner, value, `${path}.`, root) : value;
  }
  return Object.fromEntries(
    Object.entries(entry).map(([name, value]) => {
      const field = model.fields.get(name);
      return [name, field ? valueOf(field, value, prefix + name) : value];
    }),
  );
}

export function withSourceMaps(model: Model, data: unknown): unknown {
  if (Array.isArray(data)) return data.map((entry) => withSourceMaps(model, entry));
  return isRecord(data) ? markEntry(model, data, '', data) : data;
}
