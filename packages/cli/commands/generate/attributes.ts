import { SCALARS, suggest, type Core } from '../../../host/index.ts';

export interface Attribute {
  name: string;
  type: string;
  enum?: string[];
  [option: string]: unknown;
}

const FLAGS = ['required', 'unique', 'private', 'localized', 'multiple', 'repeatable'];
const RELATIONS = ['oneToOne', 'oneToMany', 'manyToOne', 'manyToMany'];
const NEED_DETAIL = [...RELATIONS, 'component', 'dynamiczone'];
const TYPES = [...Object.keys(SCALARS), 'media', ...NEED_DETAIL];

/** A component that is named without a category is in "shared". */
export const componentUid = (name: string): string => (name.includes('.') ? name : `shared.${name}`);

export const uidOfType = ({ contentTypes }: Core.Strapi, name: string): string =>
  Object.values(contentTypes).find(({ apiName, info }) => apiName && info.singularName === name)?.uid ??
  `api::${name}.${name}`;

/** Reads `name:type`, then flags, and for some types a detail: the values, the target, the components or a uid's source. */
function parseAttribute(given: string, uidOf: (name: string) => string): Attribute {
  const [name = '', type = 'string', ...rest] = given.split(/(?<!:):(?!:)/);
  if (!TYPES.includes(type)) throw new Error(`${given}: "${type}" is not an attribute type. ${suggest(type, TYPES)}`);
  const flags = Object.fromEntries(rest.filter((word) => FLAGS.includes(word)).map((flag) => [flag, true]));
  const [detail, stray] = rest.filter((word) => !FLAGS.includes(word));
  const isLink = type === 'media' || RELATIONS.includes(type);
  if (isLink && flags.required)
    throw new Error(`${given}: Make a link required in the schema file, once it is written.`);
  if (flags.repeatable && type !== 'component') throw new Error(`${given}: Only a component can be repeatable.`);
  if (stray === undefined && detail === undefined && !NEED_DETAIL.includes(type)) return { name, type, ...flags };
  if (stray === undefined && detail !== undefined) {
    const list = detail.split(',').map((value) => value.trim());
    if (type === 'enumeration') return { name, type, enum: list, ...flags };
    if (type === 'uid') return { name, type, targetField: detail, ...flags };
    if (type === 'component') return { name, type, component: componentUid(detail), repeatable: false, ...flags };
    if (type === 'dynamiczone') return { name, type, components: list.map(componentUid), ...flags };
    const target = detail.includes('::') ? detail : uidOf(detail);
    if (RELATIONS.includes(type)) return { name, type: 'relation', relation: type, target, ...flags };
  }
  throw new Error(
    `"${given}" is not an attribute. Write title:string:required, slug:uid:title, level:enumeration:low,high, ` +
      'author:manyToOne:author or seo:component:shared.seo.',
  );
}

export const parseAttributes = (given: readonly string[], uidOf: (name: string) => string): Attribute[] =>
  (given.length > 0 ? given : ['title']).map((each) => parseAttribute(each, uidOf));
