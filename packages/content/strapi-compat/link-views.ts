// Strapi keeps each relation in a table of its own. These SELECTs give the rows that those tables would have.
import snakeCase from 'lodash/snakeCase.js';
import { quoteName, type Dialect } from '../../database/index.ts';
import { tableSource } from '../schema/external.ts';
import { FILE_UID, type Model, type RelationField, type StoredField } from '../schema/model.ts';
import { pathsTo } from '../schema/paths.ts';
import { relationName } from '../storage/links.ts';

const singular = ({ schema, uid }: Model): string => snakeCase(schema.info?.singularName ?? uid.split(/[.:]/).at(-1));

const isOwning = (field: StoredField): field is RelationField => field.kind === 'relation' && !field.owningField;

/** Joins each link `l` to its owner `o` and to its target `t`. A draft links to a draft where both types have them. */
const linksOf = (owner: Model, field: RelationField): string =>
  `from mortise_links l join ${tableSource(owner)} o on o.id = l.row_id
   join ${tableSource(field.target)} t on t.document_id = l.target and t.locale = l.target_locale
   ${owner.draftAndPublish && field.target.draftAndPublish ? 'and t._draft = o._draft' : ''}
   where l.relation = '${relationName(owner, field)}'`;

/** The owner's row has its links in order, so a link's place is told by the commas before it. */
function placeIn({ column }: StoredField, dialect: Dialect): string {
  const list = `cast(o.${quoteName(column)} as text)`;
  const before = `substr(${list}, 1, ${dialect.position(list, 'l.target')})`;
  return `length(${before}) - length(replace(${before}, ',', '')) + 1`;
}

function relationView(field: RelationField, dialect: Dialect): string {
  const { parent, target, many, attribute } = field;
  const [owner, linked] = [singular(parent), singular(target)];
  const inverse = owner === linked ? 'inv_' : '';
  const columns = ['l.linked_at as id', `o.id as "${owner}_id"`, `t.id as "${inverse}${linked}_id"`];
  if (many) columns.push(`${placeIn(field, dialect)} as "${linked}_ord"`);
  if (attribute.inversedBy && !field.exclusive) columns.push(`l.linked_at as "${many ? inverse : ''}${owner}_ord"`);
  return `select ${columns.join(', ')} ${linksOf(parent, field)}`;
}

function mediaView(types: readonly Model[], dialect: Dialect): string[] {
  return types.flatMap((model) => {
    const paths = pathsTo(model, (field) => field.kind === 'relation' && field.media);
    return [...new Map(paths.map((path) => [path.at(-1) as RelationField, path[0]!]))].map(
      ([field, top]) =>
        `select l.linked_at as id, t.id as file_id, ${field === top ? 'o.id' : 'l.item'} as related_id,
         '${field.parent.uid}' as related_type, '${field.name}' as field, ${placeIn(top, dialect)} as "order"
         ${linksOf(model, field)}`,
    );
  });
}

function morphView(branch: RelationField, dialect: Dialect): string {
  const { parent, target, name } = branch;
  return `select l.linked_at as id, o.id as "${singular(parent)}_id", t.id as "${snakeCase(name)}_id",
    '${target.uid}' as "${snakeCase(name)}_type", '${name}' as field, ${placeIn(branch, dialect)} as "order"
    ${linksOf(parent, branch)}`;
}

const NO_MEDIA = `select 0 as id, 0 as file_id, 0 as related_id, '' as related_type, '' as field, 0 as "order" where false`;

/** Gives the SELECT for each of Strapi's link tables, by name. */
export function linkViews(types: readonly Model[], dialect: Dialect): Map<string, string> {
  const views = new Map<string, string>();
  for (const field of types.flatMap(({ declared }) => declared)) {
    const name = snakeCase(`${field.parent.table}_${field.name}`);
    if (isOwning(field) && !field.media) views.set(`${name}_lnk`, relationView(field, dialect));
    if (field.kind === 'morph' && field.many)
      views.set(`${name}_mph`, [...field.branches.values()].map((one) => morphView(one, dialect)).join(' union all '));
  }
  if (types.some(({ uid }) => uid === FILE_UID))
    views.set('files_related_mph', mediaView(types, dialect).join(' union all ') || NO_MEDIA);
  return views;
}
