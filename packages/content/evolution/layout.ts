import type { Database, Dialect } from '../../database/index.ts';
import type { Model, StoredField } from '../schema/model.ts';
import { storageOf, type ScalarType, type Storage } from '../schema/scalars.ts';
import { indexesOf, isUnique } from '../storage/indexes.ts';

export interface ScalarLayout {
  kind: 'scalar';
  type: ScalarType;
  unique: boolean;
}

export interface LinksLayout {
  kind: 'links';
  target: string;
  many: boolean;
  /** The field holds only an order; the links are on the other side. */
  inverse: boolean;
  exclusive: boolean;
}

export interface MorphLayout {
  kind: 'morph';
  many: boolean;
}

export interface ItemsLayout {
  kind: 'items';
  many: boolean;
  zone: boolean;
  components: string[];
  /** Components that have left the zone. Their items are kept. */
  former: string[];
}

export type FieldLayout = (ScalarLayout | LinksLayout | MorphLayout | ItemsLayout) & {
  column: string;
  shared: boolean;
  /** The field has left the schema. Its data stays until it is pruned. */
  retired: boolean;
};

/** All that decides how a type's or component's stored data is read, kept so that a changed schema can be compared. */
export interface Layout {
  uid: string;
  kind: Model['kind'];
  table: string;
  draftAndPublish: boolean;
  localized: boolean;
  retired: boolean;
  fields: Record<string, FieldLayout>;
  indexes: Record<string, string>;
  rewrites: number;
  /** The type has a table for the rows of change sets. */
  hasOverlay?: true;
}

export const storageOfLayout = (field: FieldLayout): Storage => (field.kind === 'scalar' ? storageOf(field) : 'json');

function fieldLayout(field: StoredField): FieldLayout {
  const common = { column: field.column, shared: field.shared, retired: false };
  if (field.kind === 'scalar')
    return {
      ...common,
      kind: 'scalar',
      type: field.type,
      unique: isUnique(field) && field.parent.kind !== 'component',
    };
  const { many } = field;
  if (field.kind === 'morph') return { ...common, kind: 'morph', many };
  if (field.kind === 'component')
    return {
      ...common,
      kind: 'items',
      many,
      zone: field.zone,
      components: field.components.map(({ uid }) => uid),
      former: [],
    };
  const { target, owningField, exclusive } = field;
  return { ...common, kind: 'links', target: target.uid, many, inverse: owningField !== undefined, exclusive };
}

export function layoutOf(model: Model, dialect: Dialect): Layout {
  const { uid, kind, table, draftAndPublish, localized } = model;
  const fields = Object.fromEntries(model.declared.map((field) => [field.name, fieldLayout(field)]));
  const indexes = kind === 'component' ? {} : indexesOf(model, dialect);
  return { uid, kind, table, draftAndPublish, localized, retired: false, fields, indexes, rewrites: 0 };
}

export async function readLayouts(db: Database): Promise<Map<string, Layout>> {
  const rows = (await db.hasTable('mortise_layouts'))
    ? await db.select<{ layout: string }>('select layout from mortise_layouts order by uid')
    : [];
  return new Map(rows.map(({ layout }) => JSON.parse(layout) as Layout).map((layout) => [layout.uid, layout]));
}

export const LAYOUT_VERSION = 'select version from mortise_layout_version';

export const readLayoutVersion = async (db: Database): Promise<number> =>
  (await db.select<{ version: number }>(LAYOUT_VERSION))[0]!.version;

export function writeLayouts(db: Database, layouts: readonly Layout[]): void {
  db.queue('delete from mortise_layouts');
  for (const layout of layouts)
    db.queue('insert into mortise_layouts (uid, layout) values (?, ?)', [layout.uid, JSON.stringify(layout)]);
}

export function describeField(field: FieldLayout): string {
  if (field.kind === 'scalar') return field.type;
  if (field.kind === 'morph') return `${field.many ? 'links' : 'one link'} to any type`;
  if (field.kind === 'items')
    return field.zone ? 'a dynamic zone' : `${field.many ? 'a list of' : 'one'} ${field.components[0]}`;
  const links = `${field.many ? 'links' : 'one link'} to ${field.target}`;
  return field.inverse ? `the inverse of ${links}` : field.exclusive ? `${links}, exclusive` : links;
}
