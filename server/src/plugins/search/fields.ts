import { isRecord, itemsOf, modelOfItem, remember, type Content } from 'mortise-cms/internal';
import { titleAmong } from '../../shared/titles.ts';

const TEXT_TYPES = new Set(['string', 'text', 'richtext', 'blocks', 'email', 'uid', 'enumeration']);

/** The index tells this many fields of a type apart. Any further ones share the last slot. */
const SLOTS = '0123456789abcdefghijklmnopqrstuvwxyz';
export const TITLE_SLOT = '0';

export interface SearchedType {
  model: Content.Model;
  title: Content.ScalarField | undefined;
  /** These top-level fields hold searched text. */
  fields: Content.StoredField[];
  /** This maps the dotted path of each text field to its slot, the character that prefixes its words in the index. */
  slots: Map<string, string>;
}

export interface FieldText {
  path: string;
  text: string;
}

function isSearched(field: Content.Field): field is Content.ScalarField | Content.ComponentField {
  if (field.system || field.attribute.searchable === false) return false;
  return field.kind === 'component' || (field.kind === 'scalar' && TEXT_TYPES.has(field.type));
}

/** Lists the searched fields that a view shows, each with the condition on the rows where it does. */
export function searchedFields(view: Content.View, prefix: string = ''): { path: string; when: Content.Condition }[] {
  return view
    .visibleFields()
    .filter(isSearched)
    .flatMap((field) =>
      field.kind === 'scalar'
        ? { path: prefix + field.name, when: view.when(field) }
        : field.components.flatMap((inner) => searchedFields(view.inside(field, inner), `${prefix}${field.name}.`)),
    );
}

export const searchedPaths = (view: Content.View): string[] => searchedFields(view).map(({ path }) => path);

export const titleFieldOf = (model: Content.Model): Content.ScalarField | undefined => titleAmong(model.declared);

export function toSearchedType(unguarded: Content.View): SearchedType {
  const { model } = unguarded;
  const title = titleFieldOf(model);
  const slots = new Map<string, string>();
  for (const path of searchedPaths(unguarded))
    remember(slots, path, () => (path === title?.name ? TITLE_SLOT : (SLOTS[slots.size + 1] ?? 'z')));
  return { model, title, slots, fields: model.declared.filter(isSearched) };
}

/** Marks can split a word over several nodes, so only the end of a block separates text. */
function textOfBlocks(nodes: unknown): string {
  if (!Array.isArray(nodes)) return '';
  const parts = nodes.filter(isRecord).map(({ type, text, children, image }) => {
    if (typeof text === 'string') return text;
    if (type === 'link') return textOfBlocks(children);
    const captions = isRecord(image) ? [image.alternativeText, image.caption] : [];
    return `${[...captions.filter((caption) => typeof caption === 'string'), textOfBlocks(children)].join('\n')}\n`;
  });
  return parts.join('');
}

/** Extracts the searched text of a stored row, or of a document as a caller gets it. */
export function textsOf(model: Content.Model, values: Content.Values, prefix: string = ''): FieldText[] {
  return model.declared.filter(isSearched).flatMap((field): FieldText[] => {
    const [path, value] = [prefix + field.name, values[field.name]];
    if (field.kind === 'component')
      return itemsOf(value).flatMap((item) => {
        const inner = modelOfItem(field, item);
        return inner ? textsOf(inner, item, `${path}.`) : [];
      });
    const text = field.type === 'blocks' ? textOfBlocks(value) : value;
    return typeof text === 'string' && text !== '' ? [{ path, text }] : [];
  });
}
