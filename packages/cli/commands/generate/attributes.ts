import { SCALARS, suggest } from '../../../host/index.ts';

export interface Attribute {
  name: string;
  type: string;
  enum?: string[];
  [option: string]: unknown;
}

const FLAGS = ['required', 'unique', 'private', 'multiple'];
const RELATIONS = ['oneToOne', 'oneToMany', 'manyToOne', 'manyToMany'];
const TYPES = [...Object.keys(SCALARS), 'media', ...RELATIONS];

/** Reads `name:type`, then flags, and for some types a detail: the values, the target or the source of a uid. */
export function parseAttribute(given: string, uidOf: (name: string) => string): Attribute {
  const [name = '', type = 'string', ...rest] = given.split(/(?<!:):(?!:)/);
  if (!TYPES.includes(type)) throw new Error(`${given}: "${type}" is not an attribute type. ${suggest(type, TYPES)}`);
  const flags = Object.fromEntries(rest.filter((word) => FLAGS.includes(word)).map((flag) => [flag, true]));
  const [detail, stray] = rest.filter((word) => !FLAGS.includes(word));
  const isLink = type === 'media' || RELATIONS.includes(type);
  if (isLink && flags.required)
    throw new Error(`${given}: Make a link required in the schema file, once it is written.`);
  if (stray === undefined && detail === undefined && !RELATIONS.includes(type)) return { name, type, ...flags };
  if (stray === undefined && detail !== undefined) {
    if (type === 'enumeration') return { name, type, enum: detail.split(',').map((value) => value.trim()), ...flags };
    if (type === 'uid') return { name, type, targetField: detail, ...flags };
    const target = detail.includes('::') ? detail : uidOf(detail);
    if (RELATIONS.includes(type)) return { name, type: 'relation', relation: type, target, ...flags };
  }
  throw new Error(
    `"${given}" is not an attribute. Write title:string:required, slug:uid:title, level:enumeration:low,high or author:manyToOne:author.`,
  );
}
